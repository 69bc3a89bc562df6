/* Screen 4: a row per rank, worst first, with how much it delayed the others in each step. */
#pragma once

#include "../drawing/widgets.h"

struct ranks_screen {
    struct rect heading, list;
    struct list_position position;
};
