/* The fuzzers' seeds, which must be accepted, and their findings, which must be refused or accepted without
 * harm. */
#include "tests/fuzz/targets.h"
#include "tests/unit/unit.h"

#include "support/text.h"

#include <glob.h>

static cc_status replay(const cc_fuzz_target *target, const char *path, cc_error *err)
{
    FILE *file = fopen(path, "re");
    cc_text bytes = {0};

    assert_non_null(file);
    for (int letter; (letter = getc(file)) != EOF;)
        cc_text_append(&bytes, &(char){(char)letter}, 1);
    fclose(file);

    const cc_status status = target->read(path, cc_text_string(&bytes), bytes.length, err);
    cc_text_free(&bytes);
    return status;
}

TEST(each_input_is_read_without_harm)
{
    for (size_t i = 0; i < cc_fuzz_targets.count; i++) {
        const cc_fuzz_target *target = (const cc_fuzz_target *)cc_table_label(&cc_fuzz_targets, i);
        char *pattern = cc_format(CC_SOURCE_FOLDER "/tests/fuzz/corpus/%s/*", target->label.name);
        glob_t found = {0};

        assert_int_equal(glob(pattern, 0, NULL, &found), 0);
        for (size_t k = 0; k < found.gl_pathc; k++) {
            cc_error err = {""};

            if (replay(target, found.gl_pathv[k], &err) != CC_OK &&
                cc_starts_with(basename(found.gl_pathv[k]), "seed"))
                fail_msg("%s is refused: %s", found.gl_pathv[k], err.message);
        }
        globfree(&found);
        free(pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_input_is_read_without_harm)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
