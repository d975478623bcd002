/* LCOV's tracefile, as geninfo(1) describes it. A count is 1 for what was reached, however often. */
#include "reports/record/fields.h"
#include "reports/render/formats.h"
#include "reports/summary/reach.h"
#include "support/json.h"

#include <string.h>

/* The format has no quoting. */
static bool fits_a_line(const char *text)
{
    return !strpbrk(text, "\r\n");
}

static void put_functions(FILE *out, const json_t *functions)
{
    size_t found = 0, hit = 0, i;
    json_t *function;

    json_array_foreach (functions, i, function) {
        const char *name = cc_json_get_text(function, CC_KEY_NAME);
        const bool is_reached = json_is_true(json_object_get(function, CC_KEY_REACHED));

        if (!fits_a_line(name))
            continue;
        fprintf(out, "FN:%lld,%s\nFNDA:%d,%s\n", cc_json_get_integer(function, CC_KEY_LINE), name, is_reached,
                name);
        found++;
        hit += is_reached;
    }
    fprintf(out, "FNF:%zu\nFNH:%zu\n", found, hit);
}

static void put_lines(FILE *out, const json_t *reached, const json_t *unreached)
{
    const size_t hit = json_array_size(reached), missed = json_array_size(unreached);

    for (size_t i = 0, k = 0; i < hit || k < missed;) {
        const bool is_reached =
            k == missed || (i < hit && json_integer_value(json_array_get(reached, i)) <
                                           json_integer_value(json_array_get(unreached, k)));
        const json_t *line = is_reached ? json_array_get(reached, i++) : json_array_get(unreached, k++);

        fprintf(out, "DA:%lld,%d\n", json_integer_value(line), is_reached);
    }
    fprintf(out, "LF:%zu\nLH:%zu\n", hit + missed, hit);
}

void cc_render_lcov(cc_rendering *rendering, FILE *out)
{
    json_t *file;
    size_t i;

    fputs("TN:collcheck\n", out);
    json_array_foreach (cc_files_reached(rendering->overview), i, file) {
        if (!fits_a_line(cc_json_get_text(file, CC_KEY_PATH)))
            continue;
        fprintf(out, "SF:%s\n", cc_json_get_text(file, CC_KEY_PATH));
        put_functions(out, json_object_get(file, CC_KEY_FUNCTIONS));
        put_lines(out, json_object_get(file, CC_KEY_REACHED), json_object_get(file, CC_KEY_UNREACHED));
        fputs("end_of_record\n", out);
    }
}
