#include "flame.h"

#include <assert.h>

enum { FIGURES_WIDTH = 32 };

void flame_show(struct flame_view *view, struct flame_graph graph, enum side side)
{
    flame_free(view);
    view->graph = graph;
    view->side = side;
    if (view->selected >= graph.nodes.count)
        view->selected = 0;
    if (view->root >= graph.nodes.count)
        view->root = 0;
}

void flame_free(struct flame_view *view)
{
    vector_free(&view->graph.nodes);
}

static const struct flame_node *node_at(const struct flame_view *view, uint32_t index)
{
    assert(index < view->graph.nodes.count);
    return &view->graph.nodes.items[index];
}

static struct span columns_of(const struct flame_view *view, const struct flame_node *node,
                              int width)
{
    const struct flame_node *root = node_at(view, view->root);
    struct span span =
        span_shift((struct span){0, node->total_ns}, node->start_ns - root->start_ns);
    span = span_clip(span, (struct span){0, root->total_ns});
    return (struct span){scale_length(span.from, width, root->total_ns),
                         scale_length(span.to, width, root->total_ns)};
}

static void describe_selected(const struct flame_view *view, struct pen pen)
{
    const struct flame_node *selected = node_at(view, view->selected);
    pen_printf(&pen, FAINT, " %s ", side_names[view->side]);
    pen_write_fitted(&pen, BOLD, atom_text(selected->label), pen_room(&pen) - FIGURES_WIDTH);
    pen_printf(&pen, PLAIN, "  %s  %s", format_duration(selected->total_ns).text,
               format_percent(selected->total_ns, node_at(view, 0)->total_ns).text);
    if (selected->count)
        pen_printf(&pen, PLAIN, "  %s", format_count_of(selected->count, "call").text);
}

void flame_draw(const struct flame_view *view, struct canvas *canvas, struct rect area)
{
    struct rect status = take_bottom(&area, 1);
    bool is_whole = is_complete(view->graph.completeness);
    if (!is_whole)
        draw_lack(pen_at(canvas, take_top(&area, 1), 0), view->graph.completeness);
    if (!node_at(view, 0)->total_ns) {
        struct pen pen = pen_at(canvas, area, 0);
        if (is_whole)
            pen_printf(&pen, FAINT, " No %s op ran in this window.", side_names[view->side]);
        return;
    }
    describe_selected(view, pen_at(canvas, status, 0));

    const struct flame_node *selected = node_at(view, view->selected);
    int first_depth = MAX((int)selected->depth - area.height * 3 / 4, 0);
    vector_each (node, &view->graph.nodes) {
        struct span columns = columns_of(view, node, area.width);
        if (span_is_empty(columns))
            continue;
        int style = (node == selected ? BOLD : role_colour(node->role)) | FILLED;
        struct rect box = {area.x + (int)columns.from, area.y, (int)span_length(columns),
                           area.height};
        struct pen pen = pen_at(canvas, box, (int)node->depth - first_depth);
        pen_write(&pen, style, "▏");
        pen_write_left(&pen, style, pen_room(&pen) > 2 ? atom_text(node->label) : "",
                       pen_room(&pen));
    }
}

/* Its largest child, or its nearest visible neighbour of the same depth. */
static uint32_t neighbour(const struct flame_view *view, enum action action, int width)
{
    const struct flame_node *from = node_at(view, view->selected), *best = from;
    int sign = action == GO_LEFT ? -1 : 1;
    vector_each (node, &view->graph.nodes) {
        bool is_child = node->parent == view->selected && node->depth;
        bool is_beside = node->depth == from->depth && sign * (node->start_ns - from->start_ns) > 0;
        bool qualifies = action == GO_DOWN ? is_child : is_beside;
        bool is_nearer = best == from || sign * (node->start_ns - best->start_ns) < 0;
        if (qualifies && is_nearer && !span_is_empty(columns_of(view, node, width)))
            best = node;
    }
    return (uint32_t)(best - view->graph.nodes.items);
}

bool flame_act(struct flame_view *view, enum action action, int width)
{
    if (action == GO_UP)
        view->selected = node_at(view, view->selected)->parent;
    else if (action == GO_DOWN || action == GO_LEFT || action == GO_RIGHT)
        view->selected = neighbour(view, action, width);
    else if (action == CHOOSE)
        view->root = view->selected;
    else if (action == CANCEL && view->root)
        view->root = 0;
    else
        return false;
    return true;
}
