/* harness/watch/observer/parts.h - the parts of the observer. Local. */
#ifndef CC_HARNESS_WATCH_OBSERVER_PARTS_H
#define CC_HARNESS_WATCH_OBSERVER_PARTS_H

#include "support/map.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* libraries.c */

/* An MPI or NCCL library within a file. Addresses count from the start of the file's first mapping. */
typedef struct {
    const char *name;
    bool exported, has_profiler; /* the second: it may load a plugin that watches it */
    uint64_t state, state_bytes; /* variables that start as zero, */
    uint64_t idle_bytes;         /* and how many of their bytes may be set before the library is started */
    uint64_t last_byte;          /* of the file's data, which the loader maps last */
} cc_library;

enum { CC_LIBRARY_KINDS = 2 };

/* Returns how many there are in the ELF file. */
size_t cc_find_libraries(int fd, bool is_program, cc_library found[CC_LIBRARY_KINDS]);

/* descendants.c */

enum { CC_MOST_SUSPECTS = 4 };

typedef struct {
    pid_t pid;
    int folder;      /* in /proc; unlike the id, it cannot come to mean another process */
    int sizes;       /* its statm, which is read at every look */
    uint64_t layout; /* at the last look */
    bool terminated, reported;
    bool has_bare_torch; /* PyTorch without the shim */
    json_t *launch;      /* its entry among the candidates, if it has started daemons on other hosts */

    /* Libraries that it would use unwatched, at their addresses in the process. */
    struct cc_suspect {
        cc_library library;
        bool is_static, is_loaded;
        uint64_t start; /* of its file */
    } suspects[CC_MOST_SUSPECTS];
    size_t suspect_count;
} cc_descendant;

/* Starts as {.root = PID}. */
typedef struct {
    pid_t root;
    cc_descendant *at;
    size_t count, capacity;
    cc_map known;         /* every process that has been classified */
    long newest;          /* the id that the kernel gave out last */
    unsigned quiet_looks; /* since that changed */
} cc_descendants;

/* Adds the new ones, and drops those that are gone. */
void cc_descendants_update(cc_descendants *all);

void cc_descendants_free(cc_descendants *all);

/* A new object with its `pid` and `program`. */
json_t *cc_identify_descendant(const cc_descendant *process);

/* NULL if it is none. */
cc_descendant *cc_find_descendant(const cc_descendants *all, pid_t pid);

/* A number that changes with its mappings, but not with its heap. 0 once it has ended. */
uint64_t cc_layout_of(const cc_descendant *process);

/* Reads the start of a file of the process's, and ends it with a zero. Returns its length. */
size_t cc_read_about(const cc_descendant *process, const char *name, char *text, size_t capacity);

/* Each is 0 if it is gone. The time is by CLOCK_BOOTTIME, and never too early. */
pid_t cc_parent_of(pid_t pid);
double cc_start_of(pid_t pid);

void cc_signal_descendant(const cc_descendant *process, int number);

/* segments.c */

/* Notes a file that the process has mapped as shared, if it is a segment of an MPI library's or of NCCL's. */
void cc_note_segment(json_t *segments, pid_t pid, const char *path, uint64_t inode);

/* Removes those that are still there, were made since `started`, and are no longer in use. */
void cc_remove_segments(json_t *segments, double started);

/* inspect.c */

typedef struct {
    cc_descendants processes;
    json_t *candidates; /* as cc_observer_finish returns them */
    json_t *segments;   /* by path */
    cc_map file_places, sighted_libraries;
    struct cc_known_file *files;
    size_t file_count, file_capacity;
} cc_sightings;

/* Looks at every process once. */
void cc_inspect_job(cc_sightings *seen);

#endif
