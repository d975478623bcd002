#include "harness/supervisor/reproducer/bug_report.h"

#include "reports/record/fields.h"
#include "reports/record/redact.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/utsname.h>

/* '@' and '#' would mention people and issues. An underscore inside a word is no markup. */
static void add_escaped(const char *text, cc_text *out)
{
    for (const char *at = text; *at; at++) {
        const bool is_inside = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);

        if (strchr("\\`*[]<>&|~$#@!", *at) || (*at == '_' && !is_inside))
            cc_text_add(out, "\\");
        cc_text_add(out, "%c", iscntrl((unsigned char)*at) ? ' ' : *at);
    }
}

static void add_item(const char *label, const char *text, cc_text *out)
{
    char *safe = cc_redacted(text, NULL);

    if (*safe) {
        cc_text_add(out, "- **%s:** ", label);
        add_escaped(safe, out);
        cc_text_add(out, "\n");
    }
    free(safe);
}

/* Its fence is longer than any row of backticks in it. */
static void add_block(const char *language, const char *text, cc_text *out)
{
    cc_text fence = {0};

    cc_text_add(&fence, "```");
    while (strstr(text, fence.bytes))
        cc_text_add(&fence, "`");
    cc_text_add(out, "\n%s%s\n%s%s%s\n", fence.bytes, language, text,
                *text && text[strlen(text) - 1] == '\n' ? "" : "\n", fence.bytes);
    cc_text_free(&fence);
}

static void add_file(const char *label, const json_t *file, cc_text *out)
{
    const char *build_id = cc_json_get_text(file, CC_KEY_BUILD_ID);
    char *text =
        cc_format("%s%s%s", cc_json_get_text(file, CC_KEY_PATH), *build_id ? ", build id " : "", build_id);

    add_item(label, text, out);
    free(text);
}

/* The text after `key` and the separators, on the first line that starts so. The caller frees it. */
static char *value_in_file(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    char line[256], *value = NULL;

    while (file && !value && fgets(line, sizeof line, file)) {
        if (cc_starts_with(line, key)) {
            const char *start = line + strlen(key) + strspn(line + strlen(key), "\t :=\"");

            value = cc_format("%.*s", (int)strcspn(start, "\"\n"), start);
        }
    }
    if (file)
        fclose(file);
    return value ? value : cc_copy_string("");
}

static void add_platform(bool has_hosts, cc_text *out)
{
    char *system = value_in_file("/etc/os-release", "PRETTY_NAME"),
         *cpu = value_in_file("/proc/cpuinfo", "model name");
    struct utsname host = {0};

    uname(&host);

    char *text = cc_format("%s%s%s %s, %s%s%s", system, *system ? ", " : "", host.sysname, host.release,
                           host.machine, *cpu ? ", " : "", cpu);
    add_item(has_hosts ? "Platform of the launching host" : "Platform", text, out);
    free(text);
    free(system);
    free(cpu);
}

static void add_versions(const json_t *run, const cc_account *account, cc_text *out)
{
    const json_t *library = json_object_get(run, CC_KEY_LIBRARY),
                 *others = json_object_get(run, CC_KEY_LIBRARIES),
                 *devices = json_object_get(run, CC_KEY_DEVICES);
    char *release =
        cc_format("%s %s", cc_json_get_text(library, CC_KEY_NAME), cc_json_get_text(library, CC_KEY_VERSION));

    cc_text_add(out, "\n## Versions\n\n");
    add_item("Library", release, out);
    add_file("File", library, out);
    for (size_t i = 0; i < json_array_size(others); i++)
        if (json_is_true(json_object_get(json_array_get(others, i), CC_KEY_PRELOADED)))
            add_file("Preloaded", json_array_get(others, i), out);

    add_item("Device", cc_json_get_text(json_array_get(devices, 0), CC_KEY_NAME), out);
    add_platform(account->hosts.length, out);
    add_item("Processes", cc_text_string(&account->hosts), out);
    free(release);
}

static void add_environment(const json_t *run, cc_text *out)
{
    json_t *entry = cc_json_pick(run, CC_KEY_ENVIRONMENT);
    cc_text lines = {0};

    cc_redact_record(entry);

    json_t *variables = json_object_get(entry, CC_KEY_ENVIRONMENT);
    for (void *at = json_object_iter(variables); at; at = json_object_iter_next(variables, at))
        cc_text_add(&lines, "%s=%s\n", json_object_iter_key(at),
                    cc_json_get_text(variables, json_object_iter_key(at)));
    if (lines.length) {
        cc_text_add(out, "\nThe ranks had these variables:\n");
        add_block("text", lines.bytes, out);
    }
    cc_text_free(&lines);
    json_decref(entry);
}

static void add_program(const cc_account *account, const cc_program_trial *trial, const char *program,
                        const char *name, cc_text *out)
{
    char *commands = cc_format("%s%s%s", cc_text_string(&account->build), account->build.length ? "\n" : "",
                               cc_text_string(&account->run));
    char *note = cc_redacted(trial->note          ? trial->note
                             : account->is_script ? "The script was run, and showed the failure."
                                                  : "The program was built and run, and showed the failure.",
                             NULL);

    cc_text_add(out, "\n## How to reproduce it\n\n");
    add_escaped(note, out);
    if (*program) {
        cc_text_add(out, " Save it as `%s%s`, and run:\n", name, account->suffix);
        add_block("sh", commands, out);
        add_block(account->is_script ? "python" : "c", program, out);
    } else {
        cc_text_add(out, "\n");
    }
    free(note);
    free(commands);
}

static void add_origin(const cc_finding_to_report *finding, cc_text *out)
{
    char *rerun = cc_redacted(cc_json_get_text(finding->failure, CC_KEY_RERUN), NULL),
         *message = cc_redacted(cc_json_get_text(finding->failure, CC_KEY_MESSAGE), NULL);

    cc_text_add(out, "\n## How it was found\n\ncollcheck " CC_VERSION " reported, with its own inputs:\n");
    add_block("text", message, out);
    if (*rerun) {
        cc_text_add(out, "\nThis command runs its case again:\n");
        add_block("sh", rerun, out);
    }
    free(rerun);
    free(message);
}

void cc_add_bug_report(const cc_finding_to_report *finding, const cc_account *account,
                       const cc_program_trial *trial, const char *program, const char *name, cc_text *out)
{
    cc_text_add(out, "# ");
    add_escaped(cc_text_string(&account->title), out);
    cc_text_add(out, "\n\n");
    add_item("Trigger", cc_text_string(&account->trigger), out);
    if (strstr(cc_text_string(&account->trigger), "shape") ||
        strstr(cc_text_string(&account->trigger), "idiom"))
        add_item("Terms",
                 "a shape is a derived datatype, and an idiom is a legal but unusual way to make the call",
                 out);
    add_item("Expected", cc_text_string(&account->expected), out);
    add_item("Observed", cc_text_string(&account->observed), out);
    add_versions(finding->run, account, out);
    add_environment(finding->run, out);
    add_program(account, trial, program, name, out);
    add_origin(finding, out);
}
