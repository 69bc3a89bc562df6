/* The critical path of the mean step or of a window, by op; and the ops to blame for its parts. */
#pragma once

#include <proftop/analysis/op_labels.h>
#include <proftop/analysis/step_table.h>

struct path_row {
    enum side side;
    atom name;
    const struct op *op; /* NULL for time that belongs to none */
    int64_t ns;
};

struct critical_path {
    VECTOR(struct path_row) rows; /* largest first */
    int64_t ns;                   /* their sum */
};

/* The mean over those rows whose summaries are in memory. Valid as long as their run. */
struct critical_path critical_path_of(const step_row_list *steps);
void critical_path_free(struct critical_path *path);
atom path_row_label(const struct op_labels *labels, const struct path_row *row);

/* Valid as long as its run. */
struct blame {
    const struct op *op, *caller; /* NULL for none */
    int64_t ns;                   /* on the mean of the rows */
    uint64_t times;
    struct span longest;        /* on the run clock */
    const struct step_row *row; /* that holds the longest */
};

/* The op with the most of that part. Its `ns` is 0 if there is none. */
struct blame most_to_blame(const step_row_list *steps, enum step_part part);
