#include "synth/routing/picture.h"

#include "support/files.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/routing/plan_file.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_DRAWN_DEVICES = 400, MOST_DRAWN_EDGES = 4000 };

static json_t *draw(const cc_synthesis *plan)
{
    const cc_topology *t = &plan->t;
    double *busy = cc_alloc((size_t)t->budget_count + 1, sizeof *busy);
    const double seconds = cc_busy_seconds(&plan->solution, busy);
    json_t *nodes = json_array(), *links = json_array();

    for (int i = 0; i < t->device_count; i++)
        json_array_append_new(nodes, json_pack("{so sb}", "name", cc_json_text(t->devices[i].name), "rank",
                                               t->devices[i].is_rank));
    for (int edge = 0; seconds > 0 && edge < t->edge_count; edge++) {
        double load = 0;

        for (int i = t->first_budget[edge]; i < t->first_budget[edge + 1]; i++)
            load = fmax(load, busy[t->budgets_of[i]] / seconds);
        json_array_append_new(links, json_pack("{si si sf sf}", "from", t->edges[edge].from, "to",
                                               t->edges[edge].to, "bandwidth", t->edges[edge].bandwidth,
                                               "load", round(load * 1000) / 1000));
    }
    free(busy);
    return json_pack("{sf so so}", "seconds", seconds, "nodes", nodes, "links", links);
}

json_t *cc_plan_picture(const char *word)
{
    char *path = cc_copy_string(word), *name = access(word, F_OK) == 0 ? NULL : strrchr(path, '#');
    cc_synthesis plan = {0};
    json_t *picture = NULL;
    cc_error err;

    if (name)
        *name = '\0';
    if (cc_first_character(path) == '{' && cc_plan_file_read(path, &plan, false, &err) == CC_OK &&
        !plan.flaw && plan.t.device_count <= MOST_DRAWN_DEVICES && plan.t.edge_count <= MOST_DRAWN_EDGES)
        picture = draw(&plan);
    cc_synthesis_free(&plan);
    free(path);
    return picture;
}
