/* The flame graph, with callers above their callees. */
#pragma once

#include "../../drawing/widgets.h"

#include <proftop/analysis/op_profile.h>

struct flame_view {
    struct flame_graph graph;
    enum side side;
    uint32_t selected; /* these two are indexes of nodes */
    uint32_t root;     /* which has the whole width */
};

/* Takes over the graph, and frees the earlier one. The selection stays where it can. */
void flame_show(struct flame_view *view, struct flame_graph graph, enum side side);
/* These two need a graph to have been shown. */
void flame_draw(const struct flame_view *view, struct canvas *canvas, struct rect area);
/* Moves only to nodes that can be seen at that width. Returns false for an action that is no move.
 */
bool flame_act(struct flame_view *view, enum action action, int width);
void flame_free(struct flame_view *view);
