#include "harness/standalone/cells.h"

#include "support/memory.h"

#include <limits.h>
#include <stdlib.h>

cc_cells cc_cells_new(cc_source *source, int columns)
{
    columns = columns ? columns : 1;
    return (cc_cells){source, columns, false,
                      cc_alloc((size_t)source->ranks * (size_t)columns, sizeof(cc_cell))};
}

cc_cells cc_item_cells_new(cc_source *source, int columns)
{
    cc_cells cells = cc_cells_new(source, columns);

    cells.counts_items = true;
    return cells;
}

static cc_cell *cell_at(cc_cells cells, int rank, int column)
{
    return &cells.at[rank * cells.columns + column];
}

void cc_set_number(cc_cells cells, int rank, int column, long long number)
{
    *cell_at(cells, rank, column) = (cc_cell){true, number, NULL};
}

void cc_set_word(cc_cells cells, int rank, int column, const char *word)
{
    *cell_at(cells, rank, column) = (cc_cell){true, 0, word};
}

static int size_of(cc_cells cells)
{
    return cells.source->ranks * cells.columns;
}

const char *cc_items(cc_source *source, long long number)
{
    const long long unit = (long long)source->unit;

    if (!unit || !number || number % unit)
        return cc_code(source, "%lld", number);
    return number == unit ? "COUNT" : cc_code(source, "%lld * COUNT", number / unit);
}

static const char *number_text(cc_cells cells, long long number)
{
    return cells.counts_items ? cc_items(cells.source, number) : cc_code(cells.source, "%lld", number);
}

static const char *text_of(cc_cells cells, cc_cell cell)
{
    return cell.word ? cell.word : number_text(cells, cell.number);
}

static bool same(cc_cell a, cc_cell b)
{
    return a.word && b.word ? strcmp(a.word, b.word) == 0 : a.word == b.word && a.number == b.number;
}

/* Sets `into` to the cell, unless that is not set. False if `into` has another value. */
static bool merge(cc_cell *into, cc_cell cell)
{
    if (!into->is_set)
        *into = cell;
    return !cell.is_set || same(*into, cell);
}

static bool has_words(cc_cells cells)
{
    for (int i = 0; i < size_of(cells); i++)
        if (cells.at[i].word)
            return true;
    return false;
}

/* A formula is tried with the slopes between the first two neighbours that are set. */
static long long slope(cc_cells cells, int ranks_apart, int columns_apart)
{
    for (int rank = 0; rank + ranks_apart < cells.source->ranks; rank++) {
        for (int column = 0; column + columns_apart < cells.columns; column++) {
            const cc_cell from = *cell_at(cells, rank, column),
                          to = *cell_at(cells, rank + ranks_apart, column + columns_apart);

            if (from.is_set && to.is_set)
                return to.number - from.number;
        }
    }
    return 0;
}

static const char *multiple(cc_cells cells, long long factor, const char *variable)
{
    const bool is_long = llabs(factor) > INT_MAX / size_of(cells) / 2;
    const char *size =
        is_long ? cc_code(cells.source, "%lldL", llabs(factor)) : number_text(cells, llabs(factor));

    if (!factor)
        return "0";
    return cc_code(cells.source, "%s%s%s%s", factor < 0 ? "-" : "", variable,
                   strcmp(size, "1") != 0 ? " * " : "", strcmp(size, "1") != 0 ? size : "");
}

static const char *as_linear(cc_cells cells)
{
    const long long by_rank = slope(cells, 1, 0), by_block = slope(cells, 0, 1);
    cc_source *source = cells.source;
    cc_cell start = {0};

    for (int i = 0; i < size_of(cells); i++) {
        cc_cell rest = cells.at[i];

        rest.number -= by_rank * (i / cells.columns) + by_block * (i % cells.columns);
        if (!merge(&start, rest) || (rest.word && (by_rank || by_block)))
            return NULL;
    }

    const char *terms = cc_plus(source, multiple(cells, by_rank, "rank"), multiple(cells, by_block, "b"));
    const char *constant = start.is_set ? text_of(cells, start) : "0";
    return *terms == '-' ? cc_plus(source, constant, terms) : cc_plus(source, terms, constant);
}

/* The ways in which the ranks of a case fall into two sets. */
typedef enum { IS_RANK, IS_BELOW, HAS_PARITY, TEST_COUNT } test_kind;

typedef struct {
    test_kind kind;
    int bound;
    cc_cell values[2]; /* where it fails, and where it holds */
} division;

static bool divides(cc_cells cells, division *d)
{
    for (int i = 0; i < size_of(cells); i++) {
        const int rank = i / cells.columns;
        const bool holds = d->kind == IS_RANK    ? rank == d->bound
                           : d->kind == IS_BELOW ? rank < d->bound
                                                 : rank % 2 == d->bound;

        if (!merge(&d->values[holds], cells.at[i]))
            return false;
    }
    return true;
}

static bool find_division(cc_cells cells, division *d)
{
    for (test_kind kind = 0; kind < TEST_COUNT; kind++) {
        for (int bound = 0; bound < cells.source->ranks; bound++) {
            *d = (division){.kind = kind, .bound = bound};
            if (divides(cells, d))
                return true;
        }
    }
    return false;
}

static const char *test_text(cc_source *source, const division *d, bool holds)
{
    static const char *const operators[TEST_COUNT][2] = {{"!=", "=="}, {">=", "<"}, {"% 2 !=", "% 2 =="}};

    return cc_code(source, "rank %s %d", operators[d->kind][holds], d->bound);
}

static const char *as_choice(cc_cells cells)
{
    cc_source *source = cells.source;
    division d;

    if (!find_division(cells, &d))
        return NULL;
    return cc_code(source, "%s ? %s : %s", test_text(source, &d, true),
                   cc_operand(source, text_of(cells, d.values[1])),
                   cc_operand(source, text_of(cells, d.values[0])));
}

/* The one row that suits all ranks, or the one column that suits all blocks; or NULL. The caller frees it. */
static cc_cell *flatten(cc_cells cells, bool to_row)
{
    cc_cell *flat = cc_alloc((size_t)(to_row ? cells.columns : cells.source->ranks), sizeof *flat);

    for (int i = 0; i < size_of(cells); i++) {
        if (!merge(&flat[to_row ? i % cells.columns : i / cells.columns], cells.at[i])) {
            free(flat);
            return NULL;
        }
    }
    return flat;
}

static const char *list_text(cc_cells cells, const cc_cell *list, int length)
{
    cc_cell spare = {0};
    cc_text text = {0};

    for (int i = 0; !spare.word && i < size_of(cells); i++)
        spare.word = cells.at[i].word;
    for (int i = 0; i < length; i++)
        cc_text_add_item(&text, ", ", "%s", text_of(cells, list[i].is_set ? list[i] : spare));
    return cc_code(cells.source, "{%s}", cc_keep_text(cells.source, &text));
}

typedef struct {
    const char *dimensions, *values;
    bool by_rank, by_block;
} table;

static table table_of(cc_cells cells, bool needs_blocks)
{
    cc_cell *row = flatten(cells, true), *column = row || needs_blocks ? NULL : flatten(cells, false);
    table t = {"[]", NULL, !row, !column};
    cc_text rows = {0};

    if (row || column) {
        t.values = list_text(cells, row ? row : column, row ? cells.columns : cells.source->ranks);
    } else {
        for (int rank = 0; rank < cells.source->ranks; rank++)
            cc_text_add_item(&rows, ", ", "%s", list_text(cells, cell_at(cells, rank, 0), cells.columns));
        t.dimensions = cc_code(cells.source, "[][%d]", cells.columns);
        t.values = cc_code(cells.source, "{%s}", cc_keep_text(cells.source, &rows));
    }
    free(row);
    free(column);
    return t;
}

static const char *define_table(cc_cells cells, table t, const char *type, const char *name)
{
    for (int i = 0; i < size_of(cells); i++)
        type = strcmp(type, "int") == 0 && llabs(cells.at[i].number) > INT_MAX ? "long" : type;

    const char *text = cc_code(cells.source, "static const %s @%s = %s;", type, t.dimensions, t.values);
    return cc_define(cells.source, (cc_definition){CC_SECTION_TABLES, name, text, NULL});
}

static const char *as_table(cc_cells cells, const char *type, const char *name)
{
    const table t = table_of(cells, false);
    const char *whole = has_words(cells) ? cc_code(cells.source, "(%s%s)%s", type, t.dimensions, t.values)
                                         : define_table(cells, t, type, name);

    return cc_code(cells.source, "%s%s%s", whole, t.by_rank ? "[rank]" : "", t.by_block ? "[b]" : "");
}

const char *cc_expression_of(cc_cells cells, const char *type, const char *name)
{
    const char *formula = as_linear(cells), *choice = as_choice(cells);
    /* Any two values lie on a line, which would hide that one rank is special. */
    const bool prefers_choice = formula && choice && strstr(formula, "- rank") && cells.source->ranks == 2;
    const char *text = formula && !prefers_choice ? formula : choice ? choice : as_table(cells, type, name);

    free(cells.at);
    return text;
}

const char *cc_condition_of(cc_cells cells, const char *name)
{
    const char *text = as_linear(cells);
    division d;

    if (text && (strcmp(text, "0") == 0 || strcmp(text, "1") == 0))
        text = *text == '1' ? NULL : text;
    else if (find_division(cells, &d))
        text = test_text(cells.source, &d, d.values[1].number);
    else
        text = as_table(cells, "int", name);
    free(cells.at);
    return text;
}

const char *cc_number_array_of(cc_cells cells, const char *type, const char *name)
{
    const table t = table_of(cells, true);

    name = define_table(cells, t, type, name);
    free(cells.at);
    return cc_code(cells.source, "%s%s", name, t.by_rank ? "[rank]" : "");
}

const char *cc_word_array_of(cc_cells cells, const char *type, const char *name, cc_text *declarations)
{
    const table t = table_of(cells, true);

    name = cc_new_name(cells.source, name);
    cc_text_add_item(declarations, "\n", "%s %s%s = %s;", type, name, t.dimensions, t.values);
    free(cells.at);
    return cc_code(cells.source, "%s%s", name, t.by_rank ? "[rank]" : "");
}
