/* harness/runtime/exports.h - the functions that loaded libraries export, and how to redirect calls of them.
 *
 * All are Local, and safe before any library's constructor has run. */
#ifndef CC_HARNESS_RUNTIME_EXPORTS_H
#define CC_HARNESS_RUNTIME_EXPORTS_H

#include <link.h>
#include <stdbool.h>

typedef struct {
    const char *library, *name; /* the loader's own strings */
    ElfW(Addr) base;            /* of the library */
    const ElfW(Sym) * symbol;
} cc_export;

typedef void cc_export_visitor(void *context, const cc_export *function);

/* In the order in which the loader searches, and no further than the library at `last_base`. */
void cc_each_export(ElfW(Addr) last_base, cc_export_visitor *visit, void *context);

void *cc_export_address(const cc_export *function);

typedef struct {
    cc_export function;
    void *from, *to;
} cc_redirection;

/* From now on, whatever is bound to `from` goes to `to`: the references that the loader has resolved, those
 * that it resolves later, and dlsym with any handle. False, with errno set, if the tables cannot be written.
 */
bool cc_redirect(const cc_redirection *redirections, size_t count);

/* From now on it is as if the library did not export these: the loader and dlsym pass them by, and the weak
 * references that were bound to them become NULL. They are of one library. False as above. */
bool cc_withdraw(const cc_export *functions, size_t count);

#endif
