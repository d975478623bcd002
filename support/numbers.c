#include "support/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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
        return cc_fail(err, CC_ERR_INPUT, "'%s' is not a whole number such as 12, 64K or 4M", text);
    if (too_large || number < least || number > most)
        return cc_fail(err, CC_ERR_INPUT, "%s is out of range: it must be from %" PRIu64 " to %" PRIu64, text,
                       least, most);
    *value = number;
    return CC_OK;
}

cc_status cc_parse_seconds(const char *text, double *seconds, cc_error *err)
{
    const double year = 365 * 24 * 3600.0;
    char *end;

    *seconds = strtod(text, &end);
    if (end == text || (*end && strcmp(end, "s") != 0) || !(*seconds > 0 && *seconds <= year))
        return cc_fail(err, CC_ERR_INPUT, "'%s' is not a number of seconds above 0 and within a year", text);
    return CC_OK;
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
