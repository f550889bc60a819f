/* Which items two sequences have in common. One engine serves lines and words. */
#ifndef CORE_DIFF_MATCH_H
#define CORE_DIFF_MATCH_H

#include "core/base/str.h"

struct match_item {
    struct str key;
    bool changed;
};

/*
 * Sets `changed` on the items that have no partner, so that the others are equal in order.
 * A histogram diff; where no item is rare, Myers's with a cap on its cost. Near linear in time.
 */
void match_sequences(struct match_item *left, size_t left_len, struct match_item *right,
                     size_t right_len);

#endif
