/* synth/routing/picture.h - a plan's topology with the load of each link, for reports. Local. */
#ifndef CC_SYNTH_ROUTING_PICTURE_H
#define CC_SYNTH_ROUTING_PICTURE_H

#include <jansson.h>

/* A new object, as docs/reports.md describes it. NULL if the word names no plan, or one too large to draw. */
json_t *cc_plan_picture(const char *word);

#endif
