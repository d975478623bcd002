/* harness/standalone/torch_script.h - a script for torchrun that shows a failure. Local. */
#ifndef CC_HARNESS_STANDALONE_TORCH_SCRIPT_H
#define CC_HARNESS_STANDALONE_TORCH_SCRIPT_H

#include "harness/standalone/interface.h"

/* The script's calls, and what they need. */
typedef struct {
    cc_source *source;
    const cc_outline *outline;
    const cc_rank_part *part; /* of the rank that failed, in the last step */
    const char *function;     /* of torch.distributed; or NULL for each call's own */
    const json_t *layer;      /* the user's function or hook, as the library's record has it; or NULL */
} cc_script;

/* Adds the statements that set `group`, `rank` and `size`, and the user's `subject` and `state`. */
void cc_write_torch_start(const cc_script *script, unsigned alarm, cc_text *out);

/* Adds the functions that `calls`, the text of all steps, uses. False if that checks the elements outside a
 * view, and its views leave none out. */
bool cc_write_torch_helpers(const cc_script *script, const char *calls, cc_text *out);

/* Adds the statements of one step, each after `indent`. Its count is the script's `count`. Returns the name
 * of what it calls. */
const char *cc_write_torch_step(const cc_script *script, const cc_step *step, bool is_checked,
                                const char *indent, cc_text *out);

/* Adds the functions `data`, `combined` and `is_right`. False if such inputs cannot show the failure. */
bool cc_write_torch_values(const cc_script *script, cc_text *out);

/* As `torch.float32`. */
const char *cc_torch_dtype(cc_source *source, const cc_type *type);

#endif
