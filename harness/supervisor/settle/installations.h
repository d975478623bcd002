/* harness/supervisor/settle/installations.h - choosing among the libraries that one backend can test. Local.
 */
#ifndef CC_HARNESS_SUPERVISOR_SETTLE_INSTALLATIONS_H
#define CC_HARNESS_SUPERVISOR_SETTLE_INSTALLATIONS_H

#include "harness/supervisor/config/run_config.h"

/* Sets the configuration's backend and build. */
void cc_use_installation(cc_run_config *config, const cc_installation *installation);

/* The same, for a backend that has installations. `value` is the name of one, or an absolute path: of a
 * prefix, or of the library in one. */
cc_status cc_choose_installation(cc_run_config *config, const char *value, cc_error *err);

/* Of the files under the prefix that fit the pattern, the first; or NULL. With `same_as`, only that file
 * counts, by any of its names. The caller frees it. */
char *cc_find_under(const char *prefix, const char *pattern, const char *same_as);

#endif
