/* Placement among neighbours, and between the groups of an intercommunicator. */
#include "tests/unit/unit.h"

#include "oracles/judge/judge.h"
#include "oracles/reference/combine.h"
#include "reports/ids/case.h"

enum { MOST_RANKS = 9, COUNT = 40, NONE = CC_NO_NEIGHBOUR };

static cc_pattern pattern_of(cc_collective collective, int ranks, cc_layout layout)
{
    cc_pattern pattern = cc_plain_case(collective, ranks, COUNT).pattern;

    pattern.layout = layout;
    return pattern;
}

static cc_placement place(const cc_pattern *pattern, int rank)
{
    cc_placement placement;

    cc_place(&placement, pattern, rank);
    return placement;
}

TEST(the_topologies_are_those_of_the_manual)
{
    static const struct {
        cc_process_topology topology;
        int size, rank, sources, destinations, from[4], to[4];
    } rows[] = {{CC_RING, 1, 0, 2, 2, {0, 0}, {0, 0}},
                {CC_RING, 5, 0, 2, 2, {4, 1}, {4, 1}},
                {CC_GRID, 6, 1, 4, 4, {NONE, 3, 0, NONE}, {NONE, 3, 0, NONE}},
                {CC_TORUS, 6, 1, 4, 4, {5, 3, 0, 0}, {5, 3, 0, 0}},
                {CC_TORUS, 3, 2, 4, 4, {1, 0, 2, 2}, {1, 0, 2, 2}},
                {CC_STAR, 4, 0, 3, 3, {1, 2, 3}, {1, 2, 3}},
                {CC_MULTIGRAPH, 5, 2, 4, 4, {3, 2, 1, 3}, {3, 2, 1, 3}},
                {CC_MULTIGRAPH, 5, 4, 0, 0, {0}, {0}},
                {CC_ONE_WAY, 4, 2, 2, 1, {1, 0}, {3}},
                {CC_DIRECTED_MULTIGRAPH, 4, 1, 3, 3, {1, 0, 0}, {2, 1, 2}}};

    for (size_t i = 0; i < CC_COUNT_OF(rows); i++) {
        const cc_neighbours from = cc_neighbours_of(rows[i].topology, rows[i].size, rows[i].rank, false),
                            to = cc_neighbours_of(rows[i].topology, rows[i].size, rows[i].rank, true);

        assert_int_equal(from.count, rows[i].sources);
        assert_int_equal(to.count, rows[i].destinations);
        for (int k = 0; k < from.count; k++)
            assert_int_equal(cc_neighbour_at(&from, k), rows[i].from[k]);
        for (int k = 0; k < to.count; k++)
            assert_int_equal(cc_neighbour_at(&to, k), rows[i].to[k]);
    }
}

TEST(directions_cross_on_a_grid_and_edges_keep_their_order_in_a_graph)
{
    assert_int_equal(cc_block_sent_to(CC_RING, 2, 0, 0), 1);
    assert_int_equal(cc_block_sent_to(CC_TORUS, 3, 0, 3), 2);
    assert_int_equal(cc_block_sent_to(CC_DIRECTED_MULTIGRAPH, 4, 2, 0), 0);
    assert_int_equal(cc_block_sent_to(CC_DIRECTED_MULTIGRAPH, 4, 2, 1), 2);
}

/* Every block that is sent to somebody is received once, whole, and by that rank. */
static void assert_edges_match(const cc_pattern *pattern)
{
    bool is_taken[MOST_RANKS][MOST_RANKS] = {0}, repeats = false;
    int sent = 0, received = 0;

    for (int rank = 0; rank < pattern->size; rank++) {
        const cc_neighbours own = cc_neighbours_of(pattern->topology, pattern->size, rank, true);
        cc_placement receiver = place(pattern, rank);
        cc_set seen = 0;

        assert_true(own.count <= cc_most_neighbours(pattern->topology, pattern->size));
        for (int i = 0; i < own.count; i++) {
            const cc_set one = cc_neighbour_at(&own, i) == NONE ? 0 : CC_MEMBER(cc_neighbour_at(&own, i));

            sent += one != 0;
            repeats |= (seen & one) != 0;
            seen |= one;
        }
        for (const cc_region *got = receiver.outputs.at; got < receiver.outputs.at + receiver.outputs.count;
             got++) {
            const int from = cc_peer_at(got->contributors, 0);
            const cc_neighbours to = cc_neighbours_of(pattern->topology, pattern->size, from, true);
            cc_placement sender = place(pattern, from);
            int block = 0;

            while (block < to.count && (is_taken[from][block] || cc_neighbour_at(&to, block) != rank ||
                                        sender.inputs.at[block].first_index != got->first_index))
                block++;
            assert_true(block < to.count);
            assert_int_equal(got->elements, sender.inputs.at[block].elements);
            assert_true(got->first_index + got->elements <= receiver.longest_input);
            is_taken[from][block] = true;
            received++;
            cc_placement_free(&sender);
        }
        cc_placement_free(&receiver);
    }
    assert_int_equal(received, sent);
    assert_int_equal(repeats, cc_repeats_neighbour(pattern->topology, pattern->size));
}

TEST(each_edge_carries_one_block)
{
    for (cc_process_topology topology = 0; topology < CC_PROCESS_TOPOLOGY_COUNT; topology++) {
        for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
            for (cc_layout layout = 0; layout < cc_layouts.count; layout++) {
                cc_pattern pattern = pattern_of(CC_NEIGHBOR_ALLTOALLV, ranks, layout);

                pattern.topology = topology;
                assert_edges_match(&pattern);
            }
        }
    }
}

TEST(only_the_other_group_gets_a_broadcast)
{
    cc_pattern pattern = pattern_of(CC_BCAST, 5, CC_EVEN);

    pattern.first_group = 3;
    pattern.root = 1;
    for (int rank = 0; rank < pattern.size; rank++) {
        cc_placement placement = place(&pattern, rank);

        assert_int_equal(placement.outputs.count, rank >= 3);
        assert_int_equal(placement.buffer_bytes[CC_RECEIVE_BUFFER], rank == 1 ? 0 : COUNT * sizeof(float));
        cc_placement_free(&placement);
    }
}

TEST(the_single_block_of_a_gather_reaches_a_root_in_either_group)
{
    cc_pattern pattern = pattern_of(CC_GATHERV, 5, CC_SINGLE);

    pattern.first_group = 3;
    for (pattern.root = 0; pattern.root < pattern.size; pattern.root++) {
        cc_placement placement = place(&pattern, pattern.root);

        assert_int_equal(placement.outputs.at[placement.outputs.count - 1].elements, COUNT);
        cc_placement_free(&placement);
    }
}

TEST(both_groups_of_a_reduce_scatter_have_one_total)
{
    for (cc_layout layout = CC_EVEN; layout <= CC_SINGLE; layout++) {
        cc_pattern pattern = pattern_of(CC_REDUCE_SCATTER, 7, layout);
        size_t next[2] = {0};

        pattern.first_group = 4;
        for (int rank = 0; rank < pattern.size; rank++) {
            cc_placement placement = place(&pattern, rank);
            const cc_region *last = &placement.inputs.at[placement.inputs.count - 1];
            size_t total = 0;

            for (int i = 0; i < placement.call.shares.block_count; i++)
                total += placement.call.shares.blocks[i].count;
            assert_true(total > 0 && total <= placement.longest_input);
            assert_int_equal(last->first_index + last->elements, total);
            assert_int_equal(placement.outputs.at->first_index, next[rank >= 4]);
            assert_int_equal(placement.outputs.at->elements, placement.call.shares.blocks[rank % 4].count);
            next[rank >= 4] += placement.outputs.at->elements;
            cc_placement_free(&placement);
        }
        assert_int_equal(next[0], next[1]);
    }
}

/* Does the judge take the sum of `added`'s inputs as the result on `rank`, with groups of 3 and 2? */
static bool is_right_sum(int rank, cc_peers added)
{
    const cc_inputs inputs = inputs_of(cc_type_named("f32"), cc_op_named("sum"), CC_RANDOM, 5);
    const cc_trial trial = {
        .inputs = &inputs, .rule = {.type = inputs.type, .op = inputs.op}, .longest_input = COUNT};
    cc_pattern pattern = pattern_of(CC_ALLREDUCE, 5, CC_EVEN);
    float sum[COUNT] = {0}, term[COUNT];
    cc_finding_list findings = {0};
    cc_tally tally = {0};

    pattern.first_group = 3;
    for (int i = 0; i < added.count; i++) {
        cc_inputs_fill(&inputs, cc_peer_at(added, i), 0, COUNT, term);
        cc_combine(CC_SUM, inputs.type, term, sum, COUNT);
    }

    cc_placement placement = place(&pattern, rank);
    const bool is_right = cc_judge_values(&trial, placement.outputs.at, sum, &tally, &findings);
    assert_int_equal(tally.judged, COUNT);
    cc_finding_list_free(&findings);
    cc_placement_free(&placement);
    return is_right;
}

TEST(a_reduction_combines_just_the_other_group)
{
    assert_true(is_right_sum(0, cc_peer_run(3, 2)));
    assert_true(is_right_sum(4, cc_peer_run(0, 3)));
    assert_false(is_right_sum(0, cc_peer_run(0, 3)));
    assert_false(is_right_sum(4, cc_peer_run(0, 5)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_topologies_are_those_of_the_manual),
        cmocka_unit_test(directions_cross_on_a_grid_and_edges_keep_their_order_in_a_graph),
        cmocka_unit_test(each_edge_carries_one_block),
        cmocka_unit_test(only_the_other_group_gets_a_broadcast),
        cmocka_unit_test(the_single_block_of_a_gather_reaches_a_root_in_either_group),
        cmocka_unit_test(both_groups_of_a_reduce_scatter_have_one_total),
        cmocka_unit_test(a_reduction_combines_just_the_other_group),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
