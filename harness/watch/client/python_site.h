/* harness/watch/client/python_site.h - the line of the user's Python that a call comes from. Local, and safe
 * for threads.
 *
 * Frames of PyTorch, of mpi4py, of generated code and of collcheck are not the user's. No Python code is run,
 * so no signal handler is either. */
#ifndef CC_HARNESS_WATCH_CLIENT_PYTHON_SITE_H
#define CC_HARNESS_WATCH_CLIENT_PYTHON_SITE_H

#include "harness/watch/client/python_api.h"
#include "harness/watch/protocol.h"

/* There is one for each chain of lines, and it lasts as long as the process. */
typedef struct cc_python_site {
    cc_event_python_site is;
    const struct cc_python_site *caller; /* or NULL */
    char text[];                         /* "step at train.py:42" */
} cc_python_site;

/* With the GIL. NULL if no frame from this one outwards is the user's. Takes NULL. */
const cc_python_site *cc_python_site_of(PyObject *frame);

/* That of this thread, which takes the GIL for it. NULL also if the thread runs no Python. */
const cc_python_site *cc_python_site_without_gil(void);

#endif
