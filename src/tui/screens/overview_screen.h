/* Screen 2: from the verdict down to the findings. */
#pragma once

#include "../drawing/widgets.h"

#include <proftop/analysis/op_table.h>

struct overview_screen {
    struct rect summary, steps, costs, findings;
    struct list_position finding, step;
    bool steps_have_focus;
    struct op_table ops; /* of the insight's window */
    struct span window;
    uint64_t version;
};
