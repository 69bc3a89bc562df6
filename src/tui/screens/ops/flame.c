/* The flame graph, with callers above their callees. */
#include "../../viewer.h"

#include <inttypes.h>

static struct span columns_of(const struct ops_screen *screen, const struct flame_node *node)
{
    const struct flame_node *root = &screen->flame.items[screen->root];
    int width = screen->table.width;
    struct span span =
        span_shift((struct span){0, node->total_ns}, node->start_ns - root->start_ns);
    span = span_clip(span, (struct span){0, root->total_ns});
    return (struct span){scale_length(span.from, width, root->total_ns),
                         scale_length(span.to, width, root->total_ns)};
}

void flame_draw(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct ops_screen *screen = &viewer->ops_screen;
    const struct flame_node *selected = &screen->flame.items[screen->selected];
    struct pen pen = pen_at(canvas, take_bottom(&area, 1), 0);
    if (!screen->flame.items[0].total_ns) {
        pen = pen_at(canvas, area, 0);
        pen_printf(&pen, FAINT, " No %s op ran in this window.", side_names[viewer->ops.side]);
        return;
    }
    pen_printf(&pen, FAINT, " %s ", side_names[viewer->ops.side]);
    pen_write_fitted(&pen, BOLD, atom_text(selected->label), pen_room(&pen) - 32);
    pen_printf(&pen, PLAIN, "  %s  %s", format_duration(selected->total_ns).text,
               format_percent(selected->total_ns, screen->flame.items[0].total_ns).text);
    if (selected->count)
        pen_printf(&pen, PLAIN, "  %s", format_count_of(selected->count, "call").text);
    int first_depth = MAX((int)selected->depth - area.height * 3 / 4, 0);
    vector_each (node, &screen->flame) {
        struct span columns = columns_of(screen, node);
        if (span_is_empty(columns))
            continue;
        int style = (node == selected ? BOLD : role_colour(node->role)) | FILLED;
        pen = pen_at(canvas,
                     (struct rect){area.x + (int)columns.from, area.y, (int)span_length(columns),
                                   area.height},
                     (int)node->depth - first_depth);
        pen_write(&pen, style, "▏");
        pen_write_left(&pen, style, pen_room(&pen) > 2 ? atom_text(node->label) : "",
                       pen_room(&pen));
    }
}

/* Its largest child, or its nearest visible neighbour of the same depth. */
static uint32_t neighbour(const struct ops_screen *screen, enum action action)
{
    const struct flame_node *from = &screen->flame.items[screen->selected], *best = from;
    int sign = action == GO_LEFT ? -1 : 1;
    vector_each (node, &screen->flame) {
        bool qualifies = action == GO_DOWN ? node->parent == screen->selected && node->depth
                                           : node->depth == from->depth &&
                                                 sign * (node->start_ns - from->start_ns) > 0;
        if (qualifies && !span_is_empty(columns_of(screen, node)) &&
            (best == from || sign * (node->start_ns - best->start_ns) < 0))
            best = node;
    }
    return (uint32_t)(best - screen->flame.items);
}

bool flame_act(struct viewer *viewer, enum action action)
{
    struct ops_screen *screen = &viewer->ops_screen;
    if (action == GO_UP)
        screen->selected = screen->flame.items[screen->selected].parent;
    else if (action == GO_DOWN || action == GO_LEFT || action == GO_RIGHT)
        screen->selected = neighbour(screen, action);
    else if (action == CHOOSE || (action == CANCEL && screen->root))
        screen->root = action == CHOOSE ? screen->selected : 0;
    else
        return false;
    return true;
}
