#include "harness/cli/topology_options.h"

#include "support/numbers.h"
#include "synth/schedule/schedule.h"
#include "synth/topology/topology.h"

cc_status cc_set_bandwidth(void *target, const char *value, cc_error *err)
{
    double *bandwidth = target;
    const cc_status status = cc_parse_bandwidth(value, bandwidth, err);

    return status == CC_OK && *bandwidth != 0 ? cc_check_bandwidth(*bandwidth, err) : status;
}

cc_status cc_set_bytes(void *target, const char *value, cc_error *err)
{
    const cc_status status = cc_parse_bytes(value, target, err);

    return status != CC_OK && *value && strchr(value + 1, '-')
               ? cc_fail(err, CC_ERR_INPUT, "give one size; for a range, synth has --sizes")
               : status;
}

cc_status cc_set_duration(void *target, const char *value, cc_error *err)
{
    return cc_parse_delay(value, target, err);
}

cc_status cc_set_host_count(void *target, const char *value, cc_error *err)
{
    uint64_t number = 0;
    const cc_status status = cc_parse_whole(value, 1, CC_MOST_RANKS, &number, err);

    *(int *)target = (int)number;
    return status;
}
