#include "../../viewer.h"

#include <proftop/analysis/advice.h>

#include <string.h>

enum { PANEL_HEIGHT = 8, NUMBER_WIDTH = 9 };

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->run->parts.count ? NULL : HOW_TO_PROFILE;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct ops_screen *screen = &viewer->ops_screen;
    screen->title = take_top(&area, 1);
    screen->panel =
        take_bottom(&area, viewer->maximised || screen->shows_flame
                               ? 0
                               : MIN(PANEL_HEIGHT + area.height / 10 - 2, area.height / 2));
    screen->table = area;
    op_pane_settle(viewer, area.height);
}

/* These go through every slice of the window, so they wait until a frame needs them. */
static void refresh(struct viewer *viewer)
{
    struct ops_screen *screen = &viewer->ops_screen;
    const struct op_row *row = op_pane_selection(&viewer->ops);
    struct scope scope = viewer_scope(viewer);
    struct map_key wanted = {viewer->ops.side << 1 | screen->shows_flame,
                             row && !screen->shows_flame ? row->name : 0,
                             row && !screen->shows_flame ? row->shape : 0};
    if (screen->version == viewer->version && span_equals(screen->window, scope.window) &&
        memcmp(&wanted, &screen->spread_of, sizeof wanted) == 0)
        return;
    ops_screen_free(screen);
    screen->version = viewer->version;
    screen->window = scope.window;
    screen->spread_of = wanted;
    screen->spread = (struct op_spread){0};
    if (screen->shows_flame)
        screen->flame = flame_graph_of(viewer->run, scope, viewer->ops.side);
    else if (row)
        screen->spread = op_spread_of(
            viewer->run, scope, &(struct op_choice){.row = row, .grouping = viewer->ops.grouping});
    screen->selected = screen->selected < screen->flame.count ? screen->selected : 0;
    screen->root = screen->root < screen->flame.count ? screen->root : 0;
}

static void draw_histogram(const struct op_spread *spread, int colour, struct canvas *canvas,
                           struct rect area)
{
    struct pen pen = pen_at(canvas, take_top(&area, 1), 0);
    const int64_t values[] = {spread->p50_ns, spread->p90_ns, spread->p99_ns};
    static const char *const names[] = {"p50 ", " p90 ", " p99 "};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        pen_write(&pen, FAINT, names[i]);
        pen_write(&pen, PLAIN, format_duration(values[i]).text);
    }
    int bin_width = MAX(area.width / HISTOGRAM_BINS, 1);
    area.width = MIN(area.width, bin_width * HISTOGRAM_BINS);
    pen = pen_at(canvas, take_bottom(&area, 1), 0);
    pen_printf(&pen, FAINT, "%s, log scale", format_duration(spread->min_ns).text);
    pen_write_right(&pen, FAINT, format_duration(spread->max_ns).text, pen_room(&pen));
    uint64_t tallest = 1;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        tallest = MAX(tallest, spread->bins[bin]);
    for (int x = 0; x < area.width; x++) {
        uint64_t count = spread->bins[x / bin_width];
        draw_column(canvas, (struct rect){area.x + x, area.y, 1, area.height},
                    (double)count / (double)tallest, colour);
    }
}

static void draw_panel(const struct viewer *viewer, const struct op_row *row, struct canvas *canvas,
                       struct rect area)
{
    const struct op_spread *spread = &viewer->ops_screen.spread;
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, false);
    pen_write(&pen, PLAIN, " ");
    pen_write_fitted(&pen, BOLD, atom_text(row->name), pen_room(&pen) - 1);
    pen_write(&pen, PLAIN, " ");
    take_left(&area, 1);
    if (!spread->count)
        return;
    draw_histogram(spread, role_colour(row->role), canvas,
                   take_left(&area, MAX(area.width / 2, 38)));
    take_left(&area, 2);
    pen = pen_at(canvas, take_top(&area, 1), 0);
    pen_write(&pen, FAINT,
              !spread->linked.count      ? ""
              : row->side == SIDE_DEVICE ? "Device time by launching op"
                                         : "Device work that it launches");
    for (int line = 0; line < MIN(area.height, (int)spread->linked.count); line++) {
        pen = pen_at(canvas, area, line);
        pen_write_left(&pen, PLAIN, atom_text(spread->linked.items[line].label),
                       MIN(pen_room(&pen) - NUMBER_WIDTH - 1, 60));
        pen_write_right(&pen, PLAIN, format_duration(spread->linked.items[line].ns).text,
                        NUMBER_WIDTH);
    }
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    const struct ops_screen *screen = &viewer->ops_screen;
    refresh(viewer);
    draw_window_rule(viewer, canvas, screen->title, false);
    if (screen->shows_flame)
        flame_draw(viewer, canvas, screen->table);
    else
        op_pane_draw(viewer, canvas, screen->table, true);
    if (op_pane_selection(&viewer->ops) && screen->panel.height)
        draw_panel(viewer, op_pane_selection(&viewer->ops), canvas, screen->panel);
}

static bool act(struct viewer *viewer, enum action action)
{
    struct ops_screen *screen = &viewer->ops_screen;
    if (action == SWITCH_FLAME) {
        screen->shows_flame = !screen->shows_flame;
        screen->selected = screen->root = 0;
        /* Device work does not nest. */
        if (screen->shows_flame && viewer->ops.side == SIDE_DEVICE)
            op_pane_act(viewer, SWITCH_SIDE, false);
        return true;
    }
    if (screen->shows_flame)
        refresh(viewer);
    return (screen->shows_flame && flame_act(viewer, action)) ||
           op_pane_act(viewer, action, !screen->shows_flame);
}

static const struct hint *hints(const struct viewer *viewer)
{
    static const struct hint table[] = {{SORT_LEFT, SORT_RIGHT, "sort", 7},
                                        {SEARCH, NO_ACTION, "filter", 3},
                                        {SWITCH_SIDE, NO_ACTION, "side", 6},
                                        {GROUP, NO_ACTION, "group", 4},
                                        {SWITCH_FLAME, NO_ACTION, "flame", 5},
                                        {CHOOSE, NO_ACTION, "slowest", 2},
                                        {PREVIOUS_STEP, NEXT_STEP, "step", 1},
                                        {COPY_TEXT, NO_ACTION, "copy", 0},
                                        {SHOW_HELP, NO_ACTION, "help", 9},
                                        {QUIT, NO_ACTION, "quit", 8},
                                        {0}};
    static const struct hint flame[] = {
        {GO_LEFT, GO_RIGHT, "across", 2},      {GO_DOWN, GO_UP, "deeper", 3},
        {CHOOSE, NO_ACTION, "widen", 4},       {SWITCH_SIDE, NO_ACTION, "side", 1},
        {SWITCH_FLAME, NO_ACTION, "table", 5}, {SHOW_HELP, NO_ACTION, "help", 7},
        {QUIT, NO_ACTION, "quit", 6},          {0}};
    return viewer->ops_screen.shows_flame ? flame : table;
}

const struct screen ops_screen = {"Ops",  SHOW_OPS, ON_OPS, what_is_missing,
                                  settle, draw,     act,    hints};

void ops_screen_free(struct ops_screen *screen)
{
    vector_free(&screen->spread.linked);
    vector_free(&screen->flame);
}
