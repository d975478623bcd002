/* harness/watch/protocol.h - what a watched process tells the monitor, framed as in connection.h.
 *
 * A process never waits for a peer or for a verdict. It describes each kind of call once, and then names it
 * by a slot. A comm slot is a process's place in a channel: a communicator, the starts of one persistent
 * request, or NCCL's messages from one rank to another. Other messages are posted on their communicator's.
 *
 * Truth values in events are bytes: a program can overwrite its journal, and only 0 and 1 are valid in a
 * bool.
 */
#ifndef CC_HARNESS_WATCH_PROTOCOL_H
#define CC_HARNESS_WATCH_PROTOCOL_H

#include "oracles/checksum/plan.h"
#include "oracles/judge/finding.h"
#include "oracles/matching/calls.h"
#include "support/error.h"

#include <stdio.h>

/* Holds the monitor's address. Open MPI passes on only names that start so. */
#define CC_WATCH_VARIABLE "OMPI_COLLCHECK_WATCH"

#define CC_SHIM_FILE "libcollcheck-watch.so"

/* Starts the name of a mapping by which a process that cannot reach the monitor says why. */
#define CC_UNWATCHED_MARK "collcheck-unwatched: "

enum {
    CC_LONGEST_MARK = 240,
    CC_SLOTS = 256,
    CC_NAME_BYTES = 40,
    CC_CHANNEL_NAME_BYTES = 120,
    CC_MOST_WAITS = 8,
    CC_MOST_AWAITED = 8
};

typedef enum {
    CC_EVENT_HELLO, /* cc_event_hello, then its Python if it has one. Again if it starts anew after its end */
    CC_EVENT_SITE,  /* cc_event_site, then the file's path */
    CC_EVENT_JOIN,  /* cc_event_join */
    CC_EVENT_LEAVE, /* cc_event_leave */
    CC_EVENT_DEFINE,      /* a uint32_t slot, cc_event_definition, then cc_definition_tail_bytes */
    CC_EVENT_CALL,        /* cc_event_call, and on a stream perhaps cc_event_after */
    CC_EVENT_FAULT,       /* cc_event_fault, then a sentence */
    CC_EVENT_STATUS,      /* cc_event_status, with only the waits that it has */
    CC_EVENT_CONTENTS,    /* cc_event_contents */
    CC_EVENT_CAPTURE,     /* cc_event_capture, then elements */
    CC_EVENT_UNCHECKED,   /* a phrase: something that goes unchecked */
    CC_EVENT_END,         /* cc_event_leave, for every comm slot */
    CC_EVENT_EXIT,        /* a uint8_t: whether it has failed. Its exit handlers may still make calls */
    CC_EVENT_SPAWNED,     /* an int: how many processes it has spawned; or -1 from one of those */
    CC_EVENT_UNWATCHED,   /* cc_event_unwatched, in place of a hello, or as its last event */
    CC_EVENT_UNMATCHED,   /* nothing: a collective has moved data on a communicator that is not watched */
    CC_EVENT_RECOVERS,    /* nothing: it has set an error handler, so it may outlive a failed rank */
    CC_EVENT_PROFILED,    /* cc_event_profiled */
    CC_EVENT_TOPOLOGY,    /* cc_event_topology, then an int for each destination, and for each source */
    CC_EVENT_PYTHON_SITE, /* cc_event_python_site, then its text */
    CC_EVENT_POST,        /* cc_event_post */
    CC_EVENT_RECEIPT,     /* cc_event_receipt */
    CC_EVENT_UNPAIRED,    /* a cc_call_place: the messages of its channel can no longer be paired */
    CC_EVENT_AWAITED,     /* a cc_call_place: a wait for that call has returned */
    CC_EVENT_THREADS,     /* nothing: a second thread is about to make a call */
    CC_EVENT_RETURNED,    /* cc_event_returned */
    CC_EVENT_VARIABLE,    /* NAME=VALUE: a setting of its library, on which a known defect may depend */
    CC_EVENT_POLLED,      /* nothing: a test, a probe or a choice among requests has succeeded */
    CC_EVENT_LEAK,        /* cc_event_leak */
    CC_EVENT_SUMMARY,     /* cc_event_summary; then for each block a cc_event_block, and its summary */
} cc_event_type;

/* Each side sends this first, unframed. The version goes up whenever anything in this file changes. */
typedef struct {
    char magic[4];
    uint32_t version;
} cc_watch_preamble;

#define CC_WATCH_PREAMBLE ((cc_watch_preamble){{'C', 'C', 'W', 'P'}, 3})

/* All that the monitor sends after that. */
typedef struct {
    bool digests, verifies;
    uint64_t capture_call; /* from 1; or 0 */
    char capture_channel[CC_CHANNEL_NAME_BYTES];
    char journal[256]; /* where to keep unsent events, if this path is on the process's host */
} cc_watch_settings;

/* Events that are not yet sent. The monitor reads what a killed process has left here. */
typedef struct {
    _Atomic uint64_t sent, used;
    char bytes[1 << 18];
} cc_journal;

typedef struct {
    cc_matching_rules rules;
    uint64_t job;   /* the same for the ranks of one MPI_COMM_WORLD, or of one default process group */
    int rank, size; /* in it. For NCCL, the rank that the launcher gives or -1, and 0 */
    int pid, parent;
    uint64_t elastic_run; /* the same through the restarts of an elastic job; else 0 */
    int restarts;
    char host[64], library[32], version[32];
    char family[16]; /* of an MPI */
} cc_event_hello;

/* From a process that uses MPI or NCCL, and cannot be watched. */
typedef struct {
    int pid;
    char host[64], program[64], why[512];
    uint64_t library; /* 0; or where a copy of NCCL starts, which the profiler plugin may yet watch */
} cc_event_unwatched;

/* A copy of NCCL has loaded the profiler plugin. */
typedef struct {
    uint64_t library; /* where its file starts */
    int parent;       /* of the process */
} cc_event_profiled;

typedef struct {
    uint64_t address, offset; /* in the process, and in the file */
} cc_event_site;

/* A line of the user's Python, and how the program came to it. */
typedef struct {
    uint64_t address;            /* stands for it in later events */
    uint64_t caller;             /* that of the user's frame before it; or 0 */
    uint8_t is_installed;        /* it is in an installed package, so its callers say more */
    char through[CC_NAME_BYTES]; /* the object collective that it called, which makes calls of its own; or ""
                                  */
} cc_event_python_site;

typedef struct {
    uint32_t comm_slot;
    uint64_t channel;
    int rank, size, split; /* as for cc_match_inter_calls; `split` is 0 unless there are two groups */
    char name[CC_CHANNEL_NAME_BYTES];
    char backend[32]; /* PyTorch's name for it; or "" */
    uint8_t profiled; /* only the profiler plugin sees it, so ops, errors and interruptions are unknown */
} cc_event_join;

/* Comes before a comm slot's first neighbourhood collective. The ranks are as in cc_adjacency. */
typedef struct {
    uint32_t comm_slot;
    int degrees[2]; /* out, and in */
    uint8_t on_grid;
} cc_event_topology;

/* What a profiled communicator is left by, where the program has no symbols to tell. */
#define CC_UNKNOWN_END "ncclCommDestroy or ncclCommAbort"

typedef struct {
    uint32_t comm_slot;
    uint8_t abandoned; /* after an error, so the others may lack calls too */
    uint64_t site;
    char by[CC_NAME_BYTES];
} cc_event_leave;

typedef struct {
    uint64_t site;
    char name[CC_NAME_BYTES], other[CC_NAME_BYTES]; /* the function; and as in cc_description, or "" */
    cc_call_head head;
    uint8_t invalid, has_contents; /* the second: it should get a digest */
    uint8_t has_details;
    int blocks[2]; /* of the send side, and of the receive side */
} cc_event_definition;

/* A cc_payload for each block follows it, and then a cc_call_details if it has details. */
static inline size_t cc_definition_tail_bytes(const cc_event_definition *is)
{
    return ((size_t)is->blocks[0] + (size_t)is->blocks[1]) * sizeof(cc_payload) +
           (is->has_details ? sizeof(cc_call_details) : 0);
}

/* The `other` of each call on a persistent request's channel. */
#define CC_START_OF_REQUEST "start"

typedef struct {
    uint32_t comm_slot, slot;
} cc_event_call;

/* The call before this one on its stream. */
typedef struct {
    uint64_t channel, number;
} cc_event_after;

enum { CC_ANY = -1 }; /* a receive's peer or tag */

/* A send or a receive begins. Its definition has one block, or none if it cannot be compared. */
typedef struct {
    uint32_t comm_slot, channel, slot; /* the first two are as in cc_call_place */
    int peer, tag;
    uint8_t sends;
    uint8_t is_open;        /* a receipt will follow. Only that tells which message a receive gets, if any */
    uint8_t is_awaited;     /* it has none, and the call waits for it */
    uint8_t is_synchronous; /* a send that cannot complete before its receive begins */
} cc_event_post;

typedef struct {
    uint64_t number;    /* of the post */
    int source, tag;    /* of a receive; the source is CC_ANY if it has got nothing */
    uint8_t is_awaited; /* the program has waited for it, and could not have gone on without it */
    uint8_t is_refused; /* the library has told the program that the message is too long */
} cc_event_receipt;

/* In the place of a comm slot. A process numbers all its posts from 1. */
#define CC_POSTS UINT32_MAX

/* Calls are numbered from 1 on each channel. */
typedef struct {
    uint32_t comm_slot;
    union {
        uint32_t channel; /* its low bits: a request can outlast its communicator, whose comm slot then goes
                             to another */
        uint32_t more_posts; /* the place also stands for so many that follow */
    };
    uint64_t number;
} cc_call_place;

/* What a process can find wrong with its own calls. */
#define CC_KINDS_OF_FAULT                                                      \
    (CC_MEMBER(CC_KIND_INVALID_ARGUMENT) | CC_MEMBER(CC_KIND_BUFFER_CHANGED) | \
     CC_MEMBER(CC_KIND_LOST_REQUEST))

typedef struct {
    cc_kind kind;        /* one of CC_KINDS_OF_FAULT */
    cc_call_place place; /* number 0 if it is on no channel */
    uint64_t site;
    char name[CC_NAME_BYTES], field[16];
    char channel[CC_CHANNEL_NAME_BYTES];
    int rank, size;
    uint64_t other_site;    /* 0; or that of another call, with which the sentence ends */
    uint8_t needs_one_host; /* across hosts, a network card may have done it */
    uint8_t is_provisional; /* the call is about to be made. It is no finding if it returns an error */
} cc_event_fault;

/* From a call with a provisional fault. */
typedef struct {
    uint64_t site;
    uint8_t is_error;
} cc_event_returned;

/* Handles that were made at one place, and never freed. */
typedef struct {
    uint64_t site, count;
    char noun[16];
} cc_event_leak;

typedef enum {
    CC_AWAITS_ALL,
    CC_AWAITS_MORE, /* all, and others that are not listed */
    CC_AWAITS_ANY,
    CC_AWAITS_UNKNOWN,
} cc_awaits;

typedef struct {
    cc_awaits awaits;
    int count;
    cc_call_place awaited[CC_MOST_AWAITED];
} cc_wait_need;

typedef struct {
    uint64_t site;
    char name[CC_NAME_BYTES];
    cc_wait_need need;
} cc_wait;

typedef struct {
    uint64_t progress;   /* grows with each call that begins or ends */
    uint8_t all_waiting; /* no other thread could make a call */
    cc_wait last;        /* the latest call that has returned */
    int wait_count;
    cc_wait waits[CC_MOST_WAITS];
} cc_event_status;

typedef struct {
    char channel[CC_CHANNEL_NAME_BYTES], name[CC_NAME_BYTES];
    uint64_t number, site;
    int rank, size;
    uint32_t channel_id; /* names can repeat; this differs from run to run */
    uint64_t arguments;  /* a digest of all else that the output depends on */
    uint64_t digests[2]; /* of the input, and of the output */
    double times[2];
} cc_event_contents;

typedef struct {
    int rank;
    uint8_t output;
    int64_t element;      /* as in cc_signature */
    uint64_t bytes, done; /* in all, and before this message */
} cc_event_capture;

enum { CC_NO_ROW = -1 };

enum { CC_FLUSHES = 1, CC_ROUNDS_OTHERWISE = 2 };

/* A call that is complete. Its inputs' blocks come first, and each side's are in order. Empty ones are left
 * out. */
typedef struct {
    uint64_t channel, number;
    uint32_t slot;
    int rank;
    int type, op;        /* rows; or CC_NO_ROW, as in cc_summarised_call */
    uint8_t is_unjudged; /* it cannot be summarised, and has no blocks */
    uint8_t is_unusual;  /* as in cc_summariser */
    uint8_t is_derived;  /* a datatype is not predefined */
    uint8_t modes;       /* of its floating point: CC_FLUSHES and CC_ROUNDS_OTHERWISE */
} cc_event_summary;

typedef struct {
    uint64_t bytes;
    int32_t block, is_output;
} cc_event_block;

/* `size` is that of the channel. */
static inline cc_summarised_call cc_summarised_call_of(const cc_event_summary *is, cc_collective collective,
                                                       int size)
{
    const cc_collective_contract *contract = cc_contract_of(collective);

    return (cc_summarised_call){.type = is->type == CC_NO_ROW ? NULL : cc_type_at((size_t)is->type),
                                .op = is->op == CC_NO_ROW ? NULL : cc_op_at((size_t)is->op),
                                .reduces = cc_reduces(collective),
                                .is_shared = collective == CC_ALLREDUCE,
                                .ranks = size,
                                .blocks = contract->sends.per_peer || contract->receives.per_peer ? size : 1,
                                .seed = cc_mix(is->channel, is->number)};
}

/* For a process. Exchanges preambles and reads the settings; sets `*fd` only on success. CC_ERR_UNSUPPORTED
 * if the monitor has another version, which it then reports. */
cc_status cc_watch_connect(const char *address, int *fd, cc_watch_settings *settings);

/* For this process. */
cc_event_unwatched cc_unwatched_event(const char *why);

#endif
