/* harness/symbols/control_flow.h - which instructions of a function ran, given the probes that did.
 *
 * A probe is a call of __sanitizer_cov_trace_pc. It is not always the first instruction of its block, and
 * Clang leaves out those that follow from others. So an instruction counts as run if it lies on a path that
 * comes from the function's entry or a probe that ran, and goes on to its exit or to such a probe, with no
 * other probe between. Local. */
#ifndef CC_HARNESS_SYMBOLS_CONTROL_FLOW_H
#define CC_HARNESS_SYMBOLS_CONTROL_FLOW_H

#include "support/map.h"

#include <stdbool.h>

typedef enum { CC_GOES_ON, CC_CALLS, CC_BRANCHES, CC_JUMPS, CC_RETURNS } cc_flow;

typedef struct {
    uint64_t address, next;
    uint64_t target; /* of a call or jump, or the place that holds it; 0 if it is computed */
    cc_flow flow;
    bool has_run;
} cc_instruction;

/* Starts as {0}. The caller frees `at`. */
typedef struct {
    cc_instruction *at;
    size_t count, capacity;
} cc_code;

typedef struct cc_decoder cc_decoder;

/* `machine` is ELF's number. NULL for any but x86-64 and AArch64. */
cc_decoder *cc_decoder_open(unsigned machine);
void cc_decoder_close(cc_decoder *decoder);

/* Adds the instructions of these bytes. */
void cc_decode(cc_decoder *decoder, const uint8_t *bytes, size_t length, uint64_t address, cc_code *code);

/* Sorts a function's instructions and sets `has_run`. `callback` is the target of a probe, and `returns` has
 * the return addresses of those that ran. False if the function has no probe. */
bool cc_mark_what_ran(cc_code *code, uint64_t callback, const cc_map *returns);

/* After that: the instruction that starts there, or NULL. */
const cc_instruction *cc_instruction_at(const cc_code *code, uint64_t address);

#endif
