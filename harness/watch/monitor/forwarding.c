#include "harness/watch/monitor/forwarding.h"

#include "harness/backends/launcher_env.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/paths.h"
#include "support/string_lists.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file that the shell would run, without links; or else the name. The caller frees it. */
static char *file_of(const char *program)
{
    const char *path = strchr(program, '/') ? NULL : getenv("PATH");
    char *folders = path ? cc_copy_string(path) : NULL, *rest = folders, *file = NULL;

    for (const char *folder; !file && (folder = strsep(&rest, ":"));) {
        char *candidate = cc_format("%s/%s", *folder ? folder : ".", program);

        file = access(candidate, X_OK) == 0 ? cc_final_path(candidate) : NULL;
        free(candidate);
    }
    free(folders);
    return file ? file : cc_final_path(program);
}

static bool is_beside(const char *file, const char *companion)
{
    char *path = companion ? cc_format("%.*s%s", (int)(basename(file) - file), file, companion) : NULL;
    const bool is_there = path && cc_is_regular_file(path);

    free(path);
    return is_there;
}

/* Every MPI has an mpiexec. One whose folder does not tell, such as a site's wrapper, is taken for the
 * default library's. */
static bool may_be(const cc_manifests *manifests, const cc_launcher_manifest *launcher, const char *file)
{
    bool is_anothers = false;

    for (size_t i = 0; i < manifests->launcher_count; i++)
        is_anothers |= is_beside(file, manifests->launchers[i].companion);
    return is_beside(file, launcher->companion) ||
           (!is_anothers && launcher == manifests->default_backend->launcher);
}

static bool holds_back(const cc_manifests *manifests, const cc_launcher_manifest *launcher,
                       const char *program, const char *file)
{
    return cc_has_listed_pattern(launcher->forwarding.programs, basename(program)) &&
           !cc_has_listed_pattern(launcher->forwarding.except, basename(program)) &&
           !cc_has_listed_pattern(launcher->forwarding.except, basename(file)) &&
           may_be(manifests, launcher, file);
}

/* A new string: `lead` and `list`, and then the names. */
static json_t *with_names(const char *lead, const char *list, const char *separator, const json_t *names)
{
    cc_text text = {0};

    cc_text_add(&text, "%s%s", lead, list);
    for (size_t i = 0; i < json_array_size(names); i++)
        cc_text_add(&text, "%s%s", i || *list ? separator : "", cc_json_text_at(names, i));

    json_t *whole = json_string_nocheck(text.bytes);
    cc_text_free(&text);
    return whole;
}

/* Of the word that follows the parameter's name; or 0. */
static size_t place_of_value(const json_t *words, const char *parameter)
{
    for (size_t i = 2; i + 1 < json_array_size(words); i++)
        if (strcmp(cc_json_text_at(words, i), parameter) == 0 && *cc_json_text_at(words, i - 1) == '-')
            return i + 1;
    return 0;
}

/* As variables, the files of settings that the command names. */
static void add_named_files(const cc_launcher_manifest *launcher, const json_t *words, cc_text *command)
{
    for (size_t i = 1; i + 1 < json_array_size(words); i++) {
        const char *word = cc_json_text_at(words, i),
                   *parameter = cc_json_get_text(launcher->forwarding.files, word + strspn(word, "-"));
        char *setting = cc_format("%s%s=%s", launcher->forwarding.variable_prefix, parameter,
                                  cc_json_text_at(words, i + 1));

        if (*parameter && (*word == '-' || place_of_value(words, word) == i + 1))
            cc_text_add_shell_word(command, setting);
        free(setting);
    }
}

/* What the launcher's files of settings give it. The caller frees it. */
static char *ask_companion(const cc_launcher_manifest *launcher, const json_t *words, const char *file,
                           const char *parameter)
{
    char *program = cc_format("%.*s%s", (int)(basename(file) - file), file, launcher->companion),
         *lead = cc_format(":%s:value:", parameter), *line = NULL, *value = NULL;
    cc_text command = {0};
    size_t capacity = 0;

    cc_text_add_shell_word(&command, "env");
    add_named_files(launcher, words, &command);
    cc_text_add_shell_word(&command, program);
    cc_text_add(&command, " %s 2>/dev/null", launcher->forwarding.query);

    FILE *listing = popen(command.bytes, "re"); // NOLINT(cert-env33-c): its words are quoted
    while (listing && getline(&line, &capacity, listing) > 0) {
        const char *found = strstr(line, lead), *start = found ? found + strlen(lead) : NULL;

        if (found && !value)
            value = *start == '"' ? cc_format("%.*s", (int)strlen(start) - 3, start + 1)
                                  : cc_format("%.*s", (int)strcspn(start, "\n"), start);
    }
    if (listing)
        pclose(listing);
    cc_text_free(&command);
    free(program);
    free(lead);
    free(line);
    return value ? value : cc_copy_string("");
}

/* From the command, the environment, or the files of the launcher `file`, unless that is NULL. The caller
 * frees it. */
static char *value_of(const cc_launcher_manifest *launcher, const json_t *words, const char *file,
                      const char *parameter)
{
    char *variable = cc_format("%s%s", launcher->forwarding.variable_prefix, parameter);
    const size_t place = place_of_value(words, parameter);
    const char *given = place ? cc_json_text_at(words, place) : getenv(variable);

    free(variable);
    return given || !file || !launcher->forwarding.query || !is_beside(file, launcher->companion)
               ? cc_copy_string(given ? given : "")
               : ask_companion(launcher, words, file, parameter);
}

/* A new array. Given a name alone, Open MPI takes a value that has '=' for a whole setting. */
static json_t *spelled_for_list(const json_t *names, const json_t *settings, const char *separator)
{
    json_t *items = json_array();

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *value = cc_json_text_at(settings, i) + strlen(cc_json_text_at(names, i)) + 1;
        const bool needs_value = strchr(value, '=') && !strstr(value, separator);

        json_array_append(items, json_array_get(needs_value ? settings : names, i));
    }
    return items;
}

/* False if the list is not in use. `names` are those of the first settings. */
static bool add_to_list(const cc_launcher_manifest *launcher, const char *file, const json_t *names,
                        json_t *words, json_t *settings)
{
    const char *parameter = launcher->forwarding.parameter;
    const size_t place = place_of_value(words, parameter);
    char *variable = cc_format("%s%s", launcher->forwarding.variable_prefix, parameter),
         *lead = cc_format("%s=", variable);
    char *list = value_of(launcher, words, file, parameter), *other = cc_format("%s_delimiter", parameter),
         *delimiter = value_of(launcher, words, *list ? file : NULL, other);
    const bool is_used = *list || place || getenv(variable);
    const char *separator = *delimiter ? delimiter : ";";
    json_t *items = spelled_for_list(names, settings, separator);

    if (place)
        json_array_set_new(words, place, with_names("", list, separator, items));
    else if (is_used)
        json_array_append_new(settings, with_names(lead, list, separator, items));
    json_decref(items);
    free(list);
    free(lead);
    free(other);
    free(variable);
    free(delimiter);
    return is_used;
}

/* Each of the launcher's programs needs its own. */
static void add_flags(const char *flag, const json_t *names, json_t *words)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        for (size_t k = 0;
             (i == 0 || strcmp(cc_json_text_at(words, i), ":") == 0) && k < json_array_size(names); k++) {
            json_array_insert_new(words, i + 1, json_string(flag));
            json_array_insert(words, i + 2, json_array_get(names, k));
        }
    }
}

/* `list` is a value of srun's --export. NULL if it hands on everything as it is. */
static json_t *widened_export(const char *lead, const char *list, const json_t *names)
{
    if (!list || strcasecmp(list, "ALL") == 0 || strncasecmp(list, "ALL,", strlen("ALL,")) == 0)
        return NULL;
    return with_names(lead, strcasecmp(list, "NONE") == 0 ? "" : list, ",", names);
}

/* Whether srun's own options end at this word. An option may have taken it as its value. */
static bool starts_program(const char *before, const char *word)
{
    char *file = file_of(word);
    const bool is_program = *word != '-' && (*before != '-' || strchr(before, '=') ||
                                             (cc_is_regular_file(file) && access(file, X_OK) == 0));

    free(file);
    return is_program;
}

/* The program still gets only what the user's list has, and ours. */
static void widen_exports(const json_t *names, json_t *words, json_t *settings)
{
    static const char option[] = "--export=";
    const bool is_srun = strcmp(basename(cc_json_text_at(words, 0)), "srun") == 0;

    for (size_t i = 0; i < CC_COUNT_OF(cc_export_variables); i++) {
        char *lead = cc_format("%s=", cc_export_variables[i]);

        json_array_append_new(settings, widened_export(lead, getenv(cc_export_variables[i]), names));
        free(lead);
    }
    for (size_t i = 1; is_srun && i < json_array_size(words); i++) {
        const char *word = cc_json_text_at(words, i);
        const bool is_joined = cc_starts_with(word, option);

        if (is_joined || strcmp(cc_json_text_at(words, i - 1), "--export") == 0) {
            json_array_set_new(
                words, i,
                widened_export(is_joined ? option : "", word + (is_joined ? strlen(option) : 0), names));
            break;
        }
        if (starts_program(cc_json_text_at(words, i - 1), word))
            break;
    }
}

void cc_forward_settings(const cc_manifests *manifests, bool to_other_hosts, json_t *words, json_t *settings)
{
    const char *program = cc_json_text_at(words, 0);
    char *file = file_of(program);
    json_t *names = json_array();

    for (size_t i = 0; i < json_array_size(settings); i++)
        json_array_append_new(
            names, json_stringn(cc_json_text_at(settings, i), strcspn(cc_json_text_at(settings, i), "=")));
    widen_exports(names, words, settings);
    for (size_t i = 0; to_other_hosts && i < manifests->launcher_count; i++) {
        const cc_launcher_manifest *launcher = &manifests->launchers[i];
        const bool is_it = holds_back(manifests, launcher, program, file);

        /* A list in the environment also reaches a launcher that a script starts. */
        if (!(launcher->forwarding.parameter &&
              add_to_list(launcher, is_it ? file : NULL, names, words, settings)) &&
            is_it)
            add_flags(launcher->forwarding.flag, names, words);
    }
    json_decref(names);
    free(file);
}
