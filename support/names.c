#include "support/names.h"

#include "support/assert.h"
#include "support/memory.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_COMPARED = 64 };

const cc_label *cc_table_label(const cc_table *table, size_t index)
{
    CC_ASSERT(index < table->count);
    return (const void *)((const char *)table->rows + index * table->row_size);
}

bool cc_same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a == '-' || *a == '_')
            a++;
        while (*b == '-' || *b == '_')
            b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

/* Copies the next of the aliases at `*rest`, if there is one. */
static bool next_alias(const char **rest, char alias[LONGEST_COMPARED])
{
    const size_t length = *rest ? strcspn(*rest, " ") : 0;

    if (!length)
        return false;
    *(char *)mempcpy(alias, *rest, cc_min_size(length, LONGEST_COMPARED - 1)) = '\0';
    *rest += length + ((*rest)[length] == ' ');
    return true;
}

const char *cc_without_mpi_prefix(const char *name)
{
    return strncasecmp(name, "MPI_", 4) == 0 ? name + 4 : name;
}

static const char *without_module(const char *name)
{
    static const char *const modules[] = {"torch.", "distributed.", "dist.", "ReduceOp."};

    for (size_t i = 0; i < CC_COUNT_OF(modules); i++)
        name += strncmp(name, modules[i], strlen(modules[i])) == 0 ? strlen(modules[i]) : 0;
    return name;
}

int cc_table_index(const cc_table *table, const char *name)
{
    char alias[LONGEST_COMPARED];

    /* Every rank reads each case's id, whose names are spelt as the tables have them. */
    for (size_t i = 0; i < table->count; i++) {
        const char *own = cc_table_label(table, i)->name;

        if (own[0] == name[0] && strcmp(own, name) == 0)
            return (int)i;
    }
    name = without_module(cc_without_mpi_prefix(name));
    for (size_t i = 0; i < table->count; i++)
        if (cc_same_name(cc_table_label(table, i)->name, name))
            return (int)i;
    for (size_t i = 0; i < table->count; i++)
        for (const char *rest = cc_table_label(table, i)->alias; next_alias(&rest, alias);)
            if (cc_same_name(alias, name))
                return (int)i;
    return -1;
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t changed = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best =
                cc_min_size(cost[i - 1][j - 1] + changed, cc_min_size(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = cc_min_size(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

/* To the label's name or one of its aliases. An alias that was only cut short is nearest of all. */
static size_t distance_to(const cc_label *label, const char *name)
{
    size_t distance = edit_distance(name, label->name);
    char alias[LONGEST_COMPARED];

    for (const char *rest = label->alias; next_alias(&rest, alias);) {
        if (strlen(name) > 2 && strncasecmp(alias, name, strlen(name)) == 0)
            return 0;
        distance = cc_min_size(distance, edit_distance(name, alias));
    }
    return distance;
}

/* Adds each that is nearest, unless none is near enough to be what was meant. */
static void add_nearest_names(const cc_table *table, const char *name, cc_text *names)
{
    const size_t too_far = cc_min_size(strlen(name) / 3 + 2, strlen(name));
    size_t best = too_far;

    for (size_t i = 0; i < table->count; i++)
        best = cc_min_size(best, distance_to(cc_table_label(table, i), name));
    for (size_t i = 0; best < too_far && i < table->count; i++)
        if (distance_to(cc_table_label(table, i), name) == best)
            cc_text_add_item(names, " or ", "'%s'", cc_table_label(table, i)->name);
}

cc_status cc_table_find(const cc_table *table, const char *name, int *index, cc_error *err)
{
    const int found = cc_table_index(table, name);

    if (found >= 0) {
        *index = found;
        return CC_OK;
    }

    cc_text names = {0};
    add_nearest_names(table, cc_without_mpi_prefix(name), &names);
    if (names.length) {
        cc_fail(err, CC_ERR_INPUT, "unknown %s '%s'; did you mean %s?", table->noun, name, names.bytes);
    } else {
        for (size_t i = 0; i < table->count; i++)
            cc_text_add_item(&names, ", ", "%s", cc_table_label(table, i)->name);
        cc_fail(err, CC_ERR_INPUT, "unknown %s '%s'; choose from %s", table->noun, name,
                cc_text_string(&names));
    }
    cc_text_free(&names);
    return CC_ERR_INPUT;
}

char *cc_names_in(const cc_table *table, cc_set members)
{
    cc_text names = {0};

    for (size_t row = 0; row < table->count; row++)
        if (members & CC_MEMBER(row))
            cc_text_add_item(&names, ", ", "%s", cc_table_label(table, row)->name);
    return names.bytes;
}
