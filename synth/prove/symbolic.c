#include "synth/prove/symbolic.h"

#include "support/memory.h"

#include <stdlib.h>

enum { LONGEST_FUSED_RUN = 16, MANY_LEAVES = 4 * CC_MOST_RANKS };

/* After the input chunks come nodes for garbage: one for each step that reads a chunk that was never written.
 */
static uint32_t first_garbage(const cc_schedule *s)
{
    return 1 + (uint32_t)s->ranks * (uint32_t)cc_store_chunks(s, 0, CC_INPUT);
}

cc_sum_node cc_node_facts(const cc_symbolic *run, uint32_t node)
{
    const cc_schedule *s = run->graph->s;

    if (node >= run->first_sum)
        return run->sums[node - run->first_sum];
    if (!node || node >= first_garbage(s))
        return (cc_sum_node){
            .leaves = 1, .chunk = CC_HAS_GARBAGE, .origin = node ? node - first_garbage(s) : CC_NO_STEP};
    return (cc_sum_node){.leaves = 1,
                         .chunk = (int32_t)((node - 1) / (uint32_t)s->ranks),
                         .origin = CC_NO_STEP,
                         .lowest_rank = (uint16_t)((node - 1) % (uint32_t)s->ranks)};
}

static cc_content combine(cc_symbolic *run, cc_content left, cc_content right, uint32_t step)
{
    const uint32_t low = left.node < right.node ? left.node : right.node, high = left.node ^ right.node ^ low;
    const bool in_order = left.end > left.first && right.end > right.first && left.end == right.first;
    uint32_t *node = cc_map_at(&run->pairs, (uint64_t)low << 32 | high);

    if (!*node) {
        const cc_sum_node a = cc_node_facts(run, low), b = cc_node_facts(run, high),
                          *worse = a.chunk < b.chunk ? &a : &b;
        const bool swapped = b.lowest_rank < a.lowest_rank;

        run->sums = cc_reserve(run->sums, &run->sum_capacity, run->sum_count + 1, sizeof *run->sums);
        run->sums[run->sum_count] =
            (cc_sum_node){.operands = {swapped ? high : low, swapped ? low : high},
                          .leaves = (uint32_t)cc_min_size((size_t)a.leaves + b.leaves, MANY_LEAVES),
                          .chunk = worse->chunk < 0 || a.chunk == b.chunk ? worse->chunk : CC_MIXED_CHUNKS,
                          .origin = worse->chunk < 0 ? worse->origin : step,
                          .lowest_rank = swapped ? b.lowest_rank : a.lowest_rank};
        *node = run->first_sum + (uint32_t)run->sum_count++;
    }
    return (cc_content){*node, step, in_order ? left.first : 0, in_order ? right.end : 0};
}

static cc_content read_cell(const cc_symbolic *run, size_t cell, uint32_t step)
{
    cc_content content = run->contents[cell];

    content.node = content.node ? content.node : first_garbage(run->graph->s) + step;
    return content;
}

typedef struct {
    cc_symbolic *run;
    bool destination_last;
    cc_content **messages; /* by the step that sent it; by an `re` step, the sum of its run so far */
    uint8_t *run_lengths;  /* by lane */
} machine;

static void reduce_locally(const machine *m, uint32_t at, size_t source, size_t destination)
{
    cc_symbolic *run = m->run;
    const cc_step *step = &run->graph->s->steps[at];
    const cc_lane *lane = cc_step_site(run->graph, at).lane;
    uint8_t *length = &m->run_lengths[run->graph->nodes[at].lane];
    const bool goes_on = at + 1 < lane->first_step + lane->steps && *length + 1 < LONGEST_FUSED_RUN &&
                         cc_fuses_with_previous(step + 1) && step[1].count == step->count;
    cc_content *so_far = m->destination_last && *length ? m->messages[at - 1] : NULL;

    run->fused |= goes_on;
    *length = goes_on ? *length + 1 : 0;
    if (m->destination_last && goes_on)
        m->messages[at] = cc_alloc((size_t)step->count, sizeof(cc_content));
    for (size_t i = 0; i < (size_t)step->count; i++) {
        cc_content value = read_cell(run, source + i, at);

        value = so_far ? combine(run, so_far[i], value, at) : value;
        if (m->destination_last && goes_on)
            m->messages[at][i] = value;
        else if (m->destination_last)
            run->contents[destination + i] = combine(run, value, read_cell(run, destination + i, at), at);
        else
            run->contents[destination + i] = combine(run, read_cell(run, destination + i, at), value, at);
    }
    free(so_far);
}

static void execute(const machine *m, uint32_t at)
{
    cc_symbolic *run = m->run;
    const cc_step *step = &run->graph->s->steps[at];
    const cc_step_meaning *meaning = cc_step_does(step);
    const cc_node *node = &run->graph->nodes[at];
    const int rank = cc_step_site(run->graph, at).rank;
    const size_t source = cc_cell(&run->cells, rank, step->source),
                 destination = cc_cell(&run->cells, rank, step->destination);
    const bool received_first = cc_protocol_of(run->graph->s)->received_first;

    if (step->type == CC_RE)
        reduce_locally(m, at, source, destination);
    if (step->type == CC_RE || step->type == CC_NOP)
        return;

    cc_content *data =
        meaning->receives ? m->messages[node->sender] : cc_alloc((size_t)step->count, sizeof *data);
    for (size_t i = 0; meaning->reads && i < (size_t)step->count; i++) {
        const cc_content own = read_cell(run, source + i, at);

        data[i] = !meaning->reduces ? own
                  : received_first  ? combine(run, data[i], own, at)
                                    : combine(run, own, data[i], at);
    }
    for (size_t i = 0; meaning->writes && i < (size_t)step->count; i++) {
        run->contents[destination + i] = data[i];
        run->contents[destination + i].writer = at;
    }
    if (node->receiver != CC_NO_STEP)
        m->messages[at] = data;
    else
        free(data);
}

void cc_run_symbolically(cc_symbolic *run, const cc_graph *graph, cc_arrangement arrangement,
                         bool destination_last)
{
    const cc_schedule *s = graph->s;
    const machine m = {run, destination_last, cc_alloc(s->step_count, sizeof(cc_content *)),
                       cc_alloc(s->lane_count, 1)};

    *run = (cc_symbolic){graph, arrangement, cc_number_cells(s, arrangement),
                         .first_sum = first_garbage(s) + s->step_count};
    run->contents = cc_alloc(run->cells.count, sizeof *run->contents);
    for (int rank = 0; rank < s->ranks; rank++)
        for (int chunk = 0; cc_has_input(s, rank) && chunk < cc_store_chunks(s, rank, CC_INPUT); chunk++)
            run->contents[cc_cell(&run->cells, rank, (cc_spot){CC_INPUT, chunk})] = (cc_content){
                1 + (uint32_t)(chunk * s->ranks + rank), CC_NO_STEP, (uint16_t)rank, (uint16_t)(rank + 1)};
    for (uint32_t i = 0; i < s->step_count; i++)
        execute(&m, graph->order[i]);
    cc_map_free(&run->pairs);
    free(m.messages);
    free(m.run_lengths);
}

void cc_symbolic_free(cc_symbolic *run)
{
    free(run->cells.first);
    free(run->contents);
    free(run->sums);
    *run = (cc_symbolic){0};
}

cc_tree cc_tree_of_node(const cc_symbolic *run, uint32_t node)
{
    /* 0 is no node of a whole sum, so here it stands for a combination. */
    uint32_t *stack = cc_alloc(2 * (size_t)cc_node_facts(run, node).leaves, sizeof *stack);
    size_t depth = 0;
    cc_tree tree = {0};

    for (stack[depth++] = node; depth;) {
        const uint32_t top = stack[--depth];

        if (top < run->first_sum) {
            cc_tree_push(&tree, top ? cc_node_facts(run, top).lowest_rank : CC_COMBINE);
            continue;
        }
        stack[depth++] = 0;
        stack[depth++] = run->sums[top - run->first_sum].operands[1];
        stack[depth++] = run->sums[top - run->first_sum].operands[0];
    }
    free(stack);
    return tree;
}
