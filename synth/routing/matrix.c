#include "synth/routing/matrix.h"

#include "oracles/model/types.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/npy.h"
#include "support/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 1024, MOST_FILE_BYTES = 64 << 20 };

/* So that the sum of all is a whole number of 63 bits. */
#define LARGEST_BLOCK 0x1p42

static cc_status start_matrix(cc_demand *demand, cc_error *err)
{
    if (demand->count > MOST_RANKS)
        return cc_fail(err, CC_ERR_INPUT, "an alltoallv has at most %d ranks", MOST_RANKS);
    demand->matrix = cc_alloc((size_t)demand->count * (size_t)demand->count, sizeof *demand->matrix);
    return CC_OK;
}

static cc_status set_block(cc_demand *demand, int from, int to, double bytes, cc_error *err)
{
    if (!(bytes == 0 || (bytes >= 1 && bytes <= LARGEST_BLOCK)))
        return cc_fail(err, CC_ERR_INPUT, "a block has 0 bytes, or from 1 byte to 4 TiB, and not %g", bytes);
    demand->matrix[from * demand->count + to] = llround(bytes);
    return CC_OK;
}

static cc_status check_traffic(const cc_demand *demand, cc_error *err)
{
    for (int from = 0; from < demand->count; from++)
        for (int to = 0; to < demand->count; to++)
            if (from != to && demand->matrix[from * demand->count + to])
                return CC_OK;
    return cc_fail(err, CC_ERR_INPUT, "no rank sends anything to another");
}

static cc_status parse_block(const char *text, double *bytes, cc_error *err)
{
    char *end;

    *bytes = strtod(text, &end);
    return end > text && *bytes == 0 && (!*end || end[strlen(end) - 1] == 'B')
               ? CC_OK
               : cc_parse_bytes(text, bytes, err);
}

void cc_read_matrix(cc_document *d, const json_t *rows, cc_demand *demand)
{
    if (cc_document_length(d, rows) != (size_t)demand->count)
        cc_document_refuse(d, rows, "the matrix needs a row for each of the %d ranks", demand->count);
    if (d->status == CC_OK)
        cc_document_check(d, rows, start_matrix(demand, d->err));
    for (int from = 0; d->status == CC_OK && from < demand->count; from++) {
        const json_t *row = json_array_get(rows, (size_t)from);

        if (cc_document_length(d, row) != (size_t)demand->count)
            cc_document_refuse(d, row, "a row needs a size for each of the %d ranks", demand->count);
        for (int to = 0; d->status == CC_OK && to < demand->count; to++) {
            const double bytes = cc_document_quantity(d, json_array_get(row, (size_t)to), parse_block);

            if (d->status == CC_OK)
                cc_document_check(d, row, set_block(demand, from, to, bytes, d->err));
        }
    }
    if (d->status == CC_OK)
        cc_document_check(d, rows, check_traffic(demand, d->err));
}

static cc_status read_npy(const char *bytes, size_t length, cc_demand *demand, cc_error *err)
{
    const uint64_t n = (uint64_t)demand->count;
    cc_array array;

    if (cc_npy_read(bytes, length, &array, err) != CC_OK)
        return CC_ERR_INPUT;
    if (array.axes != 2 || array.extents[0] != n || array.extents[1] != n) {
        char *shape = cc_array_shape(&array);

        cc_fail(err, CC_ERR_INPUT, "its shape is %s, and the collective has %d ranks", shape, demand->count);
        free(shape);
        return CC_ERR_INPUT;
    }
    if (!array.kind || !strchr("iuf", array.kind) || array.item_bytes > sizeof(uint64_t) ||
        cc_table_index(&cc_types, array.type) < 0)
        return cc_fail(err, CC_ERR_INPUT, "its elements are %s, and not integers or floats", array.type);

    const cc_type *type = cc_type_named(array.type);
    for (uint64_t i = 0, element = 0; i < n * n; i++) {
        cc_array_copy(&array, true, i, 1, &element);

        const double value = type->format        ? (double)cc_float_load(type->format, &element)
                             : array.kind == 'i' ? (double)(int64_t)cc_integer_load(type, &element)
                                                 : (double)cc_integer_load(type, &element);
        if (set_block(demand, (int)(i / n), (int)(i % n), value, err) != CC_OK)
            return cc_fail_at(err, CC_ERR_INPUT, "element [%d, %d]", (int)(i / n), (int)(i % n));
    }
    return CC_OK;
}

typedef struct {
    char *text;
    int number;
} line;

typedef struct {
    const cc_topology *t;
    cc_demand *demand;
    char separator;
    char **cells; /* of the latest line; one more than it may have */
    int cell_count;
    int row_cells; /* of the first row of sizes */
} sheet;

/* Spreadsheets write semicolons where the comma is the decimal sign, and NumPy writes spaces. */
static char separator_of(const char *text)
{
    const char *separator = ";\t, ";

    while (separator[1] && !strchr(text, *separator))
        separator++;
    return *separator;
}

static void split(sheet *s, char *text)
{
    const char *blanks = s->separator == '\t' ? " " : " \t";

    for (s->cell_count = 0; text; s->cell_count++) {
        text += strspn(text, blanks);

        char *closing = *text == '"' ? strchr(text + 1, '"') : NULL, *cell = text + !!closing;
        char *next = strchr(closing ? closing : text, s->separator), *end = closing ? closing
                                                                            : next  ? next
                                                                                    : strchr(text, '\0');
        if (!*text && s->separator == ' ')
            break;
        text = next ? next + 1 : NULL;
        while (end > cell && strchr(blanks, end[-1]))
            end--;
        *end = '\0';
        if (s->cell_count < s->demand->count + 2)
            s->cells[s->cell_count] = cell;
    }
}

/* Any name will do, but for another rank's. A number counts the ranks from 0 or from 1. */
static bool is_label(const sheet *s, const char *text, int place)
{
    const int named = cc_device_named(s->t, text);
    double bytes;
    cc_error ignored;

    if (parse_block(text, &bytes, &ignored) != CC_OK)
        return *text && (named < 0 || named == s->demand->members[place]);
    return bytes == place || bytes == place + 1 || bytes == s->demand->members[place];
}

static cc_status check_heading(const sheet *s, cc_error *err)
{
    const int n = s->demand->count, first = s->cell_count - n;

    if (first < 0 || first > 1)
        return cc_fail(err, CC_ERR_INPUT,
                       "there are %d rows for %d ranks, so this is a heading, but it has %d cells", n + 1, n,
                       s->cell_count);
    for (int place = 0; place < n; place++)
        if (!is_label(s, s->cells[first + place], place))
            return cc_fail(
                err, CC_ERR_INPUT,
                "there are %d rows for %d ranks, so this is a heading, but column %d is '%.60s' and not '%s'",
                n + 1, n, first + place + 1, s->cells[first + place],
                s->t->devices[s->demand->members[place]].name);
    return CC_OK;
}

static cc_status read_row(const sheet *s, int from, cc_error *err)
{
    const int n = s->demand->count, first = s->cell_count - n;

    if (first == 1 && cc_device_named(s->t, s->cells[0]) >= 0 && !is_label(s, s->cells[0], from))
        return cc_fail(err, CC_ERR_INPUT,
                       "the row of '%.60s' stands where that of '%s' belongs; rows go in rank order",
                       s->cells[0], s->t->devices[s->demand->members[from]].name);
    if (first < 0 || first > 1 || (first && !is_label(s, s->cells[0], from)))
        return cc_fail(err, CC_ERR_INPUT,
                       "the row has %d cell%s; it needs a size for each of the %d ranks, perhaps after its "
                       "own rank's name",
                       s->cell_count, cc_plural((unsigned)s->cell_count), n);
    /* Otherwise 0,9,000,1 would be the name 0 and three sizes. */
    if (s->cell_count != s->row_cells)
        return cc_fail(
            err, CC_ERR_INPUT,
            "the row has %d cells, and the first has %d; name the rank in all rows or in none, and "
            "write each size with no comma or space in its digits",
            s->cell_count, s->row_cells);
    for (int to = 0; to < n; to++) {
        const char *cell = s->cells[first + to], *point = strchr(cell, '.');
        double bytes = 0;

        if (s->separator == ';' && point && strlen(point) == 4 && strspn(point + 1, "0123456789") == 3)
            return cc_fail(err, CC_ERR_INPUT,
                           "the point in '%.60s' may separate thousands; write the number without it", cell);
        if (((*cell || to != from) && parse_block(cell, &bytes, err) != CC_OK) ||
            set_block(s->demand, from, to, bytes, err) != CC_OK)
            return cc_fail_at(err, CC_ERR_INPUT, "column %d", first + to + 1);
    }
    return CC_OK;
}

/* Keeps at most `most`, and counts all. */
static int find_lines(char *text, line *lines, int most)
{
    int count = 0;

    for (int number = 1; *text; number++) {
        char *start = text;

        text += strcspn(text, "\r\n");

        char *end = text;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0';
        *end = '\0';
        if (start[strspn(start, " \t,;")] && start[strspn(start, " \t")] != '#' &&
            strncmp(start, "sep=", 4) != 0 && count++ < most)
            lines[count - 1] = (line){start, number};
    }
    return count;
}

static void drop_closing_separators(const line *lines, int count, char separator)
{
    for (int i = 0; i < count; i++)
        if (strchr(lines[i].text, '\0')[-1] != separator)
            return;
    for (int i = 0; i < count; i++)
        strchr(lines[i].text, '\0')[-1] = '\0';
}

static cc_status read_csv(const char *path, char *text, const cc_topology *t, cc_demand *demand,
                          cc_error *err)
{
    const int n = demand->count;
    line *lines = cc_alloc((size_t)n + 1, sizeof *lines);
    const int count = find_lines(text, lines, n + 1);
    sheet s = {t, demand, ',', cc_alloc((size_t)n + 2, sizeof(char *)), 0, 0};
    cc_status status = CC_OK;

    if (count < n || count > n + 1)
        status = cc_fail(err, CC_ERR_INPUT,
                         "%s has %d row%s, and needs one for each of the %d ranks, perhaps after a heading",
                         path, count, cc_plural((unsigned)count), n);
    else
        s.separator = separator_of(lines[count - 1].text);
    if (status == CC_OK)
        drop_closing_separators(lines, count, s.separator);
    for (int i = 0; status == CC_OK && i < count; i++) {
        split(&s, lines[i].text);
        if (i == count - n)
            s.row_cells = s.cell_count;
        if (!i && count == n && s.cell_count >= n && s.cell_count <= n + 1 &&
            cc_device_named(t, s.cells[s.cell_count - 1]) >= 0 &&
            parse_block(s.cells[s.cell_count - 1], &(double){0}, err) != CC_OK)
            status = cc_fail(err, CC_ERR_INPUT, "%s has %d row%s after its heading, for %d ranks", path,
                             n - 1, cc_plural((unsigned)n - 1), n);
        else if ((i < count - n ? check_heading(&s, err) : read_row(&s, i - (count - n), err)) != CC_OK)
            status = cc_fail_at(err, CC_ERR_INPUT, "%s:%d", path, lines[i].number);
    }
    free(s.cells);
    free(lines);
    return status;
}

cc_status cc_read_matrix_file(const char *path, const cc_topology *t, cc_demand *demand, cc_error *err)
{
    if (start_matrix(demand, err) != CC_OK)
        return CC_ERR_INPUT;

    FILE *file = cc_open_text(path);
    char *bytes = cc_alloc(MOST_FILE_BYTES + 1, 1);
    const size_t length = file ? fread(bytes, 1, MOST_FILE_BYTES, file) : 0;
    cc_status status = CC_OK;

    if (!file || ferror(file))
        status = cc_fail(err, CC_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (length == MOST_FILE_BYTES)
        status = cc_fail(err, CC_ERR_INPUT, "%s: a matrix has less than %d MiB", path, MOST_FILE_BYTES >> 20);
    else if (cc_is_npy(bytes, length))
        status =
            read_npy(bytes, length, demand, err) == CC_OK ? CC_OK : cc_fail_at(err, CC_ERR_INPUT, "%s", path);
    else if (strlen(bytes) < length)
        status = cc_fail(err, CC_ERR_INPUT, "%s is neither a NumPy array nor CSV; for CSV, " CC_SAVE_AS_UTF8,
                         path);
    else
        status = read_csv(path, bytes, t, demand, err);
    if (status == CC_OK && check_traffic(demand, err) != CC_OK)
        status = cc_fail_at(err, CC_ERR_INPUT, "%s", path);
    if (file)
        fclose(file);
    free(bytes);
    return status;
}
