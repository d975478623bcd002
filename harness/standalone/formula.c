#include "harness/standalone/formula.h"

#include "support/memory.h"

enum { PLENTY = 1 << 24 };

/* Every whole number from 0 to this is a value. */
static int largest_of(const cc_pattern *p)
{
    const cc_type *type = p->type;

    if (cc_is_encoded(p))
        return 1 << type->format->precision;
    return type->scalar_size == 1 ? INT8_MAX : type->scalar_size == 2 ? INT16_MAX : PLENTY;
}

/* From 1 to at most `most`, which is 3 or more. The period is a prime, so it fits no length of a segment. */
static const char *mixed(cc_source *source, int most)
{
    static const int primes[] = {97, 61, 31, 13, 7, 3};
    size_t i = 0;

    while (i + 1 < CC_COUNT_OF(primes) && primes[i] > most)
        i++;
    return cc_code(source, "1 + (i + 1) * (rank + 1) %% %d", primes[i]);
}

static const char *moved(const cc_pattern *p)
{
    if (p->type->group == CC_LOGICAL)
        return "(rank + i) % 3 == 0";
    if (p->type->scalar_size == 1)
        return "1 + (17 * rank + i) % 113";
    return p->type->scalar_size == 2 ? "1000 * (rank % 30 + 1) + i % 997" : "10000 * (rank + 1) + i % 9973";
}

static const char *number(cc_source *source, const cc_pattern *p)
{
    if (!p->op)
        return moved(p);

    const int largest = largest_of(p),
              share = largest / p->size / (p->op->arithmetic == CC_PREMUL_SUM ? 3 : 1);
    switch (p->op->arithmetic) {
    case CC_SUM:
    case CC_AVG:
    case CC_PREMUL_SUM:
        return share >= 3 ? mixed(source, share) : "(rank + i) % RANKS < 2 ? 1 + (rank + i / 2) % 3 : 0";
    case CC_PROD:
        return largest < 64 ? "(rank + i) % RANKS < 2 ? 1 + (rank + i / 2) % 2 : 1"
                            : "(rank + i) % RANKS < 2 ? 2 + (2 * rank + i) % 7 : 1";
    case CC_LAND:
    case CC_LOR:
    case CC_LXOR:
        return "((i + 1) >> rank % 8) % 2";
    case CC_BAND:
        return "127 - (1 << (rank + i) % 7)";
    case CC_BOR:
        return "1 << (rank + i) % 7";
    case CC_BXOR:
        return "64 + (i + 1) * (rank + 1) % 61";
    case CC_COMPOSE:
        return cc_code(source, "((2ull * rank + 3) << %zu) + %s", 4 * p->type->size, mixed(source, largest));
    default:
        return mixed(source, largest);
    }
}

const char *cc_input_function(cc_source *source, const cc_pattern *p)
{
    const char *type = cc_value_type(source, p), *value = number(source, p);

    if (p->type->group == CC_PAIR)
        value = cc_code(source, "(%s){%s, rank}", type, value);
    else if (p->type->group == CC_COMPLEX)
        value = cc_code(source, "(%s) * %s", value,
                        p->op && p->op->arithmetic == CC_PROD ? "(rank < 4 ? 1 + 2 * I : 1)" : "(1 + 2 * I)");
    return cc_define_function(source, "input",
                              cc_code(source, "static %s @(int rank, long i) { return %s; }", type, value));
}

bool cc_formula_is_exact(const cc_pattern *p)
{
    return !p->op || !p->type->format || (p->op->arithmetic != CC_AVG && p->op->arithmetic != CC_PREMUL_SUM);
}
