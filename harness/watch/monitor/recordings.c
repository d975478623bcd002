/* digests.jsonl, and the captured call's .npy files. */
#include "harness/watch/monitor/monitor.h"

#include "reports/record/fields.h"
#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/npy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cc_recordings {
    char *folder, *digests_name, *capture_name; /* the last two are NULL unless wanted */
    FILE *digests;
    uint64_t digest_count;
    const cc_type *captured_type;
    char *captured_channel; /* its name, as PyTorch's groups have them */
    char *captured_backend; /* as --backend takes it; or NULL for MPI, which is the default */
    char *problem;          /* the first; or NULL */
};

static void note_problem(cc_recordings *r, const char *name)
{
    if (!r->problem)
        r->problem = cc_format("cannot write %s/%s: %s", r->folder, name, strerror(errno));
}

static FILE *open_file(cc_recordings *r, const char *name, const char *mode)
{
    char *path = cc_format("%s/%s", r->folder, name);
    FILE *file = fopen(path, mode);

    if (!file)
        note_problem(r, name);
    free(path);
    return file;
}

/* A name that no earlier run in the folder has used. The caller frees it. */
static char *fresh_name(const char *folder, const char *stem, const char *ending)
{
    for (int number = 0;; number++) {
        char *name = number ? cc_format("%s.%d%s", stem, number, ending) : cc_format("%s%s", stem, ending),
             *path = cc_format("%s/%s", folder, name);
        const bool taken = access(path, F_OK) == 0;

        free(path);
        if (!taken)
            return name;
        free(name);
    }
}

cc_status cc_recordings_open(cc_recordings **recordings, const char *folder,
                             const cc_watch_settings *settings, cc_error *err)
{
    cc_recordings *r = *recordings = cc_alloc(1, sizeof *r);

    r->folder = cc_copy_string(folder);
    r->captured_channel = cc_copy_string(*settings->capture_channel ? settings->capture_channel : "world");
    if (settings->capture_call)
        r->capture_name = fresh_name(folder, "capture", "");
    if (settings->digests) {
        r->digests_name = fresh_name(folder, "digests", ".jsonl");
        r->digests = open_file(r, r->digests_name, "we");
    }
    return r->problem ? cc_fail(err, CC_ERR_SYSTEM, "%s", r->problem) : CC_OK;
}

void cc_record_contents(cc_recordings *r, const cc_process *p, const cc_event_contents *contents)
{
    if (!r || !r->digests)
        return;

    json_t *line =
        json_pack("{si so sI si sI si so so so so so sf sf}", CC_KEY_JOB, p->world, CC_KEY_COMMUNICATOR,
                  cc_json_text(contents->channel), CC_KEY_INSTANCE, (json_int_t)contents->channel_id,
                  CC_KEY_SIZE, contents->size, CC_KEY_CALL, (json_int_t)contents->number, CC_KEY_RANK,
                  contents->rank, CC_KEY_FUNCTION, cc_json_text(contents->name), CC_KEY_SITE,
                  cc_json_text(cc_site_text(p, contents->site)), CC_KEY_ARGUMENTS,
                  cc_json_format("%016llx", (unsigned long long)contents->arguments), CC_KEY_INPUT,
                  cc_json_format("%016llx", (unsigned long long)contents->digests[0]), CC_KEY_OUTPUT,
                  cc_json_format("%016llx", (unsigned long long)contents->digests[1]), CC_KEY_ENTERED,
                  contents->times[0], CC_KEY_COMPLETED, contents->times[1]);
    if (json_dumpf(line, r->digests, JSON_COMPACT) != 0 || fputc('\n', r->digests) == EOF)
        note_problem(r, r->digests_name);
    r->digest_count++;
    json_decref(line);
}

static char numpy_kind(const cc_type *type)
{
    if (type->group == CC_COMPLEX || type->group == CC_LOGICAL)
        return type->group == CC_COMPLEX ? 'c' : 'b';
    if (type->group == CC_FLOAT)
        return type->size > 2 || type->format == &cc_f16 ? 'f' : 'V';
    return type->is_signed ? 'i' : 'u';
}

/* The caller frees it. NULL for MPI. */
static char *backend_of(const cc_process *p, const char *channel)
{
    if (p->hello.rules == CC_NCCL_RULES)
        return cc_copy_string("nccl");
    for (size_t i = 0; p->hello.rules == CC_TORCH_RULES && i < p->comm_slot_capacity; i++)
        if (p->comm_slots[i] && strcmp(p->comm_slots[i]->channel->name, channel) == 0)
            return cc_copy_string(p->comm_slots[i]->channel->backend);
    return NULL;
}

void cc_record_capture(cc_recordings *r, const cc_process *p, const cc_event_capture *capture,
                       const void *bytes, size_t length)
{
    if (!r || !r->capture_name)
        return;

    const cc_type *type = capture->element < 0 ? cc_type_named("byte") : cc_type_at((size_t)capture->element);
    char *folder = cc_format("%s/%s", r->folder, r->capture_name);
    char *name =
        cc_format("%s/%s.rank%d.npy", r->capture_name, capture->output ? "output" : "input", capture->rank);
    cc_text header = {0};
    cc_error err;

    if (!capture->done) {
        cc_make_folders(folder, &err);
        cc_npy_write_header(numpy_kind(type), type->size, capture->bytes / type->size, &header);
    }

    FILE *file = open_file(r, name, capture->done ? "ae" : "we");
    if (file) {
        fwrite(cc_text_string(&header), 1, header.length, file);
        fwrite(bytes, 1, length, file);

        const bool failed = ferror(file);
        if (fclose(file) != 0 || failed)
            note_problem(r, name);
    }
    r->captured_type = type;
    if (!r->captured_backend)
        r->captured_backend = backend_of(p, r->captured_channel);
    cc_text_free(&header);
    free(name);
    free(folder);
}

static json_t *capture_note(const cc_recordings *r)
{
    char *pattern = cc_format("%s/%s/input.rank{rank}.npy", r->folder, r->capture_name);
    cc_text note = {0};

    cc_text_add(&note, "The call's buffers are in %s/%s.", r->folder, r->capture_name);
    if (r->captured_type->group == CC_FLOAT) {
        cc_text_add(&note, " To audit them: collcheck audit");
        if (r->captured_backend) {
            cc_text_add(&note, " --backend");
            cc_text_add_shell_word(&note, r->captured_backend);
        }
        cc_text_add(&note, " --type %s --data", r->captured_type->label.name);
        cc_text_add_shell_word(&note, pattern);
    }

    json_t *text = cc_json_text(note.bytes);
    cc_text_free(&note);
    free(pattern);
    return text;
}

void cc_recordings_close(cc_recordings *r, cc_watch_case *seen, json_t *notes, json_t *doubts)
{
    if (!r)
        return;
    if (r->digests && fclose(r->digests) != 0)
        note_problem(r, r->digests_name);
    if (r->digests && seen) {
        seen->digests_file = cc_copy_string(r->digests_name);
        seen->digests = r->digest_count;
    }
    if (r->captured_type)
        json_array_append_new(notes, capture_note(r));
    else if (r->capture_name)
        json_array_append_new(
            doubts,
            json_string(
                "nothing was captured: the program made no such call with data; --digests lists the calls"));
    if (r->problem)
        json_array_append_new(doubts, cc_json_text(r->problem));
    free(r->problem);
    free(r->captured_backend);
    free(r->captured_channel);
    free(r->digests_name);
    free(r->capture_name);
    free(r->folder);
    free(r);
}
