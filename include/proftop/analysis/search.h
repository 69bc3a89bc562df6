#pragma once

#include <proftop/analysis/op_table.h>
#include <proftop/analysis/slices.h>

/* Either a pattern, or a row of the op table. */
struct op_choice {
    struct pattern *pattern;
    const struct op_row *row;
    enum grouping grouping;
};

bool op_is_chosen(const struct op_choice *choice, const struct op *op);
/* A flag per op, to be freed; or NULL when the tile has no such slice. */
bool *ops_chosen_in(const struct tile *tile, const struct op_choice *choice);
/* Of a look at each chosen slice in the scope. A dropped file in which no such op ran is no loss.
 */
struct completeness completeness_of_choice(const struct run *run, struct scope scope,
                                           const struct op_choice *choice);

struct search_count {
    uint64_t count;
    struct completeness completeness;
};

/* Counts over the whole run. `workers` is NULL for all. */
struct search_count count_chosen(const struct run *run, const bool *workers,
                                 const struct op_choice *choice);

/* The nearest chosen slice past `from` in that direction, 1 or -1; without `from`, past `time`.
 * A tile with a slice of NO_INDEX means that it has to be in memory before the answer is known. */
struct slice_ref search_next(const struct run *run, const bool *workers,
                             const struct op_choice *choice, struct slice_ref from, int64_t time,
                             int direction);

struct search_result {
    struct slice_ref slice; /* NO_SLICE for none */
    struct completeness completeness;
};

/* The longest chosen slice of those in memory. */
struct search_result search_longest(const struct run *run, struct scope scope,
                                    const struct op_choice *choice);
