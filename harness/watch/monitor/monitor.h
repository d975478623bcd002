/* harness/watch/monitor/monitor.h - what the supervisor knows of a watched job. Local.
 *
 * Processes run ahead of it. A call is judged once every member has made it, or the rest are long overdue. */
#ifndef CC_HARNESS_WATCH_MONITOR_MONITOR_H
#define CC_HARNESS_WATCH_MONITOR_MONITOR_H

#include "harness/runtime/connection.h"
#include "harness/watch/monitor/config.h"
#include "oracles/checksum/verdicts.h"
#include "reports/record/watched.h"
#include "support/map.h"

enum {
    CC_CHANNEL_BUCKETS = 4096,
    CC_QUEUE_BUCKETS = 16384,
    CC_POST_BUCKETS = 65536,
    CC_REMEMBERED_MATCHES = 4096
};
enum { CC_SILENCE_SECONDS = 1 }; /* a process that runs sends several statuses in this time */

typedef struct {
    size_t holders;
    uint64_t serial;
    uint32_t site_number; /* as in cc_call_sites; or 0 */
    cc_event_definition is;
    cc_payload payloads[];
} cc_call_definition;

/* They follow the payloads. NULL if it has none. */
static inline const cc_call_details *cc_details_of(const cc_call_definition *definition)
{
    const cc_event_definition *is = &definition->is;

    return is->has_details ? (const cc_call_details *)(definition->payloads + is->blocks[0] + is->blocks[1])
                           : NULL;
}

typedef struct {
    cc_call_definition *definition;
    uint64_t order; /* among its process's calls */
    cc_event_after after;
} cc_logged_call;

typedef struct {
    char *path; /* NULL for a line of Python */
    uint64_t offset;
    char *text; /* NULL until a report needs it */

    /* Of a line of Python, as in cc_event_python_site. */
    uint64_t line;            /* a hash of it, without its callers */
    uint32_t caller;          /* or 0 */
    char *own_text, *through; /* the first is `text` without a caller */
    bool is_installed;
} cc_call_site;

/* All processes share these: a thousand ranks have the same few. */
typedef struct {
    cc_call_site *at;
    size_t count, capacity;
    cc_map numbers; /* from 1, by a hash of path and offset */
} cc_call_sites;

typedef struct cc_process cc_process;
typedef struct cc_channel cc_channel;
typedef struct cc_post cc_post;

typedef struct {
    cc_process *process; /* NULL until it has joined */
    cc_channel *channel;
    cc_logged_call *log; /* a ring, of the calls after the `dropped` first */
    uint64_t capacity, dropped, calls;
    uint64_t replayed; /* of those calls, the ones that the replay has begun */
    size_t incoming;   /* sends to it that have not been paired */
    bool left, blamed; /* the second is for a profiled channel, as in cc_call_log_report_leavers */
    cc_event_leave leaving;
    cc_adjacency neighbours;
    int *neighbour_ranks; /* what those point into; NULL before its first neighbourhood collective */
} cc_member;

struct cc_channel {
    cc_channel *next;
    uint64_t key;
    cc_matching_rules rules;
    int world, size, split;
    char name[CC_CHANNEL_NAME_BYTES], backend[sizeof((cc_event_join *)0)->backend];
    size_t holders;                 /* posts, steps of the replay, and calls that are being verified */
    size_t unpaired;                /* posts */
    bool is_unpaired;               /* its messages can no longer be paired */
    uint64_t replayed;              /* calls that the replay has begun on all members */
    int replayed_ahead;             /* members on which it has begun more */
    struct cc_odd_calls *odd_calls; /* for swaps.c; or NULL */
    uint64_t matched;               /* calls that all have made, and that agree */
    uint64_t launched;              /* of those, the ones that no stream holds back */
    int ahead, gone;                /* members that have made more; that have left */
    bool abandoned;                 /* a member has left after an error, so the others may lack calls */
    bool stopped_matching; /* after a mismatch, a deadlock or a reused id, its calls no longer line up */
    bool profiled;         /* as in cc_event_join */
    bool kept;             /* for the history of a process that has ended */
    uint64_t seen_matched; /* at the time below */
    double seen_at;
    cc_member members[];
};

typedef enum { CC_HELD, CC_QUEUED, CC_SETTLED } cc_post_state;

/* A send or a receive. */
struct cc_post {
    cc_post *next, *previous; /* in its queue, or among its process's held ones */
    cc_post *next_in_bucket;
    cc_post *partner; /* NULL before it has one, and after that is gone */
    cc_member *member;
    cc_call_definition *definition;
    uint64_t number, order; /* among its process's posts; and as in cc_logged_call */
    int peer, tag;
    int holders; /* its list, its receipt to come, and steps of the replay */
    cc_post_state state;
    bool sends, is_open, is_synchronous, is_refused; /* as in its events */
    bool had_wildcard;
    bool is_replayed, is_released; /* the replay has begun it; and need not wait for it */
};

/* What a process has done, and the replay has not: a ring. */
typedef struct {
    struct cc_step *at;
    size_t first, count, capacity;
    bool has_polled; /* since its last blocking collective, so its new steps do not wait */
} cc_steps;

typedef struct {
    cc_post *first, *last;
} cc_posts;

struct cc_process {
    cc_connection connection;
    uint64_t received; /* bytes */
    char *journal;     /* its path */
    double came_at;    /* by CLOCK_BOOTTIME */
    int local_pid;     /* 0 unless the kernel vouches for it */
    bool speaks_protocol, greeted, ended, exits, fails;
    bool is_unwatched;    /* it has stopped being watched, and goes on unseen */
    bool has_failed_call; /* so its own failure may only follow from another's */
    cc_event_hello hello;
    char *interpreter;
    json_t *variables;    /* its library's settings; or NULL */
    cc_process *c10d;     /* of a process's MPI or NCCL calls: the same process's c10d calls; or NULL */
    int world;            /* from 1; or 0 for NCCL */
    cc_call_sites *sites; /* the monitor's */
    cc_map site_numbers;  /* in those, by address */
    cc_member **comm_slots;
    size_t comm_slot_capacity;
    cc_call_definition *slots[CC_SLOTS];
    uint64_t calls, calls_at_join; /* in all; and when it last joined a communicator */
    uint64_t last_site, posts;
    cc_posts held;      /* receives whose route is not known before some receipt */
    size_t held_behind; /* of those, the ones that have no wildcard themselves */
    cc_steps steps;
    bool is_threaded; /* its calls are in no one order */
    cc_event_leave end;
    cc_event_status status;
    double heard_at;
    bool stuck;
};

/* Can it make more calls? */
static inline bool cc_is_running(const cc_process *p)
{
    return p->connection.fd >= 0 && !p->ended;
}

typedef struct {
    uint64_t job;
    int size, joined;
    cc_matching_rules rules;
    uint64_t matched;
    char *failure;        /* of the rank that failed first; or NULL */
    bool failure_follows; /* that rank had a call fail, so another may yet take its place */
    bool is_superseded;   /* a later generation has taken its place */
    bool recovers;        /* its ranks may outlive one that has failed */
    bool *has;            /* by rank */
} cc_world;

typedef struct {
    const cc_process *process;
    cc_event_profiled is;
} cc_profiled_library;

typedef struct {
    uint64_t calls, with_known_defect;
    cc_summary_tally elements;
} cc_verified;

typedef struct {
    struct cc_leak *at;
    size_t count, capacity;
    cc_map places; /* from 1, by kind and site */
} cc_leaks;

typedef struct cc_recordings cc_recordings;

typedef struct {
    cc_process **processes; /* in the order of their arrival */
    size_t process_count, process_capacity;
    cc_world *worlds;
    size_t world_count, world_capacity;
    cc_channel *channels[CC_CHANNEL_BUCKETS];
    uint64_t definitions_made, matches[CC_REMEMBERED_MATCHES];
    struct cc_queue *queues[CC_QUEUE_BUCKETS];
    size_t queue_count;
    cc_post *posts[CC_POST_BUCKETS];                    /* by process and number */
    struct cc_unverified *unverified[CC_QUEUE_BUCKETS]; /* calls that lack some member's summary */
    size_t unverified_bytes;
    cc_verified verified;
    cc_leaks leaks;
    struct cc_provisional_fault *provisional_faults; /* whose calls have not returned yet */
    uint64_t matched, matched_beneath_torch, messages, channels_made;
    uint64_t digests_due;    /* calls with data, counted once for each rank */
    int64_t unseen_children; /* spawned, but not heard from */
    bool holds_calls;        /* some stream may hold a matched call back */
    double now, progress_at;
    cc_call_sites sites;
    cc_watch_findings findings;
    const cc_watch_config *config;
    bool must_end;
    bool has_finding_that_ends;       /* one that ends the job, unless --keep-going is given */
    bool torch_has_finding;           /* such a finding is about c10d's calls */
    cc_map reported;                  /* by what would make a later finding or note a repeat */
    uint64_t repeats, unlisted_notes; /* findings, and notes, that have been left out */
    cc_watch_findings known;          /* one for each known defect of the library that has shown */
    cc_map swaps;                     /* the pairs of lines that have been reported as swapped */
    cc_map workload_keys;             /* the calls that are in `workload` */
    bool workload_is_cut;
    json_t *workload;
    cc_unwatched_list unwatched;
    cc_event_unwatched *candidates; /* unwatched, unless their library turns out to be profiled */
    size_t candidate_count, candidate_capacity;
    cc_profiled_library *profiled;
    size_t profiled_count, profiled_capacity;
    json_t *unchecked, *doubts, *notes; /* sentences, for the summary */
    cc_recordings *recordings;
} cc_monitor;

/* monitor.c */

/* Borrows `config`. */
void cc_monitor_start(cc_monitor *m, const cc_watch_config *config);
void cc_monitor_free(cc_monitor *m);

/* Takes `journal`, which may be NULL. */
cc_process *cc_monitor_add(cc_monitor *m, int fd, char *journal);

/* events.c */

/* False until its preamble has been read. Closes the connection if that is not ours. */
bool cc_monitor_check_preamble(cc_monitor *m, cc_process *p);

/* Acts on the events that have been read from its connection. */
void cc_monitor_hear(cc_monitor *m, cc_process *p);

/* For when nothing more will come from it. */
void cc_monitor_hang_up(cc_monitor *m, cc_process *p);

/* worlds.c */

/* For a process that has just said hello. */
void cc_enter_world(cc_monitor *m, cc_process *p);

/* `how` continues a sentence whose subject is the rank. */
void cc_note_failure(cc_monitor *m, const cc_process *p, const char *how);

/* Is it of a generation that a restart has replaced? What that left unfinished costs no verdict. */
bool cc_is_superseded(const cc_monitor *m, const cc_process *p);
bool cc_channel_is_superseded(const cc_monitor *m, const cc_channel *channel);

/* A new array, which is empty unless a job has restarted. Adds sentences on that to the notes. */
json_t *cc_describe_generations(const cc_monitor *m, json_t *notes);

/* call_log.c */

#define CC_EACH_CHANNEL(m, channel)                                \
    for (size_t bucket = 0; bucket < CC_CHANNEL_BUCKETS; bucket++) \
        for (cc_channel * (channel) = (m)->channels[bucket]; channel; (channel) = (channel)->next)

void cc_call_log_join(cc_monitor *m, cc_process *p, const cc_event_join *join);
void cc_call_log_call(cc_monitor *m, cc_member *member, cc_call_definition *definition, cc_event_after after);
void cc_call_log_leave(cc_monitor *m, cc_member *member, const cc_event_leave *leaving);

/* Judges the calls that only some members have made, once they have stood for `patience` seconds. */
void cc_call_log_review(cc_monitor *m, double patience);

/* The profiler plugin sees no revoke and no aborting shrink. So on its channels, a member that has left
 * without a call is at fault only once the job stands still, with the others doing nothing to recover. This
 * is for that time. */
void cc_call_log_report_leavers(cc_monitor *m);
void cc_call_log_free(cc_monitor *m);

/* Of one that has joined. */
static inline int cc_member_rank(const cc_member *member)
{
    return (int)(member - member->channel->members);
}

/* NULL if there is none. */
cc_channel *cc_find_channel(cc_monitor *m, int world, uint64_t id);
cc_member *cc_member_at(const cc_process *p, uint32_t comm_slot);
cc_member *cc_member_for(const cc_process *p, cc_call_place place);
const cc_logged_call *cc_call_at(const cc_member *member, uint64_t number);

/* Forgets the members' calls up to this number. */
void cc_drop_calls(cc_channel *channel, uint64_t through);
void cc_definition_release(cc_call_definition *definition);

/* With no neighbours. */
cc_description cc_description_of(const cc_monitor *m, const cc_call_definition *definition);

/* messages.c */

void cc_messages_post(cc_monitor *m, cc_member *member, cc_call_definition *definition,
                      const cc_event_post *is);
void cc_messages_receipt(cc_monitor *m, cc_process *p, const cc_event_receipt *receipt);

/* Forgets the posts that are not yet paired, and takes no more. */
void cc_messages_give_up(cc_monitor *m, cc_channel *channel);

/* Reports the posts whose other end has left. */
void cc_messages_review(cc_monitor *m);

/* A library may abort in a receive that is too short, which then has no receipt. This is for the end. */
void cc_messages_judge_open(cc_monitor *m);
void cc_messages_free(cc_monitor *m);

/* NULL if it is over. */
cc_post *cc_find_post(const cc_monitor *m, const cc_process *p, uint64_t number);
void cc_post_release(cc_monitor *m, cc_post *post);

/* Has it been paired, or may something that is already posted be paired with it? */
bool cc_may_have_partner(const cc_monitor *m, const cc_post *post);

/* replay.c */

void cc_replay_post(cc_post *post);
void cc_replay_wait_for_post(cc_post *post);

/* What the process does next may depend on timing. */
void cc_replay_poll(cc_process *p);

/* For the member's latest call; and for a wait on any of them. */
void cc_replay_call(cc_member *member, cc_call_definition *definition);
void cc_replay_wait_for_call(cc_member *member, uint64_t number);

/* Goes on as far as it can. */
void cc_replay_advance(cc_monitor *m);

/* Adds a finding for each cycle that holds it up. At the end, it waits for nothing that is not known. */
void cc_replay_review(cc_monitor *m, bool is_end);
void cc_replay_free(cc_monitor *m);

/* verification.c */

/* `message` has the blocks. False if they are garbled. */
bool cc_verify(cc_monitor *m, cc_process *p, const cc_event_summary *summary, const cc_message *message);
void cc_verification_free(cc_monitor *m);

/* provisional_faults.c */

/* Takes `sentence`. */
void cc_add_provisional_fault(cc_monitor *m, const cc_process *p, const cc_event_fault *fault,
                              char *sentence);
void cc_settle_provisional_fault(cc_monitor *m, const cc_process *p, const cc_event_returned *returned);

/* Makes findings of those whose calls have not returned in time, or at the end of all. */
void cc_review_provisional_faults(cc_monitor *m, bool is_end);

/* leaks.c */

void cc_add_leak(cc_monitor *m, const cc_process *p, const cc_event_leak *is);

/* At the end. */
void cc_describe_leaks(cc_monitor *m, json_t *notes);
void cc_leaks_free(cc_leaks *leaks);

/* swaps.c */

/* For the channel's next call, which all have made and which matches. */
void cc_look_for_swap(cc_monitor *m, cc_channel *channel);

/* workload.c */

/* `calls` are those of all members, and match. */
void cc_add_to_workload(cc_monitor *m, const cc_channel *channel, const cc_description *calls);
cc_workload_call cc_workload_call_of(const cc_channel *channel, const cc_description *calls);

/* streams.c */

/* Counts the matched calls that no stream holds back as launched. Returns whether there were any. */
bool cc_streams_launch(cc_monitor *m, cc_channel *channel);

/* Does that for all channels, and adds a finding for each cycle among the rest. */
void cc_streams_review(cc_monitor *m);

/* stall.c */

/* For when no process has made progress for a while. If some can never go on, adds a finding and returns
 * no groups. Otherwise returns where all stand, which the caller frees. */
cc_rank_groups cc_analyse_stall(cc_monitor *m);

/* Does every process that is left wait in a call? */
bool cc_all_are_waiting(const cc_monitor *m);

/* unwatched.c */

void cc_add_unwatched(cc_monitor *m, const cc_event_unwatched *unwatched);
void cc_add_profiled_library(cc_monitor *m, const cc_process *p, const cc_event_profiled *profiled);

/* Takes what cc_observer_finish has returned, and settles who went unwatched. */
void cc_settle_unwatched(cc_monitor *m, json_t *observed);

/* From cc_living_processes, once the command has ended. */
void cc_add_leftovers(cc_monitor *m, const json_t *processes);

/* Adds a sentence for each kind of process that went unwatched. */
void cc_describe_unwatched(const cc_monitor *m, json_t *sentences);

/* findings.c */

/* Adds a sentence, unless there is one with the same `about` and site. Past a few, notes are only counted. */
void cc_add_note(cc_monitor *m, const char *about, uint32_t site_number, const char *format, ...)
    CC_PRINTF(4, 5);

/* Each adds a finding, unless that would repeat one. */
void cc_find_mismatch(cc_monitor *m, const cc_channel *channel, uint64_t number, const cc_mismatch *mismatch);
void cc_find_fault(cc_monitor *m, const cc_process *p, const cc_event_fault *fault, const char *sentence);
void cc_find_deadlock(cc_monitor *m, const cc_process *p, const char *sentence, cc_rank_list ranks,
                      cc_rank_groups groups); /* takes both */

void cc_find_message_mismatch(cc_monitor *m, const cc_post *send, const cc_post *receive, cc_field field);
void cc_find_unpaired(cc_monitor *m, const cc_post *post);
void cc_find_hidden_deadlock(cc_monitor *m, const cc_process *p, cc_rank_list ranks, cc_rank_groups groups);

/* Takes `finding`, which is of a result on that channel. */
void cc_find_wrong_result(cc_monitor *m, const cc_channel *channel, cc_watch_finding finding);

/* `sites` has each member's for the two calls. The second is the channel's next. `minority` is by rank. */
void cc_find_swap(cc_monitor *m, const cc_channel *channel, uint64_t first, const uint32_t *const sites[2],
                  const bool *minority);

/* Is there a finding that only a rank's own failure could still excuse? */
bool cc_some_rank_has_left_early(const cc_monitor *m);

/* At the end. Drops those that are excused. Where PyTorch's calls have a finding, those that it makes of MPI
 * or NCCL would only repeat it, and go too. */
void cc_settle_findings(cc_monitor *m);

/* wording.c */

/* Adds the rank to the group that does the same, or to a new one. Takes `what`. The history
 * ends before the call `order`. */
void cc_add_to_group(cc_rank_groups *groups, const cc_process *p, int rank, char *what, uint64_t site,
                     uint64_t order);

/* The same for a member that has joined, by its rank in the channel. */
void cc_add_member_to_group(cc_rank_groups *groups, const cc_member *member, char *what, uint32_t site_number,
                            uint64_t order);

/* The same for any member, with its call of that number or with why it has none. */
void cc_add_call_to_group(cc_rank_groups *groups, const cc_member *member, int rank, uint64_t number);

void cc_describe_definition(const cc_call_definition *definition, const cc_member *member, cc_text *text);
void cc_describe_logged(const cc_member *member, uint64_t number, cc_text *text);
void cc_describe_post(const cc_post *post, cc_text *text);

/* Is it NCCL's from one rank to another? */
bool cc_carries_messages(const cc_channel *channel);

/* The process's rank in its world, or as its launcher numbers it. */
int cc_process_rank(const cc_process *p);

/* sites.c */

void cc_site_add(cc_process *p, const cc_event_site *site, const char *path);
void cc_python_site_add(cc_process *p, const cc_event_python_site *site, const char *text);

/* The number in cc_call_sites of an address in the process; 0 if it is not known. */
uint32_t cc_site_number(const cc_process *p, uint64_t address);
/* The object collective that the user called there; or NULL. */
const char *cc_site_through(const cc_call_sites *sites, uint32_t number);

/* "step at solver.c:42", or "step+0x1c in /opt/solver". Empty if it is not known. The monitor owns it. */
const char *cc_site_text(const cc_process *p, uint64_t address);
const char *cc_numbered_site_text(const cc_call_sites *sites, uint32_t number);

/* Stores the user's lines of Python that led to that text, the nearest first. The monitor owns them. */
void cc_site_callers(const cc_call_sites *sites, uint32_t number, const char *callers[CC_CALLERS]);
void cc_call_sites_free(cc_call_sites *sites);

/* recordings.c */

cc_status cc_recordings_open(cc_recordings **recordings, const char *folder,
                             const cc_watch_settings *settings, cc_error *err);
void cc_record_contents(cc_recordings *r, const cc_process *p, const cc_event_contents *contents);
void cc_record_capture(cc_recordings *r, const cc_process *p, const cc_event_capture *capture,
                       const void *bytes, size_t length);

/* Adds what it has saved, or failed to, to the case, the notes and the doubts. Takes NULL. */
void cc_recordings_close(cc_recordings *r, cc_watch_case *seen, json_t *notes, json_t *doubts);

#endif
