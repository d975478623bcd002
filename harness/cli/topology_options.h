/* harness/cli/topology_options.h - the options that describe a machine, which `synth` and `prove` share.
 * Local.
 */
#ifndef CC_HARNESS_CLI_TOPOLOGY_OPTIONS_H
#define CC_HARNESS_CLI_TOPOLOGY_OPTIONS_H

#include "harness/cli/parser.h"

cc_setter cc_set_bandwidth, cc_set_bytes, cc_set_duration, cc_set_host_count;

/* Rows of an option table. `AT` gives the offset of a member of a cc_synth_config. */
// clang-format off
#define CC_MODEL_OPTIONS(AT) \
    {{"--topology", "a built-in name ('collcheck list topologies'), or a file", NULL}, "NAME|FILE", CC_MAY_BE_PATH, cc_set_text, AT(topology)}, \
    {{"--size", "the size of the larger buffer (default: 1GB)", NULL}, "BYTES", 0, cc_set_bytes, AT(bytes)}, \
    {{"--latency", "the latency of each link, for the modelled times (default: 0)", NULL}, "TIME", 0, cc_set_duration, AT(latency)}, \
    {{"--message-cost", "the time that a rank needs for each message (default: 0)", NULL}, "TIME", 0, cc_set_duration, AT(message_cost)}

#define CC_TOPOLOGY_OPTIONS(AT) \
    {{"--degrade", "change a link, as in g0:rail0=5, 'g0>sw0=50%' or g0:g1=0; can be repeated", NULL}, "CHANGE", CC_REPEATS, cc_append_word, AT(degraded)}, \
    {{"--remove-rank", "take these ranks out, with their links", "--remove"}, "RANK,...", CC_LIST, cc_append_word, AT(removed)}, \
    {{"--hosts", "join this many copies of a file's host by rails", NULL}, "H", 0, cc_set_host_count, AT(facts.hosts)}, \
    {{"--nic-bandwidth", "for files: the speed of each NIC", NULL}, "GB/S", 0, cc_set_bandwidth, AT(facts.nic)}, \
    {{"--pci-bandwidth", "for NCCL XML: the speed of a PCI link that has no speed", NULL}, "GB/S", 0, cc_set_bandwidth, AT(facts.pci)}, \
    {{"--cpu-bandwidth", "for NCCL XML: the speed between two CPUs", NULL}, "GB/S", 0, cc_set_bandwidth, AT(facts.cpu)}, \
    {{"--nvlink-bandwidth", "for NCCL XML: the speed of one NVLink or XGMI link", NULL}, "GB/S", 0, cc_set_bandwidth, AT(facts.nvlink)}, \
    {{"--nvswitch-bandwidth", "for NCCL XML without NVLinks: the speed from each GPU to a switch, or 0", NULL}, "GB/S", 0, cc_set_bandwidth, AT(facts.nvswitch)}, \
    {{"--nvlink-peers", "for NCCL XML with placeholder targets: each GPU's peer", NULL}, "GPU,...", 0, cc_set_text, AT(nvlink_peers)}
// clang-format on

#endif
