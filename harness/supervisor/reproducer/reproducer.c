#include "harness/supervisor/reproducer/reproducer.h"

json_t *cc_write_reproducer(const cc_finding_to_report *finding)
{
    (void)finding;
    return json_object();
}
