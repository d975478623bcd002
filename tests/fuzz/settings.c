/* What tells a run what to do: options, suites, hosts, manifests, and the machine's limits. */
#include "tests/fuzz/readers.h"

#include "harness/cli/options.h"
#include "harness/cli/setters.h"
#include "harness/cli/suite_file.h"
#include "harness/supervisor/defects/known_defects.h"
#include "harness/supervisor/job/hostfile.h"
#include "scenarios/call/data_file.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "support/secrets.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

CC_FUZZ_TARGET(id)
{
    const cc_settings settings = {.repeat = 2, .patience = 1, .trials = 4};
    cc_requirements requirements = {0};
    cc_scenario_case s;
    const cc_status status = cc_read_case(bytes, &s, err);

    if (status != CC_OK)
        return status;

    const cc_scenario_case smaller = cc_resized(&s, 2, 1);
    json_t *record = json_object();
    cc_inspect_case(&s, &settings, NULL, &requirements, record);
    cc_flaw_of(&smaller);
    free(cc_id_of(&smaller));
    cc_scenario_case_free(&s);
    cc_text_free(&requirements.unsupported);
    json_decref(record);
    return status;
}

CC_FUZZ_TARGET(case_list)
{
    char *word = cc_format("@%s", path);
    cc_run_config config;

    cc_run_config_init(&config);

    const cc_status status = cc_add_cases(&config, word, err);
    cc_run_config_free(&config);
    free(word);
    return status;
}

CC_FUZZ_TARGET(without)
{
    const cc_case c = cc_plain_case(CC_ALLREDUCE, 3, 17);
    cc_exclusions exclusions = {0};
    const cc_status status = cc_exclusions_parse(&exclusions, bytes, err);

    if (status == CC_OK)
        cc_excludes_case(&exclusions, &c);
    cc_exclusions_free(&exclusions);
    return status;
}

/* Takes the hosts. */
static void use_hosts(cc_hosts hosts)
{
    static const cc_host_syntax syntaxes[] = {
        {.logins = CC_ON_FIRST_LINE},
        {.user_key = "user", .logins = CC_ON_EACH_LINE},
        {.logins = CC_ON_LAST_LINES, .no_unusual_user = "", .no_ipv6 = ""}};
    cc_hosts used = cc_hosts_of_job(&hosts, 7, CC_PACKED);
    cc_text text = {0};
    cc_error err;

    cc_hosts_add_option(&used, &text);
    for (size_t i = 0; i < CC_COUNT_OF(syntaxes); i++) {
        used.syntax = &syntaxes[i];
        if (cc_hostfile_check(&used, &err) == CC_OK)
            cc_hostfile_write(&used, cc_fuzz_sink());
    }
    cc_text_free(&text);
    cc_hosts_free(&used);
    cc_hosts_free(&hosts);
}

CC_FUZZ_TARGET(hosts)
{
    cc_hosts hosts = {0};
    const cc_status status = cc_hosts_read(&hosts, path, err);

    use_hosts(hosts);
    return status;
}

/* As in --hosts or a Slurm allocation. A second line has the slots. */
CC_FUZZ_TARGET(host_list)
{
    char *list = cc_copy_string(bytes), *slots = list;
    cc_hosts hosts = {0};
    cc_status status = cc_hosts_parse(&hosts, strsep(&slots, "\n"), err);

    if (status == CC_OK && slots)
        status = cc_hosts_set_slots(&hosts, slots, err);
    use_hosts(hosts);
    free(list);
    return status;
}

CC_FUZZ_TARGET(numbers)
{
    uint64_t whole;
    double number;

    cc_parse_whole(bytes, 0, UINT64_MAX, &whole, err);
    cc_parse_seconds(bytes, &number, err);
    cc_parse_bandwidth(bytes, &number, err);
    cc_parse_duration(bytes, &number, err);
    cc_compare_versions(bytes, "4.1.4");
    return cc_parse_bytes(bytes, &number, err);
}

CC_FUZZ_TARGET(defects)
{
    json_t *record =
        json_pack("{ss ss si ss}", "name", "MPICH", "version", "4.0.2", "np", 2, "collective", "reduce");
    cc_defects defects = {0};
    const cc_status status = cc_defects_read(&defects, path, err);

    if (status == CC_OK) {
        cc_defects_select(&defects, record, NULL);
        cc_defects_expect(&defects, record, NULL);
        cc_defects_explain(&defects, record, NULL, &(cc_finding_list){&(cc_finding){0}, 1, 1});
    }
    cc_defects_free(&defects);
    json_decref(record);
    return status;
}

cc_status cc_fuzz_take_entries(cc_suite *suite, cc_document *d, cc_error *err)
{
    cc_status status = CC_OK;

    for (cc_suite_entry *entry = suite->entries; entry && status == CC_OK; entry = entry->next) {
        /* These would open any file that the input names. */
        json_object_del(entry->choices, "case");
        json_object_del(entry->choices, "hostfile");
        status = cc_take_choices(&entry->config, entry->choices, d, err);
    }
    return status;
}

CC_FUZZ_TARGET(suite)
{
    cc_document d = cc_document_open(path, err);
    json_t *whole = json_object();
    cc_suite suite = {0};

    if (d.status == CC_OK)
        cc_read_suite(&d, &suite, whole);
    if (d.status == CC_OK)
        d.status = cc_fuzz_take_entries(&suite, &d, err);
    cc_suite_free(&suite);
    json_decref(whole);
    return cc_document_close(&d);
}

/* The command line of `run`, with a word on each line. */
CC_FUZZ_TARGET(options)
{
    cc_fuzz_lines words = cc_fuzz_split(bytes);
    cc_suite suite = {0};
    const char *argument = NULL;
    cc_status status = cc_collect_options(cc_suite_add(&suite, NULL, json_object())->choices, false,
                                          &argument, words.count, words.at, err);

    if (status == CC_OK)
        status = cc_fuzz_take_entries(&suite, NULL, err);
    cc_suite_free(&suite);
    cc_fuzz_lines_free(&words);
    return status;
}

/* Manifests are kept for good once all have been read. A folder that is missing prevents that. */
CC_FUZZ_TARGET(manifest)
{
    char *folder = cc_fuzz_folder_with("fuzzed.json", bytes, length),
         *folders = cc_format("%s:%s/missing", folder, folder);
    const cc_manifests *manifests;

    setenv(CC_BACKENDS_VARIABLE, folders, 1);

    const cc_status status = cc_load_manifests(&manifests, err);
    unsetenv(CC_BACKENDS_VARIABLE);
    cc_fuzz_remove(folder);
    free(folders);
    if (status == CC_OK)
        return cc_fail(err, CC_ERR_SYSTEM, "another target has loaded the manifests");
    return cc_starts_with(err->message, CC_BACKENDS_VARIABLE) ? CC_OK : status;
}

/* The file both lists the groups and, in its first line, has the limit of the topmost. */
CC_FUZZ_TARGET(cgroup)
{
    char *mount = cc_fuzz_folder_with("memory.max", bytes, length);
    const double limit = cc_cgroup_memory(path, mount);

    cc_fuzz_remove(mount);
    return isfinite(limit) ? CC_OK : cc_fail(err, CC_ERR_INPUT, "there is no limit");
}

CC_FUZZ_TARGET(data)
{
    cc_data_file file = {0};
    char last[CC_LARGEST_ELEMENT];
    const cc_status status = cc_data_file_open(&file, path, NULL, err);

    if (status == CC_OK)
        cc_array_copy(&file.array, true, file.array.elements - 1, 1, last);
    cc_data_file_close(&file);
    return status;
}

/* A command line, a message or a job's output. Secrets are remembered, so a finding may need earlier inputs.
 */
CC_FUZZ_TARGET(secrets)
{
    json_t *names = json_array();
    cc_text pending = {0};
    const char *missing;

    free(cc_safe_message(bytes));
    if (*bytes)
        free(cc_redacted_command(bytes));

    char *redacted = cc_redacted(bytes, names);
    free(cc_unredacted(redacted, names, &missing));
    for (int half = 0; half < 2; half++) {
        cc_text_append(&pending, half ? bytes + length / 2 : bytes, (length + (size_t)half) / 2);
        cc_write_redacted(fileno(cc_fuzz_sink()), &pending, half);
    }

    const bool has_any = json_array_size(names) > 0;
    cc_text_free(&pending);
    json_decref(names);
    free(redacted);
    return has_any ? CC_OK : cc_fail(err, CC_ERR_INPUT, "it has no secret");
}
