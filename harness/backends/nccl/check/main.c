/* Runs each kernel on device 0, and compares what it gives with the host's arithmetic. For ci/gpu.
 *
 * It uses no NCCL, and no buffer is longer than its elements, so that compute-sanitizer sees only our
 * kernels, and every stray access of theirs. */
#include "harness/backends/nccl/kernels.h"

#include "oracles/checksum/summary.h"
#include "oracles/inputs/inputs.h"
#include "reports/summary/overview.h"
#include "support/clock.h"
#include "support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { TERMS = 2, FIRST_INDEX = 3, FIRST_PLACE = 100, POISON = 0xA5 };

typedef struct {
    const cc_launch_table *kernels;
    cudaStream_t stream;
    int launches;

    /* The present inputs. */
    cc_inputs inputs;
    uint32_t count;
    cc_element_recipe recipes[TERMS];
} trial;

/* The same elements on both sides. */
typedef struct {
    void *host, *device;
} twin;

static void must(cudaError_t code)
{
    if (code == cudaSuccess)
        return;
    printf("FAIL  CUDA reports: %s\n", cudaGetErrorString(code));
    exit(CC_EXIT_FAILED);
}

static void expect(const trial *t, bool holds, const char *what)
{
    if (holds)
        return;
    printf("FAIL  %s, for %u x %s (%s)\n", what, t->count, t->inputs.type->label.name,
           t->inputs.op ? "terms of a sum" : "any bits");
    exit(CC_EXIT_FAILED);
}

static void finish(const trial *t)
{
    cudaError_t code;

    while ((code = cudaStreamQuery(t->stream)) == cudaErrorNotReady)
        continue;
    must(code);
}

static void *filled(const trial *t, size_t bytes, int byte)
{
    void *device = NULL;

    must(cudaMalloc(&device, bytes));
    must(cudaMemsetAsync(device, byte, bytes, t->stream));
    return device;
}

/* The outcome of the last launch. The caller frees it. */
static void *outcome(trial *t, const void *device, size_t bytes)
{
    void *host = cc_alloc(bytes, 1);

    must(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, t->stream));
    finish(t);
    t->launches++;
    return host;
}

static size_t bytes_of(const trial *t)
{
    return t->count * t->inputs.type->size;
}

static twin new_twin(const trial *t)
{
    return (twin){cc_alloc(bytes_of(t), 1), filled(t, bytes_of(t), POISON)};
}

static void free_twin(twin elements)
{
    free(elements.host);
    must(cudaFree(elements.device));
}

static void expect_alike(trial *t, twin elements, const char *what)
{
    void *got = outcome(t, elements.device, bytes_of(t));

    expect(t, memcmp(got, elements.host, bytes_of(t)) == 0, what);
    free(got);
}

static twin check_draw(trial *t, int contributor)
{
    const twin out = new_twin(t);

    t->recipes[contributor] = cc_recipe_of(&t->inputs, contributor, FIRST_INDEX);
    must(t->kernels->draw(t->stream, &t->recipes[contributor], FIRST_INDEX, t->count, out.device));
    cc_inputs_fill(&t->inputs, contributor, FIRST_INDEX, t->count, out.host);
    expect_alike(t, out, "draw gives other elements than the host");
    return out;
}

static twin check_combine(trial *t, cc_arithmetic arithmetic, twin left, twin right)
{
    const cc_plain_type *type = &t->recipes->type;
    const twin out = new_twin(t);

    must(t->kernels->combine(t->stream, arithmetic, type, left.device, right.device, out.device, t->count));
    for (size_t i = 0; i < t->count; i++)
        cc_set_bits_at(out.host, type->size, i,
                       cc_combine_bits(arithmetic, type, cc_bits_at(left.host, type->size, i),
                                       cc_bits_at(right.host, type->size, i)));
    expect_alike(t, out, "combine gives other elements than the host");
    return out;
}

static uint64_t digest_of(const trial *t, twin elements, uint64_t place)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < t->count; i++)
        sum += cc_element_digest(place + i, cc_bits_at(elements.host, t->recipes->type.size, i));
    return sum;
}

static void check_digest(trial *t, twin elements)
{
    uint64_t *sum = filled(t, sizeof *sum, 0);

    must(t->kernels->digest(t->stream, elements.device, t->recipes->type.size, t->count, sum));

    uint64_t *got = outcome(t, sum, sizeof *sum);
    expect(t, *got == digest_of(t, elements, 0), "digest gives another sum than the host");
    free(got);
    must(cudaFree(sum));
}

/* Digests and the order of additions are the device's own, so those are held to the elements' shares. */
static bool has_same_sums(const cc_summary_job *job, const char *elements, const char *got)
{
    const cc_summary_plan *plan = &job->plan;
    const uint64_t size = (uint64_t)job->type.size;
    cc_element_share of_digest = {0}, of_checksum = {0};
    bool same = true;

    for (uint64_t i = 0, end = 1; i < plan->elements; i++, end++) {
        const uint64_t bits = cc_bits_at(elements, job->type.size, i);
        const cc_checksum *sum = (const cc_checksum *)(got + cc_checksums_offset(plan)) +
                                 (plan->checksums ? i / plan->checksum_span : 0);

        cc_add_element_share(job, i, bits, &of_digest);
        cc_add_element_share(job, i, bits, &of_checksum);
        if (end == plan->elements || end * size % plan->digest_span == 0) {
            same &= ((const uint64_t *)got)[i * size / plan->digest_span] == of_digest.digest;
            of_digest = (cc_element_share){0};
        }
        if (plan->checksums && (end == plan->elements || end % plan->checksum_span == 0)) {
            const double slack =
                4 * DBL_EPSILON * (double)plan->checksum_span * of_checksum.magnitude + DBL_MIN;

            same &= job->type.precision ? !(fabs(sum->sum.real - of_checksum.real) > slack) &&
                                              !(fabs(sum->magnitude - of_checksum.magnitude) > slack)
                                        : sum->sum.whole == of_checksum.whole;
            of_checksum = (cc_element_share){0};
        }
    }
    for (uint32_t i = 0; i < plan->samples; i++)
        same &= cc_bits_at(got + cc_samples_offset(plan), job->type.size, i) ==
                cc_bits_at(elements, job->type.size, cc_sample_index(plan, i));
    return same;
}

/* As the result of an allreduce, which has every part of a summary. */
static void check_summary(trial *t, twin elements)
{
    const cc_summarised_call call = {t->inputs.type, cc_op_named("sum"), true, true, TERMS, 1, t->count};
    const cc_summary_job job = {cc_plan_summary(&call, true, bytes_of(t)), t->recipes->type, 1, true};
    void *summary = filled(t, job.plan.summary_bytes, 0);

    must(t->kernels->summarise(t->stream, &job, elements.device, summary));

    char *got = outcome(t, summary, job.plan.summary_bytes);
    expect(t, has_same_sums(&job, elements.host, got), "summarise gives another summary than the host");
    free(got);
    must(cudaFree(summary));
}

/* The device lists the undecided elements in any order, each once. */
static void compare_filtering(const trial *t, int term_count, twin results, const cc_filter_result *got)
{
    const int32_t size = t->recipes->type.size;
    bool *is_undecided = cc_alloc(t->count, sizeof *is_undecided);
    unsigned undecided_count = 0, too_wide = 0;

    for (uint32_t i = 0; i < t->count; i++) {
        const cc_proof proof = cc_prove_element(t->recipes, term_count, FIRST_INDEX + i, FIRST_PLACE + i,
                                                cc_bits_at(results.host, size, i));

        is_undecided[i] = proof == CC_UNDECIDED;
        undecided_count += is_undecided[i];
        too_wide += proof == CC_PROVED_TOO_WIDE;
    }
    expect(t,
           got->digest == digest_of(t, results, FIRST_PLACE) && got->undecided_count == undecided_count &&
               got->too_wide == too_wide,
           "the filter gives another digest or other counts than the host");
    for (size_t i = 0; i < cc_min_size(undecided_count, CC_MOST_UNDECIDED); i++) {
        const uint32_t place = got->listed[i].place;

        expect(t,
               place < t->count && is_undecided[place] &&
                   got->listed[i].bits == cc_bits_at(results.host, size, place),
               "the filter lists other elements than the host");
        is_undecided[place] = false;
    }
    free(is_undecided);
}

static void check_filter(trial *t, int term_count, twin results)
{
    const size_t term_bytes = (size_t)term_count * sizeof *t->recipes;
    cc_element_recipe *terms = filled(t, term_bytes, 0);
    cc_filter_result *filtered = filled(t, sizeof *filtered, 0);

    must(cudaMemcpyAsync(terms, t->recipes, term_bytes, cudaMemcpyHostToDevice, t->stream));
    must(t->kernels->filter(t->stream, terms, term_count, FIRST_INDEX, t->count, results.device, FIRST_PLACE,
                            filtered));

    cc_filter_result *got = outcome(t, filtered, sizeof *filtered);
    compare_filtering(t, term_count, results, got);
    free(got);
    must(cudaFree(terms));
    must(cudaFree(filtered));
}

/* `op` is sum, or NULL for data that is only moved. */
static void check_inputs(trial *t, const cc_type *type, const cc_op *op, cc_family family, uint32_t count)
{
    t->inputs = (cc_inputs){type, op, family, TERMS, .seed = count, .kernels = cc_kernels_best()};
    t->count = count;

    const twin left = check_draw(t, 0), right = check_draw(t, 1), sum = check_combine(t, CC_SUM, left, right);
    static const cc_arithmetic others[] = {CC_PROD, CC_MIN, CC_MAX};
    for (size_t i = 0; !op && i < CC_COUNT_OF(others); i++)
        free_twin(check_combine(t, others[i], left, right));
    check_digest(t, left);
    check_summary(t, left);
    /* Right results, and then wrong ones. */
    check_filter(t, op ? TERMS : 1, op ? sum : left);
    check_filter(t, op ? TERMS : 1, right);
    free_twin(left);
    free_twin(right);
    free_twin(sum);
}

static void check_delay(trial *t)
{
    const double seconds = 0.05, start = cc_now();

    must(t->kernels->delay(t->stream, seconds));
    finish(t);
    t->launches++;
    /* The device's timer is coarse. */
    if (cc_now() - start < 0.9 * seconds) {
        printf("FAIL  delay of %g s took %g s\n", seconds, cc_now() - start);
        exit(CC_EXIT_FAILED);
    }
}

int main(void)
{
    static const cc_family drawn_on_device[] = {CC_WITNESS, CC_RANDOM, CC_WIDE, CC_CANCELLING, CC_GRADIENT};
    static const char *const types[] = {"i8",   "u8",   "i32", "u32",  "i64", "u64",
                                        "e4m3", "e5m2", "f16", "bf16", "f32", "f64"};
    /* Around a warp and a block, and more than the largest grid has threads. */
    static const uint32_t edges[] = {1, 31, 33, 255, 256, 257, (1 << 20) + 257};
    const uint32_t overflows_the_list = 2 * CC_MOST_UNDECIDED + 1;
    const cc_op *sum = cc_op_named("sum");
    trial t = {.kernels = cc_device_kernels()};

    must(t.kernels->load());
    must(cudaStreamCreateWithFlags(&t.stream, cudaStreamNonBlocking));
    for (size_t i = 0; i < CC_COUNT_OF(types); i++) {
        const cc_type *type = cc_type_named(types[i]);

        check_inputs(&t, type, NULL, CC_RANDOM, overflows_the_list);
        for (size_t k = 0; type->format && k < CC_COUNT_OF(drawn_on_device); k++)
            if (cc_family_applies(drawn_on_device[k], type, sum))
                check_inputs(&t, type, sum, drawn_on_device[k], overflows_the_list);
    }
    for (size_t i = 0; i < CC_COUNT_OF(edges); i++)
        check_inputs(&t, cc_type_named("f32"), sum, CC_RANDOM, edges[i]);
    check_delay(&t);
    must(cudaStreamDestroy(t.stream));
    printf("%d launches agree with the host\n", t.launches);
    return CC_EXIT_HELD;
}
