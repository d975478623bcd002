/* harness/watch/client/program.h - the watched program's code and memory. Local, and safe for threads. */
#ifndef CC_HARNESS_WATCH_CLIENT_PROGRAM_H
#define CC_HARNESS_WATCH_CLIENT_PROGRAM_H

#include "harness/watch/client/python_site.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The place in the program that made the call, past any language binding. The monitor learns its file. */
uint64_t cc_site_of(const void *caller);

/* The same for a line that is known already. Takes NULL. */
uint64_t cc_announce_python_site(const cc_python_site *site);

/* Copies memory that may have been freed, or may be a device's. False if it cannot be read. */
bool cc_peek(const void *from, void *to, size_t bytes);

#endif
