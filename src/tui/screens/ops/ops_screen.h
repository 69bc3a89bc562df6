/* Screen 3: the full op table with the selected row's spread, or a flame graph of the window. */
#pragma once

#include "../../drawing/widgets.h"

#include <proftop/analysis/op_profile.h>

struct viewer;

struct ops_screen {
    struct rect title, table, panel;
    struct op_spread spread;
    struct map_key spread_of; /* with the next two, what `spread` and `flame` are of */
    struct span window;
    uint64_t version;

    bool shows_flame;
    flame_graph flame;

    uint32_t selected, root;
};

void flame_draw(const struct viewer *viewer, struct canvas *canvas, struct rect area);
bool flame_act(struct viewer *viewer, enum action action);
void ops_screen_free(struct ops_screen *screen);
