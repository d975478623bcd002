#include "tests/unit/unit.h"

#include "harness/supervisor/hosts.h"

/* Frees the hosts. */
static void assert_hosts(cc_hosts *hosts, const char *expected)
{
    cc_text text = {0};

    cc_hosts_write(hosts, &text);
    assert_string_equal(cc_text_string(&text), expected);
    cc_text_free(&text);
    cc_hosts_free(hosts);
}

static cc_hosts parsed(const char *list)
{
    cc_hosts hosts = {0};
    cc_error err;

    assert_int_equal(cc_hosts_parse(&hosts, list, &err), CC_OK);
    return hosts;
}

static cc_status read_text(cc_hosts *hosts, const char *text, cc_error *err)
{
    char *path = temporary_file(text);
    const cc_status status = cc_hosts_read(hosts, path, err);

    unlink(path);
    free(path);
    return status;
}

TEST(a_hostfile_reads_alike_however_it_is_saved)
{
    static const char *const texts[] = {"a:2\nb:3\n", "\xEF\xBB\xBF# mine\r\n\r\na\tSLOTS=2\r\n  b:3 # new",
                                        "a slots = 2 max_slots=8\nb max-slots=8 slots=3\n",
                                        "a\na\nb\nB\nb\n"};

    for (size_t i = 0; i < CC_COUNT_OF(texts); i++) {
        cc_hosts hosts = {0};
        cc_error err;

        assert_int_equal(read_text(&hosts, texts[i], &err), CC_OK);
        assert_hosts(&hosts, "a:2,b:3");
    }
}

TEST(nothing_in_a_hostfile_is_ignored)
{
    static const char *const mistakes[][2] = {{"a\nb:2 slots=3\n", ":2: the slots of b are given twice"},
                                              {"a slots=2 slots=3\n", ":1: 'slots' is given twice"},
                                              {"a maxwell\n", ":1: 'maxwell' is not slots=N"},
                                              {"a slots=\n", ":1: 'slots' is not slots=N"},
                                              {"a slots=two\n", ":1: the slots of a: 'two'"}};

    for (size_t i = 0; i < CC_COUNT_OF(mistakes); i++) {
        cc_hosts hosts = {0};
        cc_error err;

        assert_int_equal(read_text(&hosts, mistakes[i][0], &err), CC_ERR_INPUT);
        assert_contains(err.message, mistakes[i][1]);
        cc_hosts_free(&hosts);
    }
}

TEST(slots_take_slurms_repeats_and_no_other_brackets)
{
    cc_hosts hosts = parsed("n[1-3]");
    cc_error err;

    assert_int_equal(cc_hosts_set_slots(&hosts, "8(oops", &err), CC_ERR_INPUT);
    assert_int_equal(cc_hosts_set_slots(&hosts, "8(x0),4", &err), CC_ERR_INPUT);
    assert_int_equal(cc_hosts_set_slots(&hosts, "8(x3),4", &err), CC_ERR_INPUT);
    assert_int_equal(cc_hosts_set_slots(&hosts, "8(x2), 4", &err), CC_OK);
    assert_hosts(&hosts, "n1:8,n2:8,n3:4");
}

TEST(a_job_fills_the_slots_and_spreads_the_rest)
{
    cc_hosts hosts = parsed("a:2,b:1,c:1"), few = cc_hosts_of_job(&hosts, 3),
             many = cc_hosts_of_job(&hosts, 8);

    assert_hosts(&few, "a:2,b:1");
    assert_hosts(&many, "a:4,b:2,c:2");
    cc_hosts_free(&hosts);
}

TEST(a_domain_counts_only_where_it_tells_hosts_apart)
{
    cc_hosts hosts = parsed("n1.east,n1.west,n2");

    assert_int_equal(cc_host_named(&hosts, "N1.west"), 1);
    assert_int_equal(cc_host_named(&hosts, "n1"), -1);
    assert_int_equal(cc_host_named(&hosts, "n2.east"), 2);
    cc_hosts_free(&hosts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hostfile_reads_alike_however_it_is_saved),
        cmocka_unit_test(nothing_in_a_hostfile_is_ignored),
        cmocka_unit_test(slots_take_slurms_repeats_and_no_other_brackets),
        cmocka_unit_test(a_job_fills_the_slots_and_spreads_the_rest),
        cmocka_unit_test(a_domain_counts_only_where_it_tells_hosts_apart),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
