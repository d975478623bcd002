#include "scenarios/cases/exclusion.h"

#include "support/json.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>

static cc_status find_parameter(const char *name, int *parameter, cc_error *err)
{
    cc_label labels[CC_PARAMETER_COUNT];

    for (size_t i = 0; i < CC_PARAMETER_COUNT; i++)
        labels[i] = (cc_label){cc_parameters[i].name, "", NULL};
    return cc_table_find(&(cc_table){"trait", labels, CC_PARAMETER_COUNT, sizeof *labels}, name, parameter,
                         err);
}

static cc_status exclude(cc_exclusions *exclusions, int parameter, const char *value, cc_error *err)
{
    static const cc_label truths[] = {{"false", "", "no"}, {"true", "", "yes"}};
    static const cc_table truth_names = CC_TABLE("truth", truths);
    const cc_parameter *row = &cc_parameters[parameter];
    uint64_t number = 0;
    int level = 0;

    if (!*value)
        return cc_fail(err, CC_ERR_INPUT, "%s has an empty value", row->name);
    if (row->kind == CC_ALGORITHM_LEVELS) {
        exclusions->algorithms = exclusions->algorithms ? exclusions->algorithms : json_array();
        cc_json_add_once(exclusions->algorithms, cc_json_text(value));
        return CC_OK;
    }

    const char *dash = strchr(value + 1, '-');
    if (parameter == CC_PARAMETER_NP && dash)
        return cc_numbers_add_rank_range(&exclusions->levels[parameter], value, dash, err);

    const cc_status status = row->kind == CC_NUMBER_LEVELS
                                 ? cc_parse_whole(value, 0, CC_LARGEST_COUNT, &number, err)
                                 : cc_table_find(row->names ? row->names : &truth_names, value, &level, err);
    if (status == CC_OK)
        cc_numbers_add(&exclusions->levels[parameter], number + (uint64_t)level);
    return status;
}

static char *trimmed(char *text)
{
    for (size_t end = strlen(text); end && text[end - 1] == ' ';)
        text[--end] = '\0';
    return text + strspn(text, " ");
}

cc_status cc_exclusions_parse(cc_exclusions *exclusions, const char *text, cc_error *err)
{
    char *copy = cc_copy_string(text), *rest = copy;
    cc_status status = CC_OK;
    int parameter = -1;

    while (status == CC_OK && rest) {
        char *value = strsep(&rest, ",");

        if (strchr(value, '='))
            status = find_parameter(trimmed(strsep(&value, "=")), &parameter, err);
        else if (parameter < 0)
            status = cc_fail(err, CC_ERR_INPUT, "'%s' has no trait; write it as in shape=vector", value);
        if (status == CC_OK)
            status = exclude(exclusions, parameter, trimmed(value), err);
    }
    free(copy);
    return status;
}

void cc_exclusions_free(cc_exclusions *exclusions)
{
    for (size_t i = 0; i < CC_PARAMETER_COUNT; i++)
        free(exclusions->levels[i].at);
    json_decref(exclusions->algorithms);
}

bool cc_excludes_level(const cc_exclusions *exclusions, const cc_case *c, cc_parameter_row parameter)
{
    const cc_numbers *levels = &exclusions->levels[parameter];

    for (size_t i = 0; parameter == CC_PARAMETER_ALGORITHM && i < json_array_size(exclusions->algorithms);
         i++)
        if (c->algorithm[0] && cc_same_name(cc_json_text_at(exclusions->algorithms, i), c->algorithm))
            return true;
    for (size_t i = 0; i < levels->count && cc_has_parameter(c, parameter); i++)
        if (levels->at[i] == cc_level_of(&cc_whole_space, c, parameter))
            return true;
    return false;
}

bool cc_excludes_case(const cc_exclusions *exclusions, const cc_case *c)
{
    for (cc_parameter_row parameter = 0; parameter < CC_PARAMETER_COUNT; parameter++)
        if (cc_excludes_level(exclusions, c, parameter))
            return true;
    return false;
}
