/* What other screens may ask of the timeline. */
#pragma once

#include <proftop/analysis/search.h>

struct viewer;

/* Names a row across snapshots. Folding and pinning go by the key alone. */
struct row_id {
    struct map_key key;
    uint32_t depth;
};

/* Goes to the timeline, brings the slice's row on screen, and selects it. It can be undone. */
void timeline_reveal(struct viewer *viewer, struct slice_ref slice);
/* The same for the longest chosen slice. The footer says if the search lacks something. */
void timeline_reveal_longest(struct viewer *viewer, struct scope scope,
                             const struct op_choice *choice);
/* Goes to the next stage of the critical path, or to the first of the step at the cursor. */
void follow_critical_path(struct viewer *viewer);

/* The key is a metric's, or a scalar's run and tag. */
bool timeline_has_pinned(const struct viewer *viewer, struct map_key key);
void timeline_pin(struct viewer *viewer, struct map_key key, bool pinned);

struct row_id timeline_selected_row(const struct viewer *viewer);
/* Selects the row, and in it whatever is under the cursor. */
void timeline_return_to_row(struct viewer *viewer, struct row_id row);
