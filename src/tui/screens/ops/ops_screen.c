/* Screen 3: the full op table with the selected row's spread, or a flame graph of the window. */
#include "../../frame/frame.h"
#include "../../viewer.h"
#include "flame.h"

#include <proftop/analysis/advice.h>

enum { PANEL_HEIGHT = 8, NUMBER_WIDTH = 9 };

/* What the spread or the flame graph is of. */
struct subject {
    uint64_t version;
    struct span window;
    bool is_flame;
    enum side side;
    atom name, shape; /* of the row, for a spread */
};

struct ops_state {
    struct rect title, table, panel;
    bool shows_flame;
    struct subject subject;
    struct op_spread spread;
    struct flame_view flame;
};

static struct ops_state *state_of(const struct viewer *viewer)
{
    return viewer_state_of(viewer, &ops_screen);
}

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->run->tiles.count ? NULL : HOW_TO_PROFILE;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct ops_state *screen = state_of(viewer);
    screen->title = take_top(&area, 1);
    int panel_height = MIN(PANEL_HEIGHT + area.height / 10 - 2, area.height / 2);
    screen->panel = take_bottom(&area, viewer->maximised || screen->shows_flame ? 0 : panel_height);
    screen->table = area;
    op_pane_settle(viewer, area.height);
}

static bool is_same_subject(const struct subject *a, const struct subject *b)
{
    return a->version == b->version && span_equals(a->window, b->window) &&
           a->is_flame == b->is_flame && a->side == b->side && a->name == b->name &&
           a->shape == b->shape;
}

/* These go through every slice of the window, so they wait until a frame needs them. */
static void refresh(struct viewer *viewer)
{
    struct ops_state *screen = state_of(viewer);
    const struct op_row *row = op_pane_selection(&viewer->ops);
    struct scope scope = viewer_scope(viewer);
    struct subject wanted = {viewer->version, scope.window, screen->shows_flame, viewer->ops.side};
    if (row && !screen->shows_flame) {
        wanted.name = row->name;
        wanted.shape = row->shape;
    }
    if (is_same_subject(&wanted, &screen->subject))
        return;
    screen->subject = wanted;
    vector_free(&screen->spread.linked);
    screen->spread = (struct op_spread){0};
    if (screen->shows_flame)
        flame_show(&screen->flame, flame_graph_of(viewer->run, scope, wanted.side), wanted.side);
    else if (row)
        screen->spread = op_spread_of(
            viewer->run, scope, &(struct op_choice){.row = row, .grouping = viewer->ops.grouping});
}

static void draw_histogram(const struct op_spread *spread, int colour, struct canvas *canvas,
                           struct rect area)
{
    struct pen pen = pen_at(canvas, take_top(&area, 1), 0);
    const int64_t values[] = {spread->p50_ns, spread->p90_ns, spread->p99_ns};
    static const char *const names[] = {"p50 ", " p90 ", " p99 "};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        pen_write(&pen, FAINT, names[i]);
        pen_write(&pen, PLAIN,
                  is_complete(spread->completeness) ? format_duration(values[i]).text : "-");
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
    const struct op_spread *spread = &state_of(viewer)->spread;
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, false);
    pen_write(&pen, PLAIN, " ");
    pen_write_fitted(&pen, BOLD, atom_text(row->name), pen_room(&pen) - 1);
    pen_write(&pen, PLAIN, " ");
    if (!is_complete(spread->completeness))
        draw_lack(pen_at(canvas, take_top(&area, 1), 0), spread->completeness);
    take_left(&area, 1);
    if (!spread->count)
        return;
    draw_histogram(spread, role_colour(row->role), canvas,
                   take_left(&area, MAX(area.width / 2, 38)));
    take_left(&area, 2);
    pen = pen_at(canvas, take_top(&area, 1), 0);
    if (spread->linked.count)
        pen_write(&pen, FAINT,
                  row->side == SIDE_DEVICE ? "Device time by launching op"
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
    const struct ops_state *screen = state_of(viewer);
    refresh(viewer);
    draw_window_rule(viewer, canvas, screen->title, false);
    if (screen->shows_flame)
        flame_draw(&screen->flame, canvas, screen->table);
    else
        op_pane_draw(viewer, canvas, screen->table, true);
    if (op_pane_selection(&viewer->ops) && screen->panel.height)
        draw_panel(viewer, op_pane_selection(&viewer->ops), canvas, screen->panel);
}

static bool act(struct viewer *viewer, enum action action)
{
    struct ops_state *screen = state_of(viewer);
    if (action == SWITCH_FLAME) {
        screen->shows_flame = !screen->shows_flame;
        screen->flame.selected = 0;
        screen->flame.root = 0;
        /* Device work does not nest. */
        if (screen->shows_flame && viewer->ops.side == SIDE_DEVICE)
            op_pane_act(viewer, SWITCH_SIDE, false);
        return true;
    }
    if (!screen->shows_flame)
        return op_pane_act(viewer, action, true);
    refresh(viewer);
    return flame_act(&screen->flame, action, screen->table.width) ||
           op_pane_act(viewer, action, false);
}

static void *create(void)
{
    return allocate_zeroed(1, sizeof(struct ops_state));
}

static void destroy(void *state)
{
    struct ops_state *screen = state;
    vector_free(&screen->spread.linked);
    flame_free(&screen->flame);
    free(screen);
}

static struct completeness completeness(const struct viewer *viewer)
{
    const struct ops_state *screen = state_of(viewer);
    if (screen->shows_flame)
        return screen->flame.graph.completeness;
    return completeness_of_both(viewer->ops.table.completeness, screen->spread.completeness);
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
    return state_of(viewer)->shows_flame ? flame : table;
}

const struct screen ops_screen = {
    .name = "Ops",
    .opener = SHOW_OPS,
    .where = ON_OPS,
    .reads_every_slice = true,
    .create = create,
    .destroy = destroy,
    .what_is_missing = what_is_missing,
    .settle = settle,
    .draw = draw,
    .completeness = completeness,
    .act = act,
    .hints = hints,
    .copy = op_pane_copy,
};
