#include "synth/cost/classic.h"

#include "reports/record/fields.h"
#include "support/json.h"
#include "support/memory.h"
#include "synth/cost/rings.h"
#include "synth/generators/generators.h"

#include <math.h>
#include <stdlib.h>

/* The schedules grow with the square of the ranks. */
enum { MOST_RANKS = 128, MOST_RANKS_OF_RINGS = 64 };

/* Takes `entry`. */
static void add_in_order(json_t *all, json_t *entry, double seconds)
{
    size_t place = 0;

    if (!isfinite(seconds)) {
        json_decref(entry);
        return;
    }
    while (place < json_array_size(all) &&
           cc_json_get_number(json_array_get(all, place), CC_KEY_SECONDS) <= seconds * (1 + 1e-9))
        place++;
    json_object_set_new(entry, CC_KEY_SECONDS, json_real(seconds));
    json_array_insert_new(all, place, entry);
}

/* Each ring is the generator's, with its own order and its share of the bytes. `ring` has root 0. */
static double time_rings(const cc_cost_model *model, const cc_demand *demand, const cc_schedule *ring,
                         const int *orders, int count)
{
    const int n = demand->count;
    int *devices = cc_alloc((size_t)count * (size_t)n, sizeof *devices);
    cc_placed_schedule *placed = cc_alloc((size_t)count, sizeof *placed);

    for (int i = 0; i < count; i++) {
        const int *order = orders + (size_t)i * (size_t)n;
        int *own = devices + (size_t)i * (size_t)n, start = 0;

        while (order[start] != demand->root)
            start++;
        /* A ring's reduce goes against the order of its ranks. */
        for (int k = 0; k < n; k++)
            own[k] = demand->members[order[(start + (demand->collective == CC_REDUCE ? n - k : k)) % n]];
        placed[i] = (cc_placed_schedule){ring, own, demand->bytes / count, NULL};
    }

    const double seconds = cc_time_schedules(model, placed, count);
    free(devices);
    free(placed);
    return seconds;
}

static void add_rings(const cc_cost_model *model, const cc_demand *demand, json_t *all)
{
    const cc_generator *generator = cc_generator_named("ring");
    cc_schedule ring;
    int *orders;

    if (demand->count > MOST_RANKS_OF_RINGS || !cc_generates(generator, demand->collective))
        return;

    const int count = cc_find_rings(model, demand->members, demand->count, &orders);
    cc_generate(generator, demand->collective, demand->count, 0, &ring);
    if (count)
        add_in_order(all, json_pack("{ss si}", CC_KEY_NAME, "rings", CC_KEY_RINGS, count),
                     time_rings(model, demand, &ring, orders, count));
    cc_schedule_free(&ring);
    free(orders);
}

json_t *cc_time_classics(const cc_cost_model *model, const cc_demand *demand)
{
    json_t *all = json_array();

    for (size_t i = 0; demand->count <= MOST_RANKS && i < cc_generators.count; i++) {
        const char *name = cc_table_label(&cc_generators, i)->name;
        cc_schedule s;

        if (!cc_generates(cc_generator_named(name), demand->collective))
            continue;
        cc_generate(cc_generator_named(name), demand->collective, demand->count, demand->root, &s);
        add_in_order(
            all, json_pack("{ss}", CC_KEY_NAME, name),
            cc_time_schedules(model, &(cc_placed_schedule){&s, demand->members, demand->bytes, NULL}, 1));
        cc_schedule_free(&s);
    }
    add_rings(model, demand, all);
    return all;
}
