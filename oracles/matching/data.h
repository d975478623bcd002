/* oracles/matching/data.h - the part of calls.h that compares counts and types. Local. */
#ifndef CC_ORACLES_MATCHING_DATA_H
#define CC_ORACLES_MATCHING_DATA_H

#include "oracles/matching/description.h"
#include "oracles/matching/mismatch.h"

/* The counts and types of calls that agree with `sample` in all else. Returns whether they match. */
bool cc_match_data(cc_matching_rules rules, const cc_description *calls, int size, const cc_call_head *sample,
                   cc_mismatch *mismatch);

/* The same for an intercommunicator. */
bool cc_match_inter_data(const cc_description *calls, int size, int split, const cc_call_head *sample,
                         cc_mismatch *mismatch);

/* The same for one message. Returns the field that differs, or CC_NO_FIELD. */
cc_field cc_match_message_data(cc_matching_rules rules, const cc_payload *sent, const cc_payload *expected);

#endif
