/* oracles/matching/description.h - what one rank says about its call. */
#ifndef CC_ORACLES_MATCHING_DESCRIPTION_H
#define CC_ORACLES_MATCHING_DESCRIPTION_H

#include "oracles/model/collectives.h"
#include "oracles/model/peers.h"
#include "oracles/model/signature.h"

typedef enum { CC_MPI_RULES, CC_NCCL_RULES, CC_TORCH_RULES } cc_matching_rules;

/* One block: `count` items. */
typedef struct {
    uint64_t count;
    cc_signature item;
} cc_payload;

/* Has none, one that stands for every peer's, or one for each peer. */
typedef struct {
    const cc_payload *at;
    int count;
} cc_payloads;

enum { CC_NO_PEER = -1 };

/* A rank's place in its communicator's topology: the peer of each block, or CC_NO_PEER. */
typedef struct {
    cc_peers destinations, sources;
    bool on_grid; /* blocks 2d and 2d + 1 are the two directions of dimension d */
} cc_adjacency;

/* What only some calls have, as people read it. An empty text has no say. */
typedef struct {
    char shape[96];     /* of tensors: "[2, 3]" */
    char layout[64];    /* "contiguous", or the order of their dimensions in memory */
    char arguments[96]; /* of a new communicator: those that must be the same on all ranks */
} cc_call_details;

enum { CC_HIDDEN_OP = -1 }; /* the library does not tell it, so it has no say */

/* The part of a description that holds no pointer. */
typedef struct {
    bool present; /* false: the rank has come to its end, and the rest means nothing */
    uint64_t communicator, generation;
    uint64_t sequence; /* the call's place among those on the communicator; if persistent, its creation's */
    uint64_t tag;      /* the logical step that its data belongs to */
    cc_collective collective;
    cc_form form;
    int root;
    int op; /* a row of cc_ops, or CC_HIDDEN_OP; for a user op, any number that tells it from others */
    bool user_op;
    bool in_place;
} cc_call_head;

/* What a call ignores may hold anything. A reduction's count and type are on the send side, and a
 * broadcast's are on the side that the rank uses. */
typedef struct {
    cc_call_head head;
    cc_payloads send, receive;
    const char *other;       /* names a call that cc_collectives lacks, such as "comm_split"; else NULL */
    bool unknown;            /* nothing is known of this rank's call yet, so it has no say */
    cc_adjacency neighbours; /* read only in a neighbourhood collective */
    const cc_call_details *details; /* or NULL */
    const char *shown_as;           /* the function of a language binding that made the call; or NULL */
} cc_description;

/* Roots that only an intercommunicator has. */
enum { CC_IS_ROOT = -1, CC_BESIDE_ROOT = -2 };

#endif
