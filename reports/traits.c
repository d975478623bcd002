#include "reports/traits.h"

const cc_trait cc_trait_rows[] = {
    {{"scenario", "the first part of the id", NULL}, CC_TRAIT_NAME},
    {{"collective", "see 'collcheck list collectives'", NULL}, CC_TRAIT_NAME},
    {{"algorithm", "the forced algorithm", NULL}, CC_TRAIT_NAME},
    {{"segment", "its segment size in bytes, or 0 for the default", NULL}, CC_TRAIT_NUMBER},
    {{"form", "blocking, nonblocking or persistent", NULL}, CC_TRAIT_NAME},
    {{"type", "see 'collcheck list types'", NULL}, CC_TRAIT_NAME},
    {{"op", "see 'collcheck list ops'", NULL}, CC_TRAIT_NAME},
    {{"inputs", "see 'collcheck list inputs'", NULL}, CC_TRAIT_NAME},
    {{"np", "how many processes take part", NULL}, CC_TRAIT_NUMBER},
    {{"comm", "see 'collcheck list comms'", NULL}, CC_TRAIT_NAME},
    {{"root", "the root's rank", NULL}, CC_TRAIT_NUMBER},
    {{"in_place", "whether the call is in place", NULL}, CC_TRAIT_TRUTH},
    {{"shape", "see 'collcheck list shapes'", NULL}, CC_TRAIT_NAME},
    {{"layout", "see 'collcheck list layouts'", NULL}, CC_TRAIT_NAME},
    {{"misaligned", "whether the buffers are off every vector boundary", NULL}, CC_TRAIT_TRUTH},
    {{"count", "items in a block", NULL}, CC_TRAIT_NUMBER},
    {{"bytes", "bytes in a block, holes not counted", NULL}, CC_TRAIT_NUMBER},
};

const cc_table cc_traits = CC_TABLE("trait", cc_trait_rows);
