/* harness/cli/choices.h - options as data, from a command line, a suite file or a run record. Local.
 *
 * Choices are a JSON object. A key is an option's name without its dashes, and holds an array of the values
 * as they would be typed, with paths absolute; or true or false for a switch. `synth` holds the choices of
 * that command. */
#ifndef CC_HARNESS_CLI_CHOICES_H
#define CC_HARNESS_CLI_CHOICES_H

#include "harness/cli/parser.h"
#include "support/document.h"

/* Notes one key of a mapping in a file. Relative paths start at `folder`. Returns the option, or NULL. */
const cc_option *cc_read_choice(cc_document *d, const cc_table *options, const char *key, json_t *value,
                                const char *folder, json_t *choices);

/* Puts `later` on top of `choices`. */
void cc_merge_choices(const cc_table *options, json_t *choices, json_t *later);

/* A new object: the choices that have one of the flags; or that have none of them. */
json_t *cc_choices_with(const cc_table *options, json_t *choices, unsigned flags, bool wanted);

bool cc_has_choice_with(const cc_table *options, json_t *choices, unsigned flags);
void cc_drop_choices_with(const cc_table *options, json_t *choices, unsigned flags);

/* `d` may be NULL. An error names the line of a value that came from it. */
cc_status cc_apply_choices(cc_parser *parser, json_t *choices, cc_document *d, cc_error *err);

#endif
