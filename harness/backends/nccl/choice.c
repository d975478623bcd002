/* NCCL sorts the calls of a group, and launches from threads of its own. So a call is known by its buffers.
 */
#include "harness/backends/nccl/choice.h"

#include "harness/backends/nccl/profiler_search.h"
#include "harness/profiler/plugin.h"
#include "harness/worker/evidence.h"
#include "reports/record/fields.h"
#include "support/json.h"

#include <ctype.h>
#include <stdlib.h>

/* The plugin's calls have no other way to reach these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cc_nccl_choice *awaited;

static bool is_launch_of(const cc_nccl_choice *choice, const cc_nccl_launch *launch)
{
    const cc_collective collective = choice->collective;

    if (!launch->algorithm)
        return (collective == CC_ALLTOALL || collective == CC_GATHER || collective == CC_SCATTER) &&
               (launch->send == choice->send || launch->receive == choice->receive);
    return launch->send == choice->send && launch->receive == choice->receive &&
           cc_same_name(launch->function,
                        collective == CC_BCAST ? "broadcast" : cc_contract_of(collective)->label.name);
}

/* As in NCCL_ALGO: NVLS_TREE is nvlstree. */
static void append_name(char name[CC_NAME_SIZE], const char *word)
{
    size_t length = strlen(name);

    for (; *word && length < CC_NAME_SIZE - 1; word++)
        if (isalnum((unsigned char)*word))
            name[length++] = (char)tolower((unsigned char)*word);
    name[length] = '\0';
}

/* A kernel for symmetric windows has no protocol. Where the forced name has one, so has the name that it is
 * compared with. */
static void name_choice(cc_nccl_choice *choice, const cc_nccl_launch *launch)
{
    const bool has_protocol = launch->protocol && *launch->protocol;

    snprintf(choice->algorithm, sizeof choice->algorithm, "%s",
             !launch->algorithm ? "send_recv"
             : has_protocol     ? ""
                                : "symmetric_");
    append_name(choice->algorithm, launch->algorithm ? launch->algorithm : "");
    choice->protocol[0] = '\0';
    append_name(choice->protocol, has_protocol ? launch->protocol : "");
    if (has_protocol && choice->forced && strchr(choice->forced, '_')) {
        const size_t length = strlen(choice->algorithm);

        snprintf(choice->algorithm + length, sizeof choice->algorithm - length, "_%s", choice->protocol);
    }
}

/* It is counted at once, so that the record of a call that then hangs or crashes has it too. */
static void hear_launch(const cc_nccl_launch *launch)
{
    pthread_mutex_lock(&lock);

    cc_nccl_choice *choice = awaited;
    while (choice && !is_launch_of(choice, launch))
        choice = choice->next;
    if (choice) {
        char both[2 * CC_NAME_SIZE];

        name_choice(choice, launch);
        snprintf(both, sizeof both, "%s %s", choice->algorithm, choice->protocol);
        cc_evidence_count(choice->forced ? CC_FACT_ALGORITHMS : CC_FACT_CHOICES, both);
    }
    pthread_mutex_unlock(&lock);
}

/* The worker is linked to the plugin, so NCCL finds it by its name alone. */
void cc_nccl_observe_choices(int version, json_t *library)
{
    char *other = cc_other_profiler(&cc_nccl_profiler_search);

    cc_profiler_listen(hear_launch);
    if (version < CC_PROFILER_V1_RELEASE)
        cc_json_set_text(library, CC_KEY_HIDES_ALGORITHMS, "NCCL takes a profiler plugin only from 2.23.4");
    else if (other)
        json_object_set_new(library, CC_KEY_HIDES_ALGORITHMS,
                            cc_json_format("collcheck's profiler plugin gives way to %s", other));
    else
        setenv(cc_nccl_profiler_search.variable, cc_nccl_profiler_search.file, 1);
    free(other);
}

void cc_nccl_await_choice(cc_nccl_choice *choice, const cc_comm *comm, cc_collective collective,
                          const void *send, const void *receive)
{
    const bool is_forced = *comm->forced.name && comm->forced.collective == collective;

    pthread_mutex_lock(&lock);
    *choice =
        (cc_nccl_choice){awaited, collective, send, receive, is_forced ? comm->forced.name : NULL, "", ""};
    awaited = choice;
    pthread_mutex_unlock(&lock);
}

void cc_nccl_end_choice(cc_nccl_choice *choice, cc_request_facts *seen)
{
    pthread_mutex_lock(&lock);

    cc_nccl_choice **link = &awaited;
    while (*link && *link != choice)
        link = &(*link)->next;
    if (*link)
        *link = choice->next;
    pthread_mutex_unlock(&lock);
    memcpy(seen->algorithm, choice->algorithm, sizeof seen->algorithm);
    memcpy(seen->protocol, choice->protocol, sizeof seen->protocol);
}
