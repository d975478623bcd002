#include "harness/cli/commands.h"

#include "harness/cli/parser.h"
#include "reports/compare/archive.h"
#include "reports/record/fields.h"
#include "reports/record/own_files.h"
#include "reports/render/formats.h"
#include "support/json.h"
#include "support/paths.h"

#include <stdlib.h>

typedef struct {
    const char *place;
    int format; /* -1 until it is given */
    char *out;
} config;

static cc_status set_place(void *target, const char *word, cc_error *err)
{
    config *r = target;

    if (r->place)
        return cc_fail(
            err, CC_ERR_INPUT,
            "report takes one result folder; shards go in one folder, or have commas between them");
    r->place = word;
    return CC_OK;
}

static cc_status set_format(void *target, const char *value, cc_error *err)
{
    return cc_table_find(&cc_formats, value, target, err);
}

// clang-format off
static const cc_option options[] = {
    {{"--format", "terminal, html, junit, markdown, github or lcov (default: by the ending of --out, or terminal)", NULL},
     "NAME", 0, set_format, offsetof(config, format)},
    {{"--out", "write this file, and print nothing", NULL}, "FILE", 0, cc_set_text, offsetof(config, out)},
};
// clang-format on

static const cc_table option_table = CC_TABLE("option", options);

void cc_help_report(FILE *out)
{
    cc_print_options(out, &option_table);
    fputs("\nDIR is a result folder, its results.jsonl, or a folder of shards. The exit status is that of\n"
          "the run; an incomplete run has no verdict unless a case had failed.\n",
          out);
}

static void add_record(void *overview, json_t *record)
{
    cc_overview_add(overview, record);
}

static int format_of(const config *r)
{
    const char *ending = r->out ? strrchr(r->out, '.') : NULL;
    const int format = r->format >= 0 ? r->format : ending ? cc_table_index(&cc_formats, ending + 1) : -1;

    return format >= 0 ? format : cc_table_index(&cc_formats, "terminal");
}

/* Is it plain why this is no pass? One run that was cut off, had doubts or stopped at a failure shows that.
 */
static bool explains_itself(const cc_archive *archive, const cc_overview *overview)
{
    return json_array_size(archive->places) == 1 &&
           (!archive->summary || overview->doubts || overview->counts[CC_FAIL]);
}

static cc_status check_output(const config *r, const cc_archive *archive, cc_error *err)
{
    json_t *inputs = json_array(), *outputs = json_array();

    for (size_t i = 0; i < json_array_size(archive->places); i++) {
        char *path = cc_results_path(cc_json_text_at(archive->places, i));

        cc_add_path(inputs, path);
        free(path);
    }
    cc_add_path(inputs, archive->digests);
    cc_add_path(outputs, r->out);

    const cc_status status = cc_check_apart(inputs, outputs, err);
    json_decref(inputs);
    json_decref(outputs);
    return status == CC_OK ? cc_check_named_output(r->out, CC_OWN_REPORT, r->place, err) : status;
}

cc_status cc_command_report(int argc, char **argv, cc_exit_status *verdict, cc_error *err)
{
    config r = {.format = -1};
    cc_overview overview = {0};
    cc_archive archive = {.visit = add_record, .context = &overview};
    cc_status status =
        cc_parse_words(&(cc_parser){.options = &option_table, .target = &r, .take_argument = set_place},
                       argc - 2, argv + 2, err);

    if (status == CC_OK)
        status = r.place ? cc_archive_read(&archive, r.place, err)
                         : cc_fail(err, CC_ERR_INPUT, "report takes one result folder");
    if (status == CC_OK)
        status = check_output(&r, &archive, err);
    if (status == CC_OK) {
        cc_overview_add(&overview, archive.run);
        cc_overview_add(&overview, archive.summary);
        if (archive.incomplete.length && !explains_itself(&archive, &overview))
            cc_overview_doubt(&overview, cc_json_text(cc_text_string(&archive.incomplete)));
        if (!json_object_get(archive.run, CC_KEY_SHARD))
            cc_doubt_idle_entries(&overview);
        status = cc_render(&overview, archive.places, format_of(&r), r.out, err);
        *verdict = cc_final_status(&overview);
    }
    cc_archive_free(&archive);
    cc_overview_free(&overview);
    free(r.out);
    return status;
}
