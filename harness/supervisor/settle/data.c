#include "harness/supervisor/settle/steps.h"

#include "reports/record/fields.h"
#include "support/json.h"

/* A rerun has only its case to say what raw files hold. */
static cc_status read_cases(const cc_run_config *config, json_t *about, cc_error *err)
{
    for (size_t i = 0; i < json_array_size(config->case_ids); i++) {
        const char *id = cc_json_text_at(config->case_ids, i);
        cc_scenario_case s;

        if (cc_read_case(id, &s, err) != CC_OK)
            return CC_ERR_INPUT;
        cc_scenario_case_free(&s);
        if (s.c.family != CC_USER_DATA)
            continue;
        if (!config->data_pattern)
            return cc_fail(err, CC_ERR_INPUT, "the case %s needs --data", id);

        const char *type = s.c.pattern.type->label.name;
        json_object_update_missing_new(about,
                                       json_pack("{ss si}", CC_KEY_TYPE, type, CC_KEY_NP, s.c.pattern.size));
        if (!cc_json_is(about, CC_KEY_TYPE, type))
            return cc_fail(err, CC_ERR_INPUT,
                           "the files of --data have one type, and the cases have several");
    }
    return CC_OK;
}

static cc_status read_selection(const cc_selection *selection, json_t *about, cc_error *err)
{
    if (selection->processes.count > 1 || selection->types & (selection->types - 1))
        return cc_fail(err, CC_ERR_INPUT, "the files have one rank count and one type");
    if (selection->counts.count || selection->families)
        return cc_fail(err, CC_ERR_INPUT, "the files take the place of --count and --inputs");
    if (selection->scenarios & ~CC_MEMBER(CC_MATCHED) & ~CC_MEMBER(CC_AUDIT))
        return cc_fail(err, CC_ERR_INPUT, "only matched calls and the audit take files");
    if (selection->processes.count)
        cc_json_set_integer(about, CC_KEY_NP, (json_int_t)selection->processes.at[0]);
    if (selection->types)
        cc_json_set_text(about, CC_KEY_TYPE,
                         cc_type_at((size_t)__builtin_ctzll(selection->types))->label.name);
    return CC_OK;
}

cc_status cc_settle_data(cc_run_config *config, cc_error *err)
{
    cc_selection *selection = &config->selection;
    cc_user_data data = {0};

    if (!config->data_pattern)
        return selection->families == CC_MEMBER(CC_USER_DATA)
                   ? cc_fail(err, CC_ERR_INPUT, "--inputs data needs --data")
                   : read_cases(config, NULL, err);
    config->data = json_pack("{ss}", CC_KEY_PATTERN, config->data_pattern);

    cc_status status = config->data ? read_selection(selection, config->data, err)
                                    : cc_fail(err, CC_ERR_INPUT, "the path must be UTF-8");
    if (status == CC_OK)
        status = read_cases(config, config->data, err);
    if (status == CC_OK)
        status = cc_user_data_open(&data, config->data, err);
    if (status == CC_OK) {
        selection->has_data = true;
        selection->types = CC_MEMBER(cc_type_index(data.type));
        cc_numbers_add(&selection->processes, (uint64_t)data.count);
        cc_numbers_add(&selection->counts, data.elements);
        json_object_update_new(
            config->data,
            json_pack("{si ss so}", CC_KEY_NP, data.count, CC_KEY_TYPE, data.type->label.name, CC_KEY_DIGEST,
                      cc_json_format("%016llx", (unsigned long long)cc_user_data_digest(&data))));
    }
    cc_user_data_close(&data);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "--data");
}
