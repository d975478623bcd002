#include "harness/worker/current_function.h"

/* A library's functions are called from places that have no backend at hand. */
static cc_status_page *page;
static int own_process;

void cc_show_functions_on(cc_status_page *status_page, int process)
{
    page = status_page;
    own_process = process;
}

void cc_enter_function(const char *name)
{
    if (page)
        cc_status_page_set_function(page, own_process, name);
}

int cc_leave_function(int result)
{
    cc_enter_function("");
    return result;
}
