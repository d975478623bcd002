#include "harness/supervisor/reproducer/account.h"

#include "reports/record/fields.h"
#include "reports/record/findings.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secrets.h"

#include <stdlib.h>

static const struct {
    const char *symptom, *expectation;
} kinds[CC_KIND_COUNT] = {
    [CC_KIND_ERROR] = {"returns an error", "the call succeeds"},
    [CC_KIND_CRASH] = {"crashes", "every rank returns"},
    [CC_KIND_HANG] = {"hangs", "every rank returns"},
    [CC_KIND_OVERRUN] = {"writes outside a buffer", "only the output changes"},
    [CC_KIND_GAP_WRITTEN] = {"writes between the elements of a buffer", "only the output changes"},
    [CC_KIND_INPUT_CHANGED] = {"changes its input", "only the output changes"},
    [CC_KIND_WRONG_RESULT] = {"gives a wrong result", NULL},
    [CC_KIND_RANKS_DIFFER] = {"gives the ranks different results", NULL},
    [CC_KIND_NOT_REPEATABLE] = {"gives different results for the same inputs", NULL},
    [CC_KIND_LEFT_EARLY] = {"completes too early", "no rank leaves before all have entered"},
};

static void add_title(const cc_finding_to_report *finding, const cc_case *c, const cc_program *program,
                      cc_text *title)
{
    const json_t *library = json_object_get(finding->run, CC_KEY_LIBRARY),
                 *subjects = json_object_get(finding->run, CC_KEY_SUBJECTS);
    const char *function = cc_json_get_text(finding->failure, CC_KEY_FUNCTION);
    const int kind = cc_kind_of(finding->failure);

    function = program->function ? program->function : function;
    cc_text_add(title, "%s%s %s in %s %s", *function ? "" : "The ",
                *function ? function : cc_contract_of(c->pattern.collective)->label.name,
                kind >= 0 && kinds[kind].symptom ? kinds[kind].symptom : "fails",
                cc_json_get_text(library, CC_KEY_NAME), cc_json_get_text(library, CC_KEY_VERSION));
    for (size_t i = 0; i < json_array_size(subjects); i++)
        cc_text_add(title, "%s %s", i ? " and" : ", with",
                    cc_json_get_text(json_array_get(subjects, i), CC_KEY_NAME));
}

/* What it needs ends at the first semicolon. */
static void add_trigger(const cc_finding_to_report *finding, cc_text *text)
{
    const char *measured = cc_json_get_text(finding->trigger, CC_KEY_TEXT);
    const size_t needs = strcspn(measured, ";");

    cc_text_append(text, measured, needs);
    if (needs && json_array_size(finding->cases) > 1)
        cc_text_add(text, ", the earlier calls");
    if (needs && finding->tries > 1)
        cc_text_add(text, ", many tries (it shows only now and then)");
    cc_text_add(text, "%s", measured + needs);
}

/* A complaint reads "on rank 0, THING is OBSERVED, but should be EXPECTED". */
static bool add_values_of_program(const char *complaint, cc_account *account)
{
    const char *verb = complaint ? strstr(complaint, " is ") : NULL,
               *mark = verb ? strstr(verb, CC_EXPECTATION_MARK) : NULL;

    if (!mark)
        return false;
    cc_text_add(&account->observed, "%.*s", (int)(mark - complaint), complaint);
    cc_text_add(&account->expected, "%.*s is %s", (int)(verb - complaint), complaint,
                mark + strlen(CC_EXPECTATION_MARK));
    return true;
}

static void add_values_of_case(const json_t *failure, cc_account *account)
{
    char *element = cc_format("with collcheck's own inputs, element %lld on rank %lld is",
                              (long long)cc_json_get_integer(failure, CC_KEY_INDEX),
                              (long long)cc_json_get_integer(failure, CC_KEY_RANK));
    const char *bound = cc_json_get_text(failure, CC_KEY_BOUND);

    cc_text_add(&account->expected, "%s %s%s%s", element, cc_json_get_text(failure, CC_KEY_EXPECTED),
                *bound ? ", within " : "", bound);
    cc_text_add(&account->observed, "%s %s", element, cc_json_get_text(failure, CC_KEY_OBSERVED));
    free(element);
}

static void add_values(const json_t *failure, const cc_found_program *found, cc_account *account)
{
    const char *complaint = found->trial.complaint;
    const int kind = cc_kind_of(failure);

    if (add_values_of_program(complaint, account))
        return;
    if (json_object_get(failure, CC_KEY_EXPECTED)) {
        add_values_of_case(failure, account);
        return;
    }
    if (kind >= 0 && kinds[kind].expectation)
        cc_text_add(&account->expected, "%s", kinds[kind].expectation);
    if (kind == CC_KIND_HANG && found->trial.outcome == CC_TRIAL_SHOWED_FAILURE)
        cc_text_add(&account->observed, "the alarm ends the program after %u s", found->program.alarm);
    else
        cc_text_add(&account->observed, "%s",
                    complaint ? complaint : cc_json_get_text(failure, CC_KEY_MESSAGE));
}

static void add_hosts(const cc_program_launch *launch, cc_account *account)
{
    const cc_label *placement = cc_table_label(&cc_rank_placements, launch->spec.placement);

    for (const cc_host *host = launch->hosts.at; host < launch->hosts.at + launch->hosts.count; host++)
        cc_text_add_item(&account->hosts, ", then ", "%d on %s", host->slots, host->name);
    if (launch->hosts.count && strstr(cc_text_string(&account->run), "HOSTFILE"))
        cc_text_add(&account->hosts, ". HOSTFILE has a line with the host of each process");
    if (launch->hosts.count && launch->spec.placement != CC_PACKED)
        cc_text_add(&account->hosts, ". In the communicator, %s", placement->help);
}

/* Takes the command. */
static void add_command(cc_text *text, char *command)
{
    cc_text_add(text, "%s", command);
    free(command);
}

static void redact(cc_text *text)
{
    char *safe = cc_redacted(cc_text_string(text), NULL);

    cc_text_free(text);
    add_command(text, safe);
}

cc_account cc_account_of(const cc_finding_to_report *finding, const cc_case *c,
                         const cc_program_launch *launch, const cc_found_program *found, const char *name)
{
    cc_account account = {.is_script = found->program.is_script,
                          .suffix = cc_program_suffix(&found->program)};
    cc_text *const texts[] = {&account.title,    &account.trigger, &account.expected,
                              &account.observed, &account.hosts,   &account.build};

    if (found->program.text && !account.is_script)
        add_command(&account.build,
                    cc_build_command(finding->config, found->compiler, &found->program, name));
    if (found->program.text)
        add_command(&account.run,
                    cc_run_command(launch, finding->run, found->compiler, &found->program, name));
    add_title(finding, c, &found->program, &account.title);
    add_trigger(finding, &account.trigger);
    add_values(finding->failure, found, &account);
    add_hosts(launch, &account);
    for (size_t i = 0; i < CC_COUNT_OF(texts); i++)
        redact(texts[i]);
    return account;
}

void cc_account_free(cc_account *account)
{
    cc_text *const texts[] = {&account->title, &account->trigger, &account->expected, &account->observed,
                              &account->hosts, &account->build,   &account->run};

    for (size_t i = 0; i < CC_COUNT_OF(texts); i++)
        cc_text_free(texts[i]);
}
