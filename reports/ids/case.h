/* reports/ids/case.h - a case as a value: all that its id says. Local. */
#ifndef CC_REPORTS_IDS_CASE_H
#define CC_REPORTS_IDS_CASE_H

#include "oracles/inputs/families.h"
#include "oracles/model/placement.h"
#include "reports/ids/fault.h"
#include "reports/ids/idiom.h"
#include "reports/ids/rank_placement.h"

enum { CC_MOST_PROCESSES = 4096, CC_NAME_SIZE = 48 };

/* The defaults of the sweep: its strength, and the bytes at the top of its ladder of sizes. */
enum { CC_USUAL_STRENGTH = 3, CC_USUAL_LARGEST = 32 << 20 };

#define CC_LARGEST_COUNT (UINT64_C(1) << 48)
#define CC_LARGEST_BATCH (UINT64_C(1) << 40)

typedef enum {
    CC_WORLD,
    CC_REVERSED,
    CC_ROTATED,
    CC_SPLIT,
    CC_INTER,
    CC_INTER_SPLIT,
    CC_SESSION,
    CC_COMM_KIND_COUNT
} cc_comm_kind;

/* Those that are only lists of processes, and so need nothing of a library. */
#define CC_PLAIN_COMMS \
    (CC_MEMBER(CC_WORLD) | CC_MEMBER(CC_REVERSED) | CC_MEMBER(CC_ROTATED) | CC_MEMBER(CC_SPLIT))
#define CC_INTERCOMMS (CC_MEMBER(CC_INTER) | CC_MEMBER(CC_INTER_SPLIT))

/* What a library is told of a call's buffers beforehand. */
typedef enum { CC_UNREGISTERED, CC_REGISTERED, CC_IN_WINDOW } cc_registration;

extern const cc_table cc_comm_kinds, cc_registrations;

/* How a program makes the call to a GPU library, where that selects other code. All zero is the plain call.
 */
typedef struct {
    bool blocking_comm, device_scalar;
    cc_registration buffers;
} cc_gpu_usage;

/* One collective call to check. */
typedef struct {
    cc_pattern pattern; /* its size is the number of processes; `comm` says what groups they form */
    cc_family family;
    cc_comm_kind comm;
    bool misaligned;
    bool once; /* it makes one call, not the usual two, unless the user says how many */
    cc_idiom idiom;
    cc_rank_placement placement;
    cc_gpu_usage usage;
    char algorithm[CC_NAME_SIZE];
    size_t segment;
} cc_case;

/* The plainest case of a collective: blocking, on f32, and a sum if it reduces. */
cc_case cc_plain_case(cc_collective collective, int processes, size_t count);

typedef struct {
    uint64_t *at;
    size_t count, capacity;
} cc_numbers;

/* A call, and what a scenario does around it. What the scenario has no use for is zero. */
typedef struct {
    int situation; /* a row of the scenario's table */
    int actor;     /* the rank that plays a special part */
    cc_case c;
    int absent;     /* how many ranks stay out of the call */
    bool unguarded; /* a mismatched call reaches the library */
    bool replace;   /* a new process takes over each rank that is lost */
    cc_faults faults;
    cc_numbers batch_sizes; /* one for each rank */

    bool avoids_defect; /* no part of the id: it is listed only because others meet a known defect */
    size_t scenario;    /* a row of the table of scenarios */
    uint64_t data_set;  /* seeds the inputs; it comes from the id, so only a case that was read has it */
} cc_scenario_case;

/* For a case that was read from an id. */
void cc_scenario_case_free(cc_scenario_case *s);

#endif
