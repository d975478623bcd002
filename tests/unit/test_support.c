#include "tests/unit/unit.h"

#include "oracles/model/collectives.h"
#include "support/document.h"
#include "support/files.h"
#include "support/json.h"
#include "support/npy.h"
#include "support/numbers.h"

TEST(whole_numbers_take_suffixes_and_refuse_the_rest)
{
    static const char *const bad[] = {
        "", "-1", "1.5", "4X", "0x10", " 4", "99999999999999999999", "17179869184G", "1e3"};
    uint64_t value;
    cc_error err;

    assert_int_equal(cc_parse_whole("4M", 0, UINT64_MAX, &value, &err), CC_OK);
    assert_int_equal(value, 4 << 20);
    assert_int_equal(cc_parse_whole("9", 1, 8, &value, &err), CC_ERR_INPUT);
    for (size_t i = 0; i < CC_COUNT_OF(bad); i++)
        assert_int_equal(cc_parse_whole(bad[i], 0, UINT64_MAX, &value, &err), CC_ERR_INPUT);
}

TEST(seconds_are_positive_and_finite)
{
    static const char *const bad[] = {"", "0", "-1", "nan", "inf", "1x"};
    double seconds;
    cc_error err;

    assert_int_equal(cc_parse_seconds("0.5", &seconds, &err), CC_OK);
    assert_true(seconds == 0.5);
    assert_int_equal(cc_parse_seconds("1.5 H", &seconds, &err), CC_OK);
    assert_true(seconds == 5400);
    assert_int_equal(cc_parse_seconds("1Q", &seconds, &err), CC_ERR_INPUT);
    assert_contains(err.message, "'1Q'");
    for (size_t i = 0; i < CC_COUNT_OF(bad); i++)
        assert_int_equal(cc_parse_seconds(bad[i], &seconds, &err), CC_ERR_INPUT);
}

TEST(versions_compare_as_numbers)
{
    assert_int_equal(cc_compare_versions("5.0.11", "5.0.2"), 1);
    assert_int_equal(cc_compare_versions("4.1", "4.1.0"), 0);
    assert_int_equal(cc_compare_versions("4.1.4", "4.2"), -1);
}

TEST(a_mistyped_name_gets_a_suggestion)
{
    cc_error err;
    int index;

    assert_int_equal(cc_table_find(&cc_collectives, "All_Reduce", &index, &err), CC_OK);
    assert_int_equal(index, CC_ALLREDUCE);
    assert_int_equal(cc_table_find(&cc_collectives, "alreduce", &index, &err), CC_ERR_INPUT);
    assert_contains(err.message, "'allreduce'");
    assert_int_equal(index, CC_ALLREDUCE);
}

TEST(shell_words_and_ranges_read_back)
{
    cc_text text = {0};

    cc_text_add_shell_word(&text, "a/b=1,2");
    cc_text_add_shell_word(&text, "it's $HOME");
    cc_text_add_shell_word(&text, "");
    assert_string_equal(cc_text_string(&text), "a/b=1,2 'it'\\''s $HOME' ''");
    cc_text_free(&text);
    cc_text_add_ranges(&text, (const int[]){0, 1, 2, 3, 5}, 5);
    assert_string_equal(cc_text_string(&text), "0-3, 5");
    cc_text_free(&text);
}

TEST(text_that_is_not_utf8_survives_as_json)
{
    json_t *text = cc_json_text("caf\xE9 \xC3\xA9");

    assert_string_equal(json_string_value(text), "caf\xEF\xBF\xBD \xC3\xA9");
    json_decref(text);
}

static cc_status collect(void *text, const char *entry, cc_error *err)
{
    cc_text_add_item(text, "|", "%s", entry);
    return strcmp(entry, "bad") == 0 ? cc_fail(err, CC_ERR_INPUT, "no good") : CC_OK;
}

TEST(a_list_ignores_layout_and_names_the_bad_line)
{
    char *path = temporary_file("\xEF\xBB\xBFone\r\n\n# comment\n  two \nbad");
    cc_text entries = {0};
    cc_error err;

    assert_int_equal(cc_read_list(path, collect, &entries, &err), CC_ERR_INPUT);
    assert_string_equal(cc_text_string(&entries), "one|two|bad");
    assert_contains(err.message, ":5: no good");
    cc_text_free(&entries);
    unlink(path);
    free(path);
}

TEST(a_character_that_starts_like_a_byte_order_mark_is_kept)
{
    static const char *const texts[] = {"\xEF\xBD\x81", "\xEF\xBB\xBC"};

    for (size_t i = 0; i < CC_COUNT_OF(texts); i++) {
        char *path = temporary_file(texts[i]);
        cc_text entries = {0};
        cc_error err;

        assert_int_equal(cc_read_list(path, collect, &entries, &err), CC_OK);
        assert_string_equal(cc_text_string(&entries), texts[i]);
        cc_text_free(&entries);
        unlink(path);
        free(path);
    }
}

TEST(json_may_have_a_byte_order_mark_and_a_missing_file_says_so)
{
    char *path = temporary_file("\xEF\xBB\xBF[7]");
    cc_error err;
    cc_document d = cc_document_open_json(path, &err);

    assert_int_equal(cc_document_whole(&d, json_array_get(d.root, 0), 0, 9), 7);
    assert_int_equal(cc_document_close(&d), CC_OK);
    unlink(path);
    d = cc_document_open_json(path, &err);
    assert_int_equal(cc_document_close(&d), CC_ERR_INPUT);
    assert_contains(err.message, "No such file");
    free(path);
}

/* `expected` is the tree as JSON with single quotes, or a part of the error. */
static void assert_yaml(const char *text, const char *expected)
{
    char *path = temporary_file(text);
    cc_error err;
    cc_document d = cc_document_open(path, &err);
    char *tree = json_dumps(d.root, JSON_COMPACT | JSON_SORT_KEYS);

    for (char *quote = tree; quote && (quote = strchr(quote, '"'));)
        *quote = '\'';
    if (cc_document_close(&d) == CC_OK)
        assert_string_equal(tree, expected);
    else
        assert_contains(err.message, expected);
    unlink(path);
    free(path);
    free(tree);
}

TEST(yaml_resolves_aliases_and_merges)
{
    assert_yaml("a: &x [1, {b: 2}]\nc: *x\nd: &x 3\ne: *x",
                "{'a':['1',{'b':'2'}],'c':['1',{'b':'2'}],'d':'3','e':'3'}");
    assert_yaml(".a: &a {p: 1, q: 1}\nx-b: &b {<<: *a, q: 2, r: 2}\nc: {r: 3, <<: [*b, {p: 4, s: 4}]}",
                "{'c':{'p':'1','q':'2','r':'3','s':'4'}}");
    assert_yaml("a: {'<<': 1, x-b: 2}", "{'a':{'<<':'1','x-b':'2'}}");
    assert_yaml("a: 1\nb: {<<: [1]}", ":2: '<<' takes a mapping");
    assert_yaml("a: {<<: {}, <<: {}}", ":1: '<<' is given twice");
    assert_yaml("a: 1\nb: &b [*b]", ":2: the alias has no anchor");
}

TEST(aliases_cannot_get_past_the_limits)
{
    cc_text wide = {0}, deep = {0};

    cc_text_add(&wide, "- &a0 x\n");
    cc_text_add(&deep, "- &a0 x\n");
    for (int i = 0; i < 40; i++) {
        cc_text_add(&wide, "- &a%d [*a%d, *a%d, *a%d]\n", i + 1, i, i, i);
        cc_text_add(&deep, "- &a%d [*a%d]\n", i + 1, i);
    }
    assert_yaml(wide.bytes, "larger than the limit");
    assert_yaml(deep.bytes, ":33: nested deeper");
    cc_text_free(&wide);
    cc_text_free(&deep);
}

TEST(yaml_takes_empty_documents_and_all_of_jsons_escapes)
{
    assert_yaml("---\n---\na: 1\n...\n---\n# the end\n", "{'a':'1'}");
    assert_yaml("a: 1\n---\nb: 2", ":3: a second document");
    assert_yaml("---\n", "the file is empty");
    assert_yaml("[\"\\uD83D\\ude00\\\\ud83d\\u00e9\"]", "['\xF0\x9F\x98\x80\\\\ud83d\xC3\xA9']");
    assert_yaml("[\"\\ud83d\\ude00\",\n\"\\ud83d\"]", ":2: found invalid Unicode");
    assert_yaml("[100,200,\n 300]", "['100','200','300']");
}

TEST(a_syntax_error_names_a_common_slip)
{
    assert_yaml("a: 1\nb:\xC2\xA0"
                "2\nc: 3",
                "no-break space");
    assert_yaml("```yaml\na: 1\n```", ":1: found character that cannot start any token; remove the ```");
    assert_yaml("// mine\n{\"a\": 1}", "not //");
    assert_yaml("a:\n\tb: 1", "not tabs");
}

TEST(the_halves_of_a_big_endian_complex_number_stay_in_place)
{
    static const char file[] = "\x93NUMPY\1\0\x1f\0{'descr': '>c8', 'shape': (1,)}\x3f\x80\0\0\xc0\0\0\0";
    float number[2];
    cc_array array;
    cc_error err;

    assert_int_equal(cc_npy_read(file, sizeof file - 1, &array, &err), CC_OK);
    cc_array_copy(&array, true, 0, 1, number);
    assert_string_equal(array.type, "complex_f32");
    assert_true(number[0] == 1 && number[1] == -2);
}

TEST(a_big_endian_bf16_is_swapped)
{
    static const char file[] = "\x93NUMPY\1\0\x1f\0{'descr': '>V2', 'shape': (1,)}\x3f\x80";
    uint16_t one;
    cc_array array;
    cc_error err;

    assert_int_equal(cc_npy_read(file, sizeof file - 1, &array, &err), CC_OK);
    cc_array_copy(&array, true, 0, 1, &one);
    assert_int_equal(one, 0x3f80);
}

TEST(no_comma_of_a_list_can_be_a_thousands_separator)
{
    static const char *const ambiguous[] = {"32,768,65,536", "65,536,1M", "1K,65,536", "1000,65,536",
                                            "1-65,536"},
                             *const plain[] = {"7,1000", "1000,128", "1K,128",   "65, 536",
                                               "0,100",  "2-4,8",    "1,16,256", "0,1,100,1000"};
    cc_error err;

    for (size_t i = 0; i < CC_COUNT_OF(ambiguous); i++)
        assert_int_equal(cc_check_commas(ambiguous[i], &err), CC_ERR_INPUT);
    for (size_t i = 0; i < CC_COUNT_OF(plain); i++)
        assert_int_equal(cc_check_commas(plain[i], &err), CC_OK);
}

TEST(a_folder_in_a_pattern_is_taken_literally)
{
    char *pattern = cc_pattern_under("a[1]/{b}*", "{c,d}/*");

    assert_string_equal(pattern, "a\\[1]/\\{b}\\*/{c,d}/*");
    free(pattern);
}

static void put(const char *folder, const char *group, const char *name, const char *text)
{
    char *inner = cc_format("%s%s", folder, group), *path = cc_format("%s/%s", inner, name);
    cc_error err;

    assert_int_equal(cc_make_folders(inner, &err), CC_OK);

    FILE *file = fopen(path, "we");
    fputs(text, file);
    fclose(file);
    free(inner);
    free(path);
}

TEST(a_batch_jobs_memory_limit_lies_in_a_nested_group)
{
    char folder[] = "/tmp/collcheck-test.XXXXXX", *unified = temporary_file("0::/slurm/job/step\n"),
         *old = temporary_file("3:cpu:/other\n2:memory:/slurm/job\n");

    assert_non_null(mkdtemp(folder));
    assert_true(cc_cgroup_memory(unified, folder) > 1e300);
    put(folder, "", "memory.max", "9000\n");
    assert_true(cc_cgroup_memory(unified, folder) == 9000);
    put(folder, "/slurm/job", "memory.max", "4096\n");
    put(folder, "/slurm/job/step", "memory.max", "max\n");
    put(folder, "/memory/slurm", "memory.limit_in_bytes", "2048\n");
    assert_true(cc_cgroup_memory(unified, folder) == 4096);
    assert_true(cc_cgroup_memory(old, folder) == 2048);
    cc_remove_tree(folder);
    remove(unified);
    remove(old);
    free(unified);
    free(old);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_numbers_take_suffixes_and_refuse_the_rest),
        cmocka_unit_test(seconds_are_positive_and_finite),
        cmocka_unit_test(versions_compare_as_numbers),
        cmocka_unit_test(a_mistyped_name_gets_a_suggestion),
        cmocka_unit_test(shell_words_and_ranges_read_back),
        cmocka_unit_test(text_that_is_not_utf8_survives_as_json),
        cmocka_unit_test(a_list_ignores_layout_and_names_the_bad_line),
        cmocka_unit_test(a_character_that_starts_like_a_byte_order_mark_is_kept),
        cmocka_unit_test(json_may_have_a_byte_order_mark_and_a_missing_file_says_so),
        cmocka_unit_test(yaml_resolves_aliases_and_merges),
        cmocka_unit_test(aliases_cannot_get_past_the_limits),
        cmocka_unit_test(yaml_takes_empty_documents_and_all_of_jsons_escapes),
        cmocka_unit_test(a_syntax_error_names_a_common_slip),
        cmocka_unit_test(the_halves_of_a_big_endian_complex_number_stay_in_place),
        cmocka_unit_test(a_big_endian_bf16_is_swapped),
        cmocka_unit_test(no_comma_of_a_list_can_be_a_thousands_separator),
        cmocka_unit_test(a_folder_in_a_pattern_is_taken_literally),
        cmocka_unit_test(a_batch_jobs_memory_limit_lies_in_a_nested_group),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
