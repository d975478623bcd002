#include "support/numbers.h"

#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* How much of `text` is a number with thousands separators, such as 65,536 or 1,024K; or 0. */
static size_t grouped_length(const char *text)
{
    static const char digits[] = "0123456789";
    size_t length = strspn(text, digits);

    if (length < 1 || length > 3 || *text == '0' || text[length] != ',')
        return 0;

    const size_t first = length;
    while (text[length] == ',' && strspn(text + length + 1, digits) == 3)
        length += strlen(",000");
    return length == first ? 0 : length + strspn(text + length, "KMGkmgi");
}

/* The first `length` bytes of `text`, with `comma` for each comma. The caller frees it. */
static char *with_commas_as(const char *comma, const char *text, size_t length)
{
    cc_text result = {0};

    for (size_t i = 0; i < length; i++)
        cc_text_add(&result, "%.*s", text[i] == ',' ? (int)strlen(comma) : 1,
                    text[i] == ',' ? comma : text + i);
    return result.bytes;
}

/* Lists such as 1,16,256 are common, so within a longer one only a round number counts. */
static bool is_ambiguous(const char *list, const char *word, size_t length)
{
    const bool stands_alone =
        (word == list || word[-1] == ' ') && length + (word[length] == ',') == strcspn(word, " ");
    char *digits = with_commas_as("", word, length);
    const unsigned long long number = strtoull(digits, NULL, 10);

    free(digits);
    return stands_alone || number % 1000 == 0 || number % 1024 == 0;
}

cc_status cc_check_commas(const char *list, cc_error *err)
{
    static const char partings[] = " ,-";

    for (const char *word = list; *(word += strspn(word, partings)); word += strcspn(word, partings)) {
        const size_t length = grouped_length(word);

        if (!length || !strchr(partings, word[length]) || !is_ambiguous(list, word, length))
            continue;

        char *number = with_commas_as("", word, length), *items = with_commas_as(", ", word, length);
        if (strstr(items, " 0"))
            cc_fail(err, CC_ERR_INPUT, "'%.*s' is ambiguous, as commas part the items of a list; write %s",
                    (int)length, word, number);
        else
            cc_fail(err, CC_ERR_INPUT, "'%.*s' is ambiguous: write %s for one number, or [%s] for a list",
                    (int)length, word, number, items);
        free(number);
        free(items);
        return CC_ERR_INPUT;
    }
    return CC_OK;
}

/* For a single value. A comma is a decimal point to some and a thousands separator to others. */
static const char *advice_on_comma(const char *text)
{
    return isdigit((unsigned char)*text) && strchr(text, ',') ? "; write one number, with no comma" : "";
}

cc_status cc_parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value, cc_error *err)
{
    static const char suffixes[] = "KMG";
    char *end;

    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    bool too_large = errno == ERANGE;
    const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;

    if (suffix) {
        too_large |= __builtin_mul_overflow(number, UINT64_C(1024) << (10 * (suffix - suffixes)), &number);
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!isdigit((unsigned char)*text) || *end)
        return cc_fail(err, CC_ERR_INPUT, "'%s' is not a whole number such as 12, 64K or 4M%s", text,
                       advice_on_comma(text));
    if (too_large || number < least || number > most)
        return cc_fail(err, CC_ERR_INPUT, "%s is out of range: it must be from %" PRIu64 " to %" PRIu64, text,
                       least, most);
    *value = number;
    return CC_OK;
}

typedef struct {
    const char *name;
    double factor;
} unit;

/* strcmp where letter case counts, as between Gb and GB; or strcasecmp. */
typedef int comparison(const char *typed, const char *name);

/* `units` ends with one that has no name. */
static cc_status parse_quantity(const char *text, const unit *units, comparison *compare, const char *example,
                                double *value, cc_error *err)
{
    char *end;
    const double number = strtod(text, &end);

    for (; end != text && number >= 0 && number <= 1e18 && !strpbrk(text, "xX") && units->name; units++) {
        if (compare(end + strspn(end, " "), units->name) == 0) {
            *value = number * units->factor;
            return CC_OK;
        }
    }
    return cc_fail(err, CC_ERR_INPUT, "'%.60s' is not %s%s", text, example, advice_on_comma(text));
}

cc_status cc_parse_bandwidth(const char *text, double *gigabytes_per_second, cc_error *err)
{
    static const unit units[] = {{"", 1},
                                 {"GB/s", 1},
                                 {"GBps", 1},
                                 {"MB/s", 1e-3},
                                 {"TB/s", 1e3},
                                 {"GiB/s", 1.073741824},
                                 {"MiB/s", 1.048576e-3},
                                 {"Gb/s", 0.125},
                                 {"Gbps", 0.125},
                                 {"Gbit/s", 0.125},
                                 {"Mb/s", 0.125e-3},
                                 {"Mbps", 0.125e-3},
                                 {"Mbit/s", 0.125e-3},
                                 {"Tb/s", 125},
                                 {"Tbps", 125},
                                 {"Tbit/s", 125},
                                 {NULL, 0}};

    return parse_quantity(text, units, strcmp, "a bandwidth such as 25, '25 GB/s' or '200 Gb/s'",
                          gigabytes_per_second, err);
}

cc_status cc_parse_bytes(const char *text, double *bytes, cc_error *err)
{
    static const unit units[] = {{"", 1},         {"B", 1},        {"kB", 1e3},     {"KB", 1e3},
                                 {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12},    {"K", 0x1p10},
                                 {"M", 0x1p20},   {"G", 0x1p30},   {"KiB", 0x1p10}, {"MiB", 0x1p20},
                                 {"GiB", 0x1p30}, {"TiB", 0x1p40}, {NULL, 0}};
    const cc_status status =
        parse_quantity(text, units, strcmp, "a size such as 4096, 16MiB or 1GB", bytes, err);

    return status == CC_OK && *bytes < 1 ? cc_fail(err, CC_ERR_INPUT, "a size is at least 1 byte") : status;
}

static cc_status parse_time(const char *text, const char *example, double *seconds, cc_error *err)
{
    static const unit units[] = {{"", 1},   {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"sec", 1},
                                 {"m", 60}, {"min", 60},  {"h", 3600},  {"hr", 3600}, {NULL, 0}};

    return parse_quantity(text, units, strcasecmp, example, seconds, err);
}

cc_status cc_parse_duration(const char *text, double *seconds, cc_error *err)
{
    return parse_time(text, "a time such as 2us or 0.5ms", seconds, err);
}

cc_status cc_parse_seconds(const char *text, double *seconds, cc_error *err)
{
    const double year = 365 * 24 * 3600.0;
    const cc_status status =
        parse_time(text, "a number of seconds, or a time such as 30m or 8h", seconds, err);

    if (status == CC_OK && !(*seconds > 0 && *seconds <= year))
        return cc_fail(err, CC_ERR_INPUT, "'%s' is not above 0 and within a year", text);
    return status;
}

cc_status cc_parse_delay(const char *text, double *seconds, cc_error *err)
{
    const cc_status status = cc_parse_duration(text, seconds, err);

    return status == CC_OK && *seconds > 0 && !strpbrk(text, "sS")
               ? cc_fail(err, CC_ERR_INPUT, "'%.60s' needs a unit, as in 2us", text)
               : status;
}

static unsigned long next_part(const char **version)
{
    char *end;
    unsigned long part = strtoul(*version, &end, 10);

    *version = *end == '.' ? end + 1 : "";
    return part;
}

int cc_compare_versions(const char *a, const char *b)
{
    while (*a || *b) {
        unsigned long left = next_part(&a), right = next_part(&b);

        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

int64_t cc_gcd(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;

        a = b;
        b = rest;
    }
    return llabs(a);
}

static int by_value(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

void cc_sort_ints(int *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void cc_sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
}
