/* NCCL's and RCCL's topology XML. It says where things are, but seldom how fast; what it lacks is asked for.
 */
#include "synth/topology/readers.h"

#include "support/memory.h"
#include "support/numbers.h"
#include "support/text.h"
#include "support/xml_file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* As deep as cc_xml_read goes. */
enum { DEEPEST = 64 };

/* The PCI class of an NVSwitch. */
#define SWITCH_CLASS "0x068000"

/* What NCCL takes for a link inside one PCI switch, in GB/s. */
#define BRIDGE_LINK_BANDWIDTH 5000

/* From FAST_LINK on, they are links: <nvlink> or <xgmi>, <c2c>, and <pcilink>. */
typedef enum { CPU, BRIDGE, GPU, NIC, FAST_LINK, CPU_LINK, BRIDGE_LINK } part_kind;

typedef struct {
    part_kind kind;
    char *address; /* a bus id; of a fast link, its target's */
    int parent, rank, device;
    double bandwidth, net_bandwidth; /* to its parent, and to the network; 0 if unknown */
    int count;                       /* of a fast link: how many there are side by side */
    bool on_bus, to_switch;
    bool has_net, has_other; /* a NIC's devices: one that carries collectives, and one that does not */
    uint32_t line;
} part;

typedef struct {
    const char *path;
    const cc_topology_facts *facts;
    cc_topology *t;
    part *parts;
    int count, open[DEEPEST + 1]; /* the part that each open element belongs to */
    size_t capacity;
    cc_text missing;
    char *host;        /* the host_hash of its CPUs; or NULL */
    int *listed_peers; /* by GPU, from --nvlink-peers; or NULL */
} reader;

/* "" if there is none. What is unknown is passed over, so letter case must not make a name unknown. */
static const char *attribute(const cc_xml_element *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2)
        if (strcasecmp(pair[0], name) == 0)
            return pair[1];
    return "";
}

static double positive(const cc_xml_element *element, const char *name)
{
    const double value = strtod(attribute(element, name), NULL);

    return value >= 1 && value < 1e7 ? value : 0;
}

static cc_status read_whole(const cc_xml_element *element, const char *name, int most, int *value,
                            cc_error *err)
{
    uint64_t whole;

    if (cc_parse_whole(attribute(element, name), 0, (uint64_t)most, &whole, err) != CC_OK)
        return cc_fail(err, CC_ERR_INPUT, "<%s> needs a %s from 0 to %d, not '%.40s'", element->name, name,
                       most, attribute(element, name));
    *value = (int)whole;
    return CC_OK;
}

/* The share of the bits that is data: PCIe 1 and 2 have 8b/10b, 3 to 5 have 128b/130b, and 6 has flits. */
static double pci_coding(double gigatransfers)
{
    if (gigatransfers <= 5)
        return 0.8;
    return gigatransfers <= 32 ? 128.0 / 130 : 242.0 / 256;
}

static double pci_bandwidth(const cc_xml_element *element)
{
    const double gigatransfers = positive(element, "link_speed");

    return gigatransfers * positive(element, "link_width") * pci_coding(gigatransfers) / 8;
}

/* PCI has a class for displays, one for accelerators, and one for network controllers. */
static part_kind kind_of_class(const char *class)
{
    if (strncasecmp(class, "0x03", 4) == 0 || strncasecmp(class, "0x12", 4) == 0)
        return GPU;
    return strncasecmp(class, "0x02", 4) == 0 ? NIC : BRIDGE;
}

static int add_part(reader *r, const cc_xml_element *element, part_kind kind, const char *address)
{
    r->parts = cc_reserve(r->parts, &r->capacity, (size_t)r->count + 1, sizeof *r->parts);
    r->parts[r->count] =
        (part){kind, cc_copy_string(address), r->open[element->depth], -1, .line = element->line};
    return r->count++;
}

static int add_pci(reader *r, const cc_xml_element *element)
{
    const int added =
        add_part(r, element, kind_of_class(attribute(element, "class")), attribute(element, "busid"));

    r->parts[added].bandwidth = pci_bandwidth(element);
    r->parts[added].on_bus = true;
    return added;
}

static cc_status check_host(reader *r, const cc_xml_element *cpu, cc_error *err)
{
    const char *host = attribute(cpu, "host_hash");

    if (*host && r->host && strcasecmp(host, r->host) != 0)
        return cc_fail(
            err, CC_ERR_INPUT,
            "this <cpu> has another host_hash, and the file does not say how its hosts are joined; keep "
            "one host's <cpu> elements, and copy that host with --hosts");
    if (*host && !r->host)
        r->host = cc_copy_string(host);
    return CC_OK;
}

/* `bw` is that of one link, in MB/s. */
static cc_status add_cpu_link(reader *r, const cc_xml_element *element, cc_error *err)
{
    const int link = add_part(r, element, CPU_LINK, "");
    int each = 0;
    cc_status status = read_whole(element, "count", CC_MOST_DEVICES, &r->parts[link].count, err);

    if (status == CC_OK)
        status = read_whole(element, "bw", 10000000, &each, err);
    r->parts[link].bandwidth = each / 1000.0 * r->parts[link].count;
    return status;
}

static void add_net(part *nic, const cc_xml_element *element)
{
    const bool is_used = strcmp(attribute(element, "net"), "0") != 0;

    nic->net_bandwidth += is_used ? positive(element, "speed") / 8000 : 0; /* from Mb/s */
    nic->has_net |= is_used;
    nic->has_other |= !is_used;
}

static cc_status refuse_unless_harmless(const cc_xml_element *element, cc_error *err)
{
    static const char *const of_links[] = {"bw",         "bandwidth", "speed", "link_speed",
                                           "link_width", "count",     "target"};

    for (size_t i = 0; i < CC_COUNT_OF(of_links); i++)
        if (*attribute(element, of_links[i]))
            return cc_fail(
                err, CC_ERR_INPUT,
                "<%.40s> has a %s, so it may bear on bandwidth, but collcheck does not know it in this place",
                element->name, of_links[i]);
    return CC_OK;
}

static cc_status visit(void *context, const cc_xml_element *element, cc_error *err)
{
    reader *r = context;
    const char *name = element->name;
    int owner = r->open[element->depth];
    cc_status status = CC_OK;

    if (!element->depth && strcasecmp(name, "system") != 0)
        return cc_fail(err, CC_ERR_INPUT, "not an NCCL topology: the root is <%.40s>, not <system>", name);
    if (r->count == CC_MOST_DEVICES - 1)
        return cc_fail(err, CC_ERR_INPUT, "a topology has at most %d nodes", CC_MOST_DEVICES);
    if (strcasecmp(name, "cpu") == 0) {
        owner = add_part(r, element, CPU, "");
        status = check_host(r, element, err);
    } else if (owner >= 0 && strcasecmp(name, "pci") == 0) {
        owner = add_pci(r, element);
    } else if (owner >= 0 && strcasecmp(name, "gpu") == 0 && r->parts[owner].on_bus) {
        r->parts[owner].kind = GPU;
        if (*attribute(element, "rank") && strcmp(attribute(element, "rank"), "-1") != 0)
            status = read_whole(element, "rank", INT_MAX, &r->parts[owner].rank, err);
    } else if (owner >= 0 && strcasecmp(name, "nic") == 0) {
        owner = r->parts[owner].on_bus ? owner : add_part(r, element, NIC, "");
        r->parts[owner].kind = NIC;
    } else if (owner >= 0 && strcasecmp(name, "net") == 0) {
        add_net(&r->parts[owner], element);
    } else if (owner >= 0 && r->parts[owner].kind == GPU && strcasecmp(name, "c2c") == 0) {
        status = add_cpu_link(r, element, err);
    } else if (owner >= 0 && r->parts[owner].on_bus && strcasecmp(name, "pcilink") == 0) {
        add_part(r, element, BRIDGE_LINK, attribute(element, "target"));
    } else if (owner >= 0 && r->parts[owner].kind == GPU &&
               (strcasecmp(name, "nvlink") == 0 || strcasecmp(name, "xgmi") == 0)) {
        const int link = add_part(r, element, FAST_LINK, attribute(element, "target"));

        status = read_whole(element, "count", CC_MOST_DEVICES, &r->parts[link].count, err);
        r->parts[link].to_switch = strcasecmp(attribute(element, "tclass"), SWITCH_CLASS) == 0;
    } else {
        status = refuse_unless_harmless(element, err);
    }
    r->open[element->depth + 1] = owner;
    return status;
}

static void ask(reader *r, const part *where, const char *option, const char *why)
{
    if (!strstr(cc_text_string(&r->missing), option))
        cc_text_add(&r->missing, "\n  %s:%u: %s; give %s", r->path, where->line, why, option);
}

static double fact(reader *r, double given, const part *where, const char *option, const char *why)
{
    if (given < 0)
        ask(r, where, option, why);
    return given;
}

static void join(const reader *r, int a, int b, double bandwidth)
{
    if (bandwidth > 0)
        cc_add_duplex(r->t, a, b, bandwidth);
}

static void add_device(const reader *r, part *p, int *numbers)
{
    static const char *const stems[] = {[CPU] = "cpu", [BRIDGE] = "pci", [GPU] = "g", [NIC] = "nic"};
    char *name = cc_format("%s%d", stems[p->kind], numbers[p->kind]++);

    p->device = cc_add_device(r->t, name, p->kind == GPU ? CC_RANK_DEVICE : (cc_device){0});
    r->t->devices[p->device].line = p->line;
    free(name);
}

/* Or -1. The ranks are those of a whole job, so one host's may be large and far apart. */
static int lowest_rank_above(const reader *r, int rank)
{
    int lowest = -1;

    for (const part *p = r->parts; p < r->parts + r->count; p++)
        if (p->rank > rank && (lowest < 0 || p->rank < lowest))
            lowest = p->rank;
    return lowest;
}

/* GPUs come first: by their ranks, and otherwise in the file's order. Returns how many there are. */
static int add_devices(const reader *r)
{
    part *const end = r->parts + r->count;
    int numbers[FAST_LINK] = {0};

    for (int rank = lowest_rank_above(r, -1); rank >= 0; rank = lowest_rank_above(r, rank))
        for (part *p = r->parts; p < end; p++)
            if (p->kind == GPU && p->rank == rank)
                add_device(r, p, numbers);
    for (part *p = r->parts; p < end; p++)
        if (p->kind == GPU && p->rank < 0)
            add_device(r, p, numbers);
    for (part *p = r->parts; p < end; p++)
        if (p->kind != GPU && p->kind < FAST_LINK)
            add_device(r, p, numbers);
    return numbers[GPU];
}

static cc_status read_listed_peers(reader *r, int gpus, cc_error *err)
{
    char *list = cc_copy_string(r->facts->nvlink_peers), *rest = list;
    bool right = true;

    r->listed_peers = cc_alloc((size_t)gpus, sizeof *r->listed_peers);
    for (int gpu = 0; right && gpu < gpus; gpu++) {
        const char *word = strsep(&rest, ",");
        uint64_t peer = 0;

        right = word &&
                cc_parse_whole(word + strspn(word, " "), 0, (uint64_t)gpus - 1, &peer, err) == CC_OK &&
                (int)peer != gpu;
        r->listed_peers[gpu] = (int)peer;
    }
    right &= !rest;
    free(list);
    return right ? CC_OK
                 : cc_fail(err, CC_ERR_INPUT,
                           "--nvlink-peers must give, for each of the %d GPUs of %s, the number of another; "
                           "not '%.80s'",
                           gpus, r->path, r->facts->nvlink_peers);
}

static int the_switch(const reader *r)
{
    const int known = cc_device_named(r->t, "nvswitch");

    return known >= 0 ? known : cc_add_device(r->t, "nvswitch", (cc_device){0});
}

/* The device that a link leads to, if that is another than its own; or -1. */
static int target_of(const reader *r, const part *link)
{
    int found = -1;

    for (const part *p = r->parts; p < r->parts + r->count; p++)
        if (p->kind < FAST_LINK && p != &r->parts[link->parent] && *p->address &&
            strcasecmp(p->address, link->address) == 0)
            found = p->device;
    return found;
}

static int cpu_above(const reader *r, const part *p)
{
    while (p->kind != CPU)
        p = &r->parts[p->parent];
    return p->device;
}

static void add_fast_link(reader *r, const part *link)
{
    const int gpu = r->parts[link->parent].device;
    const double bandwidth = link->count * fact(r, r->facts->nvlink, link, "--nvlink-bandwidth",
                                                "the speed of one NVLink or XGMI link is not in the file");
    int peer = target_of(r, link);

    if (link->to_switch) {
        join(r, gpu, the_switch(r), bandwidth);
        return;
    }
    if (peer < 0 && r->listed_peers && r->parts[link->parent].kind == GPU)
        peer = r->listed_peers[gpu];
    if (peer < 0 && r->facts->nvlink != 0)
        ask(r, link, "--nvlink-peers",
            "the link's target is the GPU itself or no device here, so name each GPU's peer, as in 1,0,3,2");
    else if (bandwidth > 0) /* each end lists the link */
        cc_add_edge(r->t, gpu, peer, bandwidth);
}

static void connect_parts(reader *r, int gpus)
{
    bool has_fast_links = false;

    for (const part *p = r->parts; p < r->parts + r->count; p++) {
        has_fast_links |= p->kind == FAST_LINK;
        if (p->kind == FAST_LINK)
            add_fast_link(r, p);
        else if (p->kind == CPU_LINK)
            join(r, r->parts[p->parent].device, cpu_above(r, p), p->bandwidth);
        else if (p->kind == BRIDGE_LINK && target_of(r, p) >= 0) /* each end lists it */
            cc_add_edge(r->t, r->parts[p->parent].device, target_of(r, p), BRIDGE_LINK_BANDWIDTH);
        else if (p->kind != CPU && p->kind < FAST_LINK && (p->kind != NIC || r->facts->hosts > 1))
            join(r, p->device, r->parts[p->parent].device,
                 p->bandwidth > 0
                     ? p->bandwidth
                     : fact(r, r->facts->pci, p, "--pci-bandwidth", "a PCI link has no speed or width"));
        for (const part *other = r->parts; p->kind == CPU && other < p; other++)
            if (other->kind == CPU)
                join(r, p->device, other->device,
                     fact(r, r->facts->cpu, p, "--cpu-bandwidth",
                          "the speed between two CPUs is not in the file"));
    }
    for (const part *p = r->parts; !has_fast_links && gpus > 1 && p < r->parts + r->count; p++)
        if (p->kind == GPU &&
            fact(r, r->facts->nvswitch, p, "--nvswitch-bandwidth",
                 "it lists no NVLink, as vendors' files often do not; 0 means that there is none") > 0)
            join(r, p->device, the_switch(r), r->facts->nvswitch);
}

/* `bandwidths` is by device. A NIC that carries no collectives is left out. */
static void find_nic_bandwidths(reader *r, double *bandwidths)
{
    for (const part *p = r->parts; p < r->parts + r->count; p++)
        if (p->kind == NIC && (p->has_net || !p->has_other))
            bandwidths[p->device] = r->facts->nic < 0 && p->net_bandwidth > 0
                                        ? p->net_bandwidth
                                        : fact(r, r->facts->nic, p, "--nic-bandwidth", "a NIC has no speed");
}

/* Refuses an option that does not apply to the file, and then asks for those that it needs. */
static cc_status check_facts(const reader *r, cc_error *err)
{
    for (const part *p = r->parts; r->facts->nvswitch >= 0 && p < r->parts + r->count; p++)
        if (p->kind == FAST_LINK)
            return cc_fail(err, CC_ERR_INPUT,
                           "%s:%u: the file lists its links, so --nvswitch-bandwidth does not apply", r->path,
                           p->line);
    if (r->missing.length)
        return cc_fail(err, CC_ERR_INPUT, "the topology lacks facts that are needed, in GB/s each way:%s",
                       r->missing.bytes);
    return CC_OK;
}

cc_status cc_read_nccl_topology(const char *path, const cc_topology_facts *facts, cc_topology *t,
                                cc_error *err)
{
    reader r = {.path = path, .facts = facts, .t = t, .open = {-1}};
    cc_status status = cc_xml_read(path, visit, &r, err);
    const int gpus = status == CC_OK ? add_devices(&r) : 0;

    if (status == CC_OK && !gpus)
        status = cc_fail(err, CC_ERR_INPUT, "%s has no GPU: no <pci> of that class is inside a <cpu>", path);
    if (status == CC_OK && facts->nvlink_peers)
        status = read_listed_peers(&r, gpus, err);
    if (status == CC_OK)
        connect_parts(&r, gpus);

    double *nics = cc_alloc((size_t)t->device_count, sizeof *nics);
    if (status == CC_OK && facts->hosts > 1)
        find_nic_bandwidths(&r, nics);
    if (status == CC_OK)
        status = check_facts(&r, err);
    if (status == CC_OK)
        status = cc_join_hosts(t, facts->hosts, nics, err);
    for (int i = 0; i < r.count; i++)
        free(r.parts[i].address);
    cc_text_free(&r.missing);
    free(r.listed_peers);
    free(r.host);
    free(r.parts);
    free(nics);
    return status;
}
