/* scenarios/cases/selection.h - what the user asked for, and where the cases that answer it go. Local. */
#ifndef CC_SCENARIOS_CASES_SELECTION_H
#define CC_SCENARIOS_CASES_SELECTION_H

#include "oracles/reference/rules.h"
#include "scenarios/cases/exclusion.h"

#include <jansson.h>

/* The same for every case of a run. Each field needs a row in harness/worker/protocol.c, to reach the ranks.
 */
typedef struct {
    uint64_t seed;
    cc_mode mode;
    uint32_t repeat;      /* checked calls in a case */
    bool repeat_is_named; /* by the user, so it holds for every case */
    cc_recovery recovery;
    double patience;   /* seconds of silence after which a rank counts as dead */
    uint32_t trials;   /* of an audit's repeats and arrival orders */
    cc_set wire_type;  /* the one that a sum may pass through; or none */
    double wire_error; /* that a sum may have besides, as a share of its contributors' largest magnitudes */
    cc_set required;   /* the factors that must not change the bits */
} cc_settings;

static inline bool cc_is_lossy(const cc_settings *settings)
{
    return settings->wire_type || settings->wire_error > 0;
}

/* NULL if none was declared. */
static inline const cc_type *cc_wire_type(const cc_settings *settings)
{
    return settings->wire_type ? cc_type_at((size_t)__builtin_ctzll(settings->wire_type)) : NULL;
}

static inline const cc_float_format *cc_wire_format(const cc_settings *settings)
{
    return settings->wire_type ? cc_wire_type(settings)->format : NULL;
}

enum { CC_MOST_STRENGTH = 6, CC_MOST_CASES = 2000000 };

/* An empty set or list means that the user named none, and each scenario picks its own. */
typedef struct {
    const cc_settings *settings;
    cc_set scenarios, collectives, forms, types, ops, families, idioms, comms, topologies, studies;
    cc_numbers processes, counts;
    cc_exclusions without;
    json_t *algorithms;     /* names, or "all" */
    cc_numbers host_slots;  /* one for each host, if there are several */
    cc_numbers batch_sizes; /* one for each rank */
    cc_numbers absent;      /* how many ranks an omission leaves out */
    cc_faults injected;
    uint64_t campaign;      /* how many sets of faults to draw */
    uint64_t strength;      /* of the sweep; 0 for the usual */
    uint64_t largest;       /* bytes at the top of the ladder of sizes; 0 for the usual */
    size_t usual_ranks;     /* the most that the sweep starts by itself; 0 for 8 */
    bool ranks_fit_machine; /* `processes` are not the user's, but what the hosts or devices have room for */
    bool has_data;          /* then the files have set the one rank count, type and count */
    bool thorough, unguarded, replace;
} cc_selection;

/* The levels that the user named; none for a parameter that has no such option. */
cc_set cc_named_levels(const cc_selection *selection, cc_parameter_row parameter);

/* Does the case have one of them, if there are any? A call with no op has none of the ops, for example. */
bool cc_has_named_level(const cc_selection *selection, const cc_case *c, cc_parameter_row parameter);

/* Did the user ask to force this algorithm? */
bool cc_selects_algorithm(const cc_selection *selection, const char *name);

/* The user's numbers, or else the usual ones. The result borrows them. */
static inline cc_numbers cc_numbers_or(cc_numbers named, uint64_t *usual, size_t count)
{
    return named.count ? named : (cc_numbers){usual, count, count};
}

/* Takes the cases that a scenario lists, repeats and flawed ones too. */
typedef struct {
    bool (*take)(void *context, const cc_scenario_case *s); /* returns whether it wants more */
    void *context;
    size_t scenario; /* the one that is listing */
    bool
        is_full; /* it has said no, or the scenario would list over CC_MOST_CASES; so a long sweep can stop */

    /* May be NULL. Returns 0, or the parameters with which a matched case meets a known defect. */
    cc_set (*rules_out)(void *context, const cc_case *c);
} cc_case_sink;

/* Does nothing once the sink is full. */
void cc_offer(cc_case_sink *sink, cc_scenario_case s);

#endif
