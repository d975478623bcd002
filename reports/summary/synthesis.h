/* reports/summary/synthesis.h - what `synth` found, for people. Local. */
#ifndef CC_REPORTS_SUMMARY_SYNTHESIS_H
#define CC_REPORTS_SUMMARY_SYNTHESIS_H

#include "support/text.h"

#include <jansson.h>
#include <stdio.h>

/* `report` is what `synth --json` prints. */
void cc_print_synthesis(FILE *out, const json_t *report);

/* In the unit that suits it. */
void cc_add_time(cc_text *text, double seconds);

#endif
