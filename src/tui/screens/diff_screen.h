/* The screen that `proftop diff` adds. The other screens show the run after. */
#pragma once

#include "../drawing/widgets.h"

#include <proftop/analysis/diff.h>

struct diff_screen {
    struct diff diff;
    uint64_t version;
    struct rect heading, list;
    struct list_position position;
};
