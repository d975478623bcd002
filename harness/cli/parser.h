/* harness/cli/parser.h - a command's options, from one table that also drives its help. Local. */
#ifndef CC_HARNESS_CLI_PARSER_H
#define CC_HARNESS_CLI_PARSER_H

#include "scenarios/backend.h"

#include <jansson.h>
#include <stdio.h>

enum {
    CC_LIST = 1 << 0,    /* takes commas */
    CC_PATH = 1 << 1,    /* made absolute, so that ranks and reruns find it from any folder */
    CC_RERUN = 1 << 2,   /* goes into a failure's rerun command as it was typed */
    CC_NARROWS = 1 << 3, /* chooses cases, which --case does by itself */
    CC_NOT_FOR_AUDIT = 1 << 4,
    CC_ONLY_FOR_AUDIT = 1 << 5,
    CC_WHOLE_RUN = 1 << 6,      /* belongs to no entry of a suite */
    CC_REPEATS = 1 << 7,        /* can be given several times */
    CC_ADDS = 1 << 8,           /* likewise, and adds to a suite's values where others replace them */
    CC_MAY_BE_PATH = 1 << 9,    /* the value can be a path, which its setter deals with */
    CC_PREFIXED_PATH = 1 << 10, /* likewise, but only after "plugin:" or "@" */
    CC_NAMES_HOSTS = 1 << 11,   /* replaces a suite's value of every option that does */
    CC_FIRST_WINS = 1 << 12,    /* so what it adds goes before a suite's values */
    CC_KEYED =
        1 << 13, /* has no setter: its target is a JSON object, which gets the value under the option's key */
    CC_SETUP = 1 << 14,          /* says which build is tested, or where, and not what the cases mean */
    CC_FOLDER_OR_NAME = 1 << 15, /* a bare word is a path only if a folder has that name */
};

/* `value` is NULL for a switch, and one item of a list. */
typedef cc_status cc_setter(void *target, const char *value, cc_error *err);

typedef struct {
    cc_label label;
    const char *value; /* how help names it; NULL for a switch */
    unsigned flags;
    cc_setter *set;
    size_t offset; /* of the setter's target within the parser's */
} cc_option;

typedef struct {
    const cc_table *options;
    void *target;
    cc_setter *take_argument; /* for words that are no option; or NULL */
    cc_text *rerun;           /* collects the options with CC_RERUN */
    json_t *collected;        /* if it is set, options are only noted in it, as choices.h describes */

    const cc_option *narrowing; /* one that was given with CC_NARROWS */
} cc_parser;

cc_status cc_parse_words(cc_parser *parser, int count, char **words, cc_error *err);

const cc_option *cc_option_at(const cc_table *options, size_t index);

/* Its name without the dashes, as in files. */
const char *cc_option_key(const cc_option *option);

/* `given` is NULL for a switch. */
cc_status cc_apply_option(cc_parser *parser, const cc_option *option, const char *given, cc_error *err);

/* The value, with any path in it taken from the absolute `folder`, or from here if that is NULL. A new
 * string. */
json_t *cc_anchored_value(const cc_option *option, const char *value, const char *folder);

void cc_print_option(FILE *out, const cc_option *option);
void cc_print_options(FILE *out, const cc_table *options);

/* Their targets are a bool, a string that is freed first, a double, and a JSON array. */
cc_setter cc_set_true, cc_set_text, cc_set_seconds, cc_append_word;

/* For setters. `name` can be "all". */
cc_status cc_add_row(cc_set *set, const cc_table *table, const char *name, cc_error *err);

/* A bare name that is not in this folder stays as it is, for whoever searches a path. The caller frees it. */
char *cc_absolute_path(const char *path);

#endif
