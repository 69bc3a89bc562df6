/* Short names for table rows that stay distinct. They depend on the run and not on the window. */
#pragma once

#include <proftop/model/run.h>

struct op_labels {
    struct map by_name;
};

/* Ops that share a label get the first words in which their demangled names differ, as in
 * "norm_kernel [float 8]", or else a number. */
struct op_labels op_labels_of(const struct run *run);
/* One that tells it from other ops with the same short label. */
atom op_label(const struct op_labels *labels, const struct op *op);
void op_labels_free(struct op_labels *labels);
