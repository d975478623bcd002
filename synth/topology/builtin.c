/* Bandwidths are nominal, in GB/s each way. */
#include "synth/topology/readers.h"

#include "support/assert.h"
#include "support/memory.h"
#include "support/numbers.h"
#include "synth/schedule/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MESHED = 512 };

static int add_numbered(cc_topology *t, const char *stem, int number, cc_device abilities)
{
    char name[24];

    snprintf(name, sizeof name, "%s%d", stem, number);
    return cc_add_device(t, name, abilities);
}

/* On two ranks, both ways round are the same link. */
static void join_once(cc_topology *t, int a, int b, double bandwidth)
{
    if (cc_edge_between(t, a, b) < 0)
        cc_add_duplex(t, a, b, bandwidth);
}

static void mesh(cc_topology *t, int first, int count, double bandwidth)
{
    for (int a = first; a < first + count; a++)
        for (int b = a + 1; b < first + count; b++)
            cc_add_duplex(t, a, b, bandwidth);
}

static void star(cc_topology *t, const char *stem, int number, int first, int count, int stride,
                 double bandwidth)
{
    const int centre = add_numbered(t, stem, number, (cc_device){0});

    for (int i = 0; i < count; i++)
        cc_add_duplex(t, first + i * stride, centre, bandwidth);
}

/* The ranks are there already: `rows` of `columns`. */

static void torus(cc_topology *t, int rows, int columns)
{
    for (int i = 0; i < rows * columns; i++) {
        join_once(t, i, i / columns * columns + (i + 1) % columns, 25);
        join_once(t, i, (i + columns) % (rows * columns), 25);
    }
}

static void full(cc_topology *t, int rows, int columns)
{
    mesh(t, 0, rows * columns, 25);
}

static void one_switch(cc_topology *t, int rows, int columns)
{
    star(t, "sw", 0, 0, rows * columns, 1, 300);
}

static void dgx1(cc_topology *t, int rows, int columns)
{
    static const int cycles[2][8] = {{0, 1, 3, 2, 6, 7, 5, 4}, {0, 2, 1, 5, 6, 4, 7, 3}};

    for (int i = 0; i < 2 * rows * columns; i++)
        cc_add_duplex(t, cycles[i / 8][i % 8], cycles[i / 8][(i + 1) % 8], i < 8 ? 50 : 25);
}

static void rails(cc_topology *t, int hosts, int gpus, double bandwidth)
{
    for (int rail = 0; hosts > 1 && rail < gpus; rail++)
        star(t, "rail", rail, rail, hosts, gpus, bandwidth);
}

static void dgx_a100(cc_topology *t, int hosts, int gpus)
{
    for (int host = 0; host < hosts; host++)
        star(t, "sw", host, host * gpus, gpus, 1, 300);
    rails(t, hosts, gpus, 25);
}

static void dgx_h100(cc_topology *t, int hosts, int gpus)
{
    for (int host = 0; host < hosts; host++)
        star(t, "sw", host, host * gpus, gpus, 1, 450);
    rails(t, hosts, gpus, 50);
}

static void doe(cc_topology *t, int hosts, int gpus)
{
    for (int host = 0; host < hosts; host++)
        mesh(t, host * gpus, gpus, 100);
    rails(t, hosts, gpus, 25);
}

/* OptCCL's machines with PCIe. Host memory stores and copies, and its bandwidth is for both ways together. */

#define MEMORY ((cc_device){.stores = true, .copies = true})

enum { PCIE = 32, NIC = 25 };

/* Adds an edge that only limits bound, and returns its number. */
static int add_open_edge(cc_topology *t, int from, int to)
{
    cc_add_edge(t, from, to, 0);
    return cc_edge_between(t, from, to);
}

static void add_nic(cc_topology *t, int hosts, int gpu, int bridge, int first_rail, int gpus)
{
    const int nic = add_numbered(t, "nic", gpu, (cc_device){0});

    cc_add_duplex(t, gpu, bridge, PCIE);
    cc_add_duplex(t, nic, bridge, PCIE);
    if (hosts > 1)
        cc_add_duplex(t, nic, first_rail + gpu % gpus, NIC);
}

static int add_rails(cc_topology *t, int hosts, int gpus)
{
    const int first = t->device_count;

    for (int rail = 0; hosts > 1 && rail < gpus; rail++)
        add_numbered(t, "rail", rail, (cc_device){0});
    return first;
}

static void doe_pcie(cc_topology *t, int hosts, int gpus)
{
    enum { GPUS = 4, MEMORY_BANDWIDTH = 50 };
    const int first_rail = add_rails(t, hosts, gpus);

    for (int first = 0; first < hosts * gpus; first += gpus) {
        int bridges[GPUS], edges[2 * GPUS];

        for (int i = 0; i < GPUS; i++)
            add_nic(t, hosts, first + i, bridges[i] = add_numbered(t, "pci", first + i, (cc_device){0}),
                    first_rail, gpus);
        for (int k = 0; k < GPUS; k++) {
            const int memory = add_numbered(t, "mem", first + k, MEMORY);

            for (int i = 0; i < GPUS; i++) {
                edges[i] = add_open_edge(t, bridges[i], memory);
                edges[GPUS + i] = add_open_edge(t, memory, bridges[i]);
            }
            cc_add_limit(t, edges, 2 * GPUS, MEMORY_BANDWIDTH);
        }
    }
}

static void doe_both(cc_topology *t, int hosts, int gpus)
{
    doe_pcie(t, hosts, gpus);
    for (int host = 0; host < hosts; host++)
        mesh(t, host * gpus, gpus, 100);
}

/* A socket is two nodes, one on the way up to memory and one on the way down, so that data changes sockets
 * only through memory. */
static void join_sockets(cc_topology *t, const int up[2], const int down[2], const int memory[2])
{
    enum { MEMORY_BANDWIDTH = 200, BETWEEN_SOCKETS = 96 };
    int into[2][2], out_of[2][2]; /* by memory, then by socket */

    for (int m = 0; m < 2; m++) {
        for (int socket = 0; socket < 2; socket++) {
            into[m][socket] = add_open_edge(t, up[socket], memory[m]);
            out_of[m][socket] = add_open_edge(t, memory[m], down[socket]);
        }
        cc_add_limit(
            t,
            (int[]){into[m][0], into[m][1], out_of[m][0], out_of[m][1], add_open_edge(t, memory[m], up[m])},
            5, MEMORY_BANDWIDTH);
    }
    for (int m = 0; m < 2; m++)
        cc_add_limit(t, (int[]){into[!m][m], out_of[m][!m]}, 2, BETWEEN_SOCKETS);
}

static void a100_pcie(cc_topology *t, int hosts, int gpus)
{
    CC_ASSERT(gpus >= 4 && gpus % 4 == 0);

    const int first_rail = add_rails(t, hosts, gpus);

    for (int host = 0; host < hosts; host++) {
        int up[2], down[2], memory[2];

        for (int socket = 0; socket < 2; socket++) {
            up[socket] = add_numbered(t, "up", 2 * host + socket, (cc_device){0});
            down[socket] = add_numbered(t, "down", 2 * host + socket, (cc_device){0});
            memory[socket] = add_numbered(t, "mem", 2 * host + socket, MEMORY);
        }
        for (int gpu = host * gpus; gpu < (host + 1) * gpus; gpu += 2) {
            const int bridge = add_numbered(t, "pci", gpu / 2, (cc_device){0}),
                      socket = gpu % gpus / (gpus / 2);

            add_nic(t, hosts, gpu, bridge, first_rail, gpus);
            add_nic(t, hosts, gpu + 1, bridge, first_rail, gpus);
            cc_add_limit(
                t, (int[]){add_open_edge(t, bridge, up[socket]), add_open_edge(t, bridge, down[socket])}, 2,
                PCIE);
            cc_add_edge(t, down[socket], bridge, PCIE);
        }
        join_sockets(t, up, down, memory);
    }
}

static void a100_both(cc_topology *t, int hosts, int gpus)
{
    a100_pcie(t, hosts, gpus);
    for (int host = 0; host < hosts; host++)
        star(t, "sw", host, host * gpus, gpus, 1, 300);
}

typedef struct {
    cc_label label;
    void (*connect)(cc_topology *t, int rows, int columns);
    int columns; /* 0 if the name gives them */
    int most_rows;
} builtin;

static const builtin builtins[] = {
    {{"ring", "ring:N, at 25 GB/s both ways round", NULL}, torus, 1, CC_MOST_RANKS},
    {{"full", "full:N, with 25 GB/s between each pair", NULL}, full, 1, MOST_MESHED},
    {{"switch", "switch:N, each rank with 300 GB/s to one switch", NULL}, one_switch, 1, CC_MOST_RANKS},
    {{"torus", "torus:AxB, at 25 GB/s", NULL}, torus, 0, CC_MOST_RANKS},
    {{"dgx1", "8 GPUs on two NVLink cycles, of 50 and 25 GB/s", NULL}, dgx1, 8, 1},
    {{"dgx-a100", "dgx-a100:HOSTS; 8 GPUs a host, with 300 GB/s to its switch and 25 to a rail", "a100"},
     dgx_a100,
     8,
     CC_MOST_RANKS / 8},
    {{"dgx-h100", "dgx-h100:HOSTS; the same with 450 and 50", NULL}, dgx_h100, 8, CC_MOST_RANKS / 8},
    {{"doe", "doe:HOSTS; 4 GPUs a host, with 100 GB/s between each pair and 25 to a rail", NULL},
     doe,
     4,
     CC_MOST_RANKS / 4},
    {{"doe-pcie", "doe-pcie:HOSTS; OptCCL's doe with PCIe and host memory, and no NVLink", NULL},
     doe_pcie,
     4,
     CC_MOST_RANKS / 8},
    {{"doe-both", "doe-both:HOSTS; the same with NVLink", NULL}, doe_both, 4, CC_MOST_RANKS / 8},
    {{"a100-pcie", "a100-pcie:HOSTS; OptCCL's DGX A100 with PCIe and host memory, and no NVLink", NULL},
     a100_pcie,
     8,
     CC_MOST_RANKS / 8},
    {{"a100-both", "a100-both:HOSTS; the same with NVLink", NULL}, a100_both, 8, CC_MOST_RANKS / 8},
};

const cc_table cc_builtin_topologies = CC_TABLE("topology", builtins);

static cc_status read_size(const builtin *b, char *size, int hosts, uint64_t *rows, uint64_t *columns,
                           cc_error *err)
{
    char *second = size;
    const char *first = b->columns ? size : strsep(&second, "x");

    *rows = hosts ? (uint64_t)hosts : 1;
    *columns = (uint64_t)b->columns;
    if (b->columns <= 1 ? !first || (!b->columns && !second) || hosts
                        : (first && hosts) || hosts > b->most_rows)
        return cc_fail(err, CC_ERR_INPUT, "give its size once, in its name: %s", b->label.help);

    const cc_status status = first ? cc_parse_whole(first, 1, (uint64_t)b->most_rows, rows, err) : CC_OK;
    return status == CC_OK && !b->columns ? cc_parse_whole(second, 1, CC_MOST_RANKS / *rows, columns, err)
                                          : status;
}

cc_status cc_builtin_topology(const char *word, int hosts, cc_topology *t, cc_error *err)
{
    char *copy = cc_copy_string(word), *size = copy;
    uint64_t rows = 0, columns = 0;
    int index = 0;
    cc_status status = cc_table_find(&cc_builtin_topologies, strsep(&size, ":"), &index, err);

    if (status == CC_OK)
        status = read_size(&builtins[index], size, hosts, &rows, &columns, err);
    for (int rank = 0; status == CC_OK && rank < (int)(rows * columns); rank++)
        add_numbered(t, "g", rank, CC_RANK_DEVICE);
    if (status == CC_OK)
        builtins[index].connect(t, (int)rows, (int)columns);
    free(copy);
    return status == CC_OK ? CC_OK : cc_fail_at(err, status, "%.80s", word);
}
