/* Type signatures, and the rules by which calls match. */
#include "tests/unit/unit.h"

#include "oracles/matching/calls.h"
#include "oracles/matching/data.h"

enum { LONGEST = 4096, POOL = 400, RANKS = 4 };

/* A derived type both ways: as a signature, and spelled out. */
typedef struct {
    cc_signature signature;
    size_t length;
    char letters[LONGEST];
} derived;

static void append(derived *whole, const derived *part, uint64_t times)
{
    if (whole->length + times * part->length > LONGEST)
        return;
    whole->signature = cc_signature_join(whole->signature, cc_signature_repeat(part->signature, times));
    for (; times; times--, whole->length += part->length)
        memcpy(whole->letters + whole->length, part->letters, part->length);
}

TEST(signatures_match_exactly_when_their_expansions_do)
{
    static const char *const leaves[][2] = {
        {"int", "i"}, {"f32", "f"}, {"float_int", "fi"}, {"int_int", "ii"}};
    derived *pool = cc_alloc(POOL, sizeof *pool);
    size_t equal_by_other_route = 0, same_length_only = 0;
    uint64_t seed = 0;

    for (size_t i = 0; i < CC_COUNT_OF(leaves); i++) {
        pool[i] = (derived){cc_signature_of(cc_type_named(leaves[i][0])), strlen(leaves[i][1]), ""};
        memcpy(pool[i].letters, leaves[i][1], pool[i].length);
    }
    /* A struct of up to three blocks of earlier types; a vector or a contiguous type is one block. */
    for (size_t i = CC_COUNT_OF(leaves); i < POOL; i++)
        for (uint64_t blocks = 1 + next_random(&seed) % 3; blocks; blocks--)
            append(&pool[i], &pool[next_random(&seed) % (next_random(&seed) % 2 ? i : cc_min_size(i, 8))],
                   next_random(&seed) % 5);
    for (size_t i = 0; i < POOL; i++) {
        for (size_t k = 0; k < i; k++) {
            const bool same_length = pool[i].length == pool[k].length;
            const bool same = same_length && memcmp(pool[i].letters, pool[k].letters, pool[i].length) == 0;

            assert_int_equal(cc_same_signature(&pool[i].signature, &pool[k].signature), same);
            equal_by_other_route += same && pool[i].length > 2;
            same_length_only += same_length && !same;
        }
    }
    assert_true(equal_by_other_route > 100 && same_length_only > 100);
    free(pool);
}

static cc_signature one(const char *type)
{
    return cc_signature_of(cc_type_named(type));
}

static cc_field message_field(uint64_t sent, const char *sent_type, uint64_t room, const char *expected_type)
{
    return cc_match_message_data(CC_MPI_RULES, &(cc_payload){sent, one(sent_type)},
                                 &(cc_payload){room, one(expected_type)});
}

TEST(a_message_may_be_shorter_than_its_receive_and_characters_pass_as_bytes)
{
    assert_int_equal(message_field(3, "int", 4, "int"), CC_NO_FIELD);
    assert_int_equal(message_field(5, "int", 4, "int"), CC_FIELD_COUNT);
    assert_int_equal(message_field(0, "f32", 4, "int"), CC_NO_FIELD);
    assert_int_equal(message_field(4, "f32", 4, "int"), CC_FIELD_TYPE);
    assert_int_equal(message_field(4, "unsigned_char", 9, "byte"), CC_NO_FIELD);
    assert_int_equal(message_field(4, "byte", 3, "u8"), CC_FIELD_COUNT);
    assert_int_equal(message_field(1, "int", 4, "byte"), CC_FIELD_TYPE);
    assert_int_equal(message_field(4, "i8", 4, "u8"), CC_FIELD_TYPE);
}

TEST(a_billion_elements_are_matched_without_expansion)
{
    const uint64_t half = 500000000;
    const cc_signature pairs = cc_signature_repeat(one("float_int"), half);
    const cc_signature middle = cc_signature_repeat(cc_signature_join(one("int"), one("f32")), half - 1);
    const cc_signature regrouped = cc_signature_join(cc_signature_join(one("f32"), middle), one("int"));
    const cc_signature last_differs = cc_signature_join(cc_signature_join(one("f32"), middle), one("f32"));

    assert_int_equal(pairs.length, 2 * half);
    assert_true(cc_same_signature(&pairs, &regrouped));
    assert_false(cc_same_signature(&pairs, &last_differs));
}

/* Every rank sends and expects 8 ints for each peer, until a test changes that. */
typedef struct {
    cc_description calls[RANKS];
    cc_payload send[RANKS][RANKS], receive[RANKS][RANKS];
} world;

static void set_payloads(world *w, int rank, uint64_t count, cc_signature item)
{
    for (int peer = 0; peer < RANKS; peer++)
        w->send[rank][peer] = w->receive[rank][peer] = (cc_payload){count, item};
}

static world *reset(world *w, cc_collective collective)
{
    for (int rank = 0; rank < RANKS; rank++) {
        set_payloads(w, rank, 8, one("int"));
        w->calls[rank] = (cc_description){.head = {.present = true, .collective = collective},
                                          .send = {w->send[rank], RANKS},
                                          .receive = {w->receive[rank], RANKS}};
    }
    return w;
}

static void assert_verdict(bool match, cc_mismatch *mismatch, const char *verdict)
{
    cc_text said = {0};

    if (!match)
        cc_mismatch_describe(mismatch, &said);
    assert_string_equal(cc_text_string(&said), verdict);
    cc_mismatch_free(mismatch);
    cc_text_free(&said);
}

static void expect(const world *w, cc_matching_rules rules, const char *verdict)
{
    cc_mismatch mismatch;

    assert_verdict(cc_match_calls(rules, w->calls, RANKS, &mismatch), &mismatch, verdict);
}

TEST(moved_data_matches_by_signature_and_reductions_item_for_item)
{
    world w;

    set_payloads(reset(&w, CC_ALLGATHER), 2, 1, cc_signature_repeat(one("int"), 8));
    expect(&w, CC_MPI_RULES, "");
    set_payloads(reset(&w, CC_ALLREDUCE), 2, 1, cc_signature_repeat(one("int"), 8));
    expect(&w, CC_MPI_RULES,
           "the type differs: ranks 0, 1, 3: 8 x int; rank 2: 1 x [8 x int]. The minority is rank 2");
    set_payloads(reset(&w, CC_BCAST), 0, 4, one("f64"));
    expect(&w, CC_MPI_RULES, "the type differs: rank 0: 4 x f64; ranks 1-3: 8 x int. The minority is rank 0");
    for (int rank = 0; rank < RANKS; rank++)
        set_payloads(&w, rank, 0, one(rank < 2 ? "f64" : "int"));
    expect(&w, CC_MPI_RULES, "");
    expect(&w, CC_NCCL_RULES, "the type differs: ranks 0, 1: 0 x f64; ranks 2, 3: 0 x int");
}

TEST(torch_compares_shapes_and_layouts_and_forgives_a_hidden_op)
{
    const cc_call_details rows = {"[2, 4]", "contiguous", ""}, columns = {"[4, 2]", "contiguous", ""},
                          transposed = {"[2, 4]", "transposed", ""};
    world w;

    reset(&w, CC_ALLREDUCE);
    for (int rank = 0; rank < RANKS; rank++)
        w.calls[rank].details = &rows;
    w.calls[0].head.op = CC_HIDDEN_OP;
    expect(&w, CC_TORCH_RULES, "");
    w.calls[1].details = &columns;
    expect(&w, CC_TORCH_RULES,
           "the shape differs: ranks 0, 2, 3: [2, 4]; rank 1: [4, 2]. The minority is rank 1");
    w.calls[1].details = &transposed;
    expect(&w, CC_TORCH_RULES,
           "the layout in memory differs: ranks 0, 2, 3: contiguous; rank 1: transposed. The minority is "
           "rank 1");
}

TEST(variable_counts_match_pair_by_pair)
{
    world w;

    reset(&w, CC_ALLTOALLV);
    w.send[1][3].count = w.receive[3][1].count = 5;
    expect(&w, CC_MPI_RULES, "");
    w.receive[3][1].count = 6;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 1: sends 5 x int to rank 3; rank 3: expects 6 x int from rank 1");
    w.receive[3][2].count = 6;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 1: sends 5 x int to rank 3; rank 3: expects 6 x int from rank 1. The "
           "minority is rank 3");
    reset(&w, CC_REDUCE_SCATTER)->send[0][2].count = 9;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 0: 9 x int for rank 2's block; ranks 1-3: 8 x int for rank 2's block. "
           "The minority is rank 0");
}

TEST(some_arguments_matter_only_at_the_root)
{
    world w;

    reset(&w, CC_GATHER)->receive[2][0].count = 99;
    expect(&w, CC_MPI_RULES, "");
    w.send[0][0].count = 99;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 0: sends 99 x int but expects 8 x int; ranks 1-3: 8 x int. The minority "
           "is rank 0");
    w.calls[0].head.in_place = true;
    expect(&w, CC_MPI_RULES, "");
    w.calls[1].head.in_place = true;
    expect(&w, CC_MPI_RULES,
           "the use of in-place is not allowed: rank 0: in place, as the root; rank 1: in place, which only "
           "the root may be; ranks 2, 3: not in place. The minority is rank 1");
    reset(&w, CC_ALLGATHER)->calls[3].head.root = 2;
    w.calls[3].head.op = 1;
    expect(&w, CC_MPI_RULES, "");
}

TEST(in_place_is_uniform_only_where_the_standard_says_so)
{
    static const cc_collective free_to_differ[] = {CC_SCAN, CC_EXSCAN, CC_REDUCE_SCATTER};
    world w;

    for (size_t i = 0; i < CC_COUNT_OF(free_to_differ); i++) {
        reset(&w, free_to_differ[i])->calls[1].head.in_place = true;
        expect(&w, CC_MPI_RULES, "");
    }
    reset(&w, CC_REDUCE_SCATTER_BLOCK)->calls[1].head.in_place = true;
    expect(&w, CC_MPI_RULES,
           "the use of in-place is not allowed: ranks 0, 2, 3: not in place; rank 1: in place. The minority "
           "is rank 1");
    expect(&w, CC_NCCL_RULES, "");
}

TEST(user_ops_may_differ_from_each_other_but_not_from_a_predefined_one)
{
    world w;

    reset(&w, CC_ALLREDUCE);
    for (int rank = 0; rank < RANKS; rank++) {
        w.calls[rank].head.user_op = true;
        w.calls[rank].head.op = 100 + rank;
    }
    expect(&w, CC_MPI_RULES, "");
    w.calls[3].head.user_op = false;
    w.calls[3].head.op = 0;
    expect(&w, CC_MPI_RULES, "the op differs: ranks 0-2: a user op; rank 3: sum. The minority is rank 3");
}

static void join_grid(world *w, int rank, const int *neighbours, int count)
{
    w->calls[rank].neighbours = (cc_adjacency){{neighbours, 0, count}, {neighbours, 0, count}, true};
}

TEST(a_block_lands_in_the_place_for_the_other_direction)
{
    /* Periodic dimensions of extents 2 and 1. */
    static const int neighbours[RANKS][4] = {{1, 1, 0, 0}, {0, 0, 1, 1}, {3, 3, 2, 2}, {2, 2, 3, 3}};
    world w;

    reset(&w, CC_NEIGHBOR_ALLTOALLV);
    for (int rank = 0; rank < RANKS; rank++)
        join_grid(&w, rank, neighbours[rank], 4);
    w.send[0][0].count = w.receive[1][1].count = 5;
    w.send[3][3].count = w.receive[3][2].count = 6;
    expect(&w, CC_MPI_RULES, "");
    w.send[2][1].count = w.receive[3][1].count = 7;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 2: sends 8 x int to rank 3 from block 0; rank 3: expects 7 x int from "
           "rank 2 in block 1");
    w.send[2][1].count = w.receive[3][1].count = w.receive[3][2].count = 8;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 3: sends 6 x int to itself from block 3, but expects 8 x int in block 2. "
           "The minority is rank 3");
}

TEST(blocks_beyond_a_border_are_ignored)
{
    static const int neighbours[RANKS][2] = {{CC_NO_PEER, 1}, {0, 2}, {1, 3}, {2, CC_NO_PEER}};
    world w;

    reset(&w, CC_NEIGHBOR_ALLTOALLW);
    for (int rank = 0; rank < RANKS; rank++)
        join_grid(&w, rank, neighbours[rank], 2);
    w.send[0][0].count = 1;
    w.receive[3][1].item = one("f32");
    expect(&w, CC_MPI_RULES, "");
    w.receive[2][0].item = w.receive[2][1].item = one("f32");
    expect(&w, CC_MPI_RULES,
           "the type differs: rank 1: sends 8 x int to rank 2 from block 1; rank 2: expects 8 x f32 from "
           "rank 1 in block 0. The minority is rank 2");
}

/* Rank 0 sends to ranks 1, 2 and 1 again. Rank 1 also hears from itself, and rank 3 is alone. */
static world *reset_graph(world *w, cc_collective collective)
{
    static const int from_first[] = {1, 2, 1}, to_second[] = {0, 1, 0};

    reset(w, collective);
    w->calls[0].neighbours.destinations = (cc_peers){from_first, 0, 3};
    w->calls[1].neighbours.sources = (cc_peers){to_second, 0, 3};
    w->calls[1].neighbours.destinations = cc_peer_run(1, 1);
    w->calls[2].neighbours.sources = cc_peer_run(0, 1);
    return w;
}

TEST(edges_between_the_same_ranks_match_in_order)
{
    world w;

    reset_graph(&w, CC_NEIGHBOR_ALLTOALLV);
    w.send[0][2].count = w.receive[1][2].count = 5;
    expect(&w, CC_MPI_RULES, "");
    w.receive[1][0].count = 5;
    w.receive[1][2].count = 8;
    expect(&w, CC_MPI_RULES,
           "the count differs: rank 0: sends 8 x int to rank 1 from block 0; rank 1: expects 5 x int from "
           "rank 0 in block 0");
    w.calls[1].unknown = true;
    expect(&w, CC_MPI_RULES, "");
}

TEST(ranks_that_no_edge_joins_may_differ)
{
    world w;

    reset_graph(&w, CC_NEIGHBOR_ALLGATHER);
    for (int rank = 0; rank < RANKS; rank++)
        w.calls[rank].send.count = w.calls[rank].receive.count = 1;
    set_payloads(&w, 3, 2, one("f64"));
    w.send[2][0].count = w.receive[0][0].count = 1;
    expect(&w, CC_MPI_RULES, "");
    w.receive[2][0].count = 9;
    expect(
        &w, CC_MPI_RULES,
        "the count differs: rank 0: sends 8 x int to rank 2; rank 2: expects 9 x int from rank 0 in block 0");
}

TEST(both_ends_must_have_an_edge)
{
    world w;

    reset_graph(&w, CC_NEIGHBOR_ALLTOALL)->calls[1].neighbours.sources.count = 2;
    expect(&w, CC_MPI_RULES,
           "the communicator differs: rank 0: has 2 edges to rank 1; rank 1: has 1 edge from rank 0");
    reset_graph(&w, CC_NEIGHBOR_ALLTOALL)->calls[3].neighbours.sources = cc_peer_run(3, 1);
    expect(&w, CC_MPI_RULES,
           "the communicator differs: rank 3: has 0 edges to rank 3, but has 1 edge from rank 3");
}

/* Rank 0 is the first group. */
static void expect_across(const world *w, const char *verdict)
{
    cc_mismatch mismatch;

    assert_verdict(cc_match_inter_calls(w->calls, RANKS, 1, &mismatch), &mismatch, verdict);
}

TEST(an_intercommunicator_has_one_root_which_the_other_group_names)
{
    static const int roots[RANKS] = {1, CC_BESIDE_ROOT, CC_IS_ROOT, CC_BESIDE_ROOT};
    world w;

    reset(&w, CC_GATHER);
    for (int rank = 0; rank < RANKS; rank++) {
        w.calls[rank].head.root = roots[rank];
        w.calls[rank].send.count = rank == 0;
        w.calls[rank].receive.count = rank == 2;
    }
    expect_across(&w, "");
    w.send[0][0].count = 4;
    expect_across(&w,
                  "the count differs: rank 0: sends 4 x int to rank 2; rank 2: expects 8 x int from rank 0");
    w.calls[3].head.root = CC_IS_ROOT;
    expect_across(&w, "the root differs: ranks 0, 2: root 2; rank 3: root 3. The minority is rank 3");
}

TEST(two_groups_divide_one_vector_each_in_its_own_way)
{
    world w;

    reset(&w, CC_REDUCE_SCATTER)->send[0][0].count = 24;
    expect_across(&w, "");
    w.send[3][1].count = 7;
    expect_across(
        &w, "the count differs: ranks 0-2: 24 x int in all; rank 3: 23 x int in all. The minority is rank 3");
    w.send[3][2].count = 9;
    expect_across(&w, "the count differs: ranks 1, 2: 8 x int for rank 2's block; rank 3: 7 x int for rank "
                      "2's block. The minority is rank 3");
    reset(&w, CC_REDUCE_SCATTER_BLOCK);
    for (int rank = 0; rank < RANKS; rank++)
        w.calls[rank].send.count = 1;
    expect_across(
        &w, "the count differs: rank 0: 8 x int in all; ranks 1-3: 24 x int in all. The minority is rank 0");
    w.send[0][0].count = 24;
    expect_across(&w, "");
}

TEST(counts_are_not_cut_to_32_bits)
{
    world w;

    set_payloads(reset(&w, CC_BCAST), 1, (UINT64_C(1) << 32) + 8, one("int"));
    expect(&w, CC_MPI_RULES,
           "the count differs: ranks 0, 2, 3: 8 x int; rank 1: 4294967304 x int. The minority is rank 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signatures_match_exactly_when_their_expansions_do),
        cmocka_unit_test(a_message_may_be_shorter_than_its_receive_and_characters_pass_as_bytes),
        cmocka_unit_test(a_billion_elements_are_matched_without_expansion),
        cmocka_unit_test(moved_data_matches_by_signature_and_reductions_item_for_item),
        cmocka_unit_test(torch_compares_shapes_and_layouts_and_forgives_a_hidden_op),
        cmocka_unit_test(variable_counts_match_pair_by_pair),
        cmocka_unit_test(some_arguments_matter_only_at_the_root),
        cmocka_unit_test(in_place_is_uniform_only_where_the_standard_says_so),
        cmocka_unit_test(user_ops_may_differ_from_each_other_but_not_from_a_predefined_one),
        cmocka_unit_test(a_block_lands_in_the_place_for_the_other_direction),
        cmocka_unit_test(blocks_beyond_a_border_are_ignored),
        cmocka_unit_test(edges_between_the_same_ranks_match_in_order),
        cmocka_unit_test(ranks_that_no_edge_joins_may_differ),
        cmocka_unit_test(both_ends_must_have_an_edge),
        cmocka_unit_test(an_intercommunicator_has_one_root_which_the_other_group_names),
        cmocka_unit_test(two_groups_divide_one_vector_each_in_its_own_way),
        cmocka_unit_test(counts_are_not_cut_to_32_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
