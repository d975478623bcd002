#include "harness/supervisor/job/feedback.h"

#include "harness/symbols/lines_reached.h"
#include "oracles/model/hash.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

uint64_t cc_place_of(const cc_feedback_item *item)
{
    return cc_mix(cc_mix(item->module, item->seen.address), item->seen.context);
}

static uint32_t module_named(cc_feedback *feedback, const char *path)
{
    for (uint32_t i = 0; i < feedback->module_count; i++)
        if (strcmp(feedback->modules[i].path, path) == 0)
            return i;
    feedback->modules = cc_reserve(feedback->modules, &feedback->module_capacity, feedback->module_count + 1,
                                   sizeof *feedback->modules);
    feedback->modules[feedback->module_count] =
        (cc_instrumented){.path = cc_copy_string(path), .debug_info = cc_debug_info_open(path)};
    return (uint32_t)feedback->module_count++;
}

static void reach(cc_feedback *feedback, const cc_feedback_item *item)
{
    if (item->seen.kind == CC_NEW_EDGE)
        *cc_map_at(&feedback->modules[item->module].blocks, item->seen.address) = 1;
}

void cc_feedback_take(cc_feedback *feedback, int process, cc_message message)
{
    char mark = 0;
    const char *end = cc_message_take(&message, &mark, 1) ? memchr(message.body, '\0', message.length) : NULL;

    if (!feedback || !end)
        return;

    cc_feedback_item item = {.module = module_named(feedback, message.body), .process = process};
    message.length -= (size_t)(end + 1 - message.body);
    message.body = end + 1;
    while (cc_message_take(&message, &item.seen, sizeof item.seen)) {
        if (mark != CC_MARK_OF_CASE) {
            reach(feedback, &item);
            continue;
        }
        feedback->at = cc_reserve(feedback->at, &feedback->capacity, feedback->count + 1, sizeof item);
        feedback->at[feedback->count++] = item;
    }
}

void cc_feedback_end_case(cc_feedback *feedback, bool is_judged)
{
    feedback->has_dropped |= !is_judged && feedback->count;
    if (!is_judged)
        feedback->count = 0;
    for (size_t i = 0; i < feedback->count; i++)
        reach(feedback, &feedback->at[i]);
}

json_t *cc_feedback_reach(const cc_feedback *feedback)
{
    cc_line_set lines = {0};

    for (const cc_instrumented *m = feedback->modules; m < feedback->modules + feedback->module_count; m++)
        cc_reach_add_library(&lines, m->path, cc_add_lines_reached(m->debug_info, &m->blocks, &lines));
    return cc_reach_finish(&lines);
}

void cc_feedback_free(cc_feedback *feedback)
{
    for (cc_instrumented *m = feedback->modules; m < feedback->modules + feedback->module_count; m++) {
        free(m->path);
        cc_debug_info_close(m->debug_info);
        cc_map_free(&m->blocks);
    }
    free(feedback->modules);
    free(feedback->at);
}
