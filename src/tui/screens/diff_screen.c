/* The screen that `proftop diff` adds. The other screens show the run after. */
#include "../drawing/step_bar.h"
#include "../viewer.h"
#include "timeline/timeline.h"

#include <proftop/analysis/diff.h>

enum { NUMBER_WIDTH = 10, SIDE_WIDTH = 8, HEADING_LINES = 8 };

struct diff_state {
    struct diff diff;
    uint64_t version;
    struct rect heading, list;
    struct list_position position;
};

static struct diff_state *state_of(const struct viewer *viewer)
{
    return viewer_state_of(viewer, &diff_screen);
}

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->options->baseline ? NULL : "To compare two runs: proftop diff BEFORE AFTER";
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct diff_state *screen = state_of(viewer);
    const struct run *runs[] = {viewer->options->baseline, viewer->run};
    if (screen->version != viewer->version) {
        diff_free(&screen->diff);
        screen->diff = diff_of(
            runs, (struct scope[]){{runs[BEFORE]->extent, NULL}, {runs[AFTER]->extent, NULL}});
        screen->version = viewer->version;
    }
    screen->heading = take_top(&area, HEADING_LINES + (int)screen->diff.warnings.count);
    screen->list = area;
    list_settle(&screen->position, (int)screen->diff.ops.count, MAX(area.height, 1));
}

static void draw_heading(const struct diff *diff, struct canvas *canvas, struct rect area)
{
    struct page page = {.width = area.width - 1, .head_width = 1};
    page_add(&page, " ", BOLD, atom_text(diff->verdict));
    page_draw(&page, canvas, take_top(&area, 2), 0);
    page_free(&page);
    vector_each (warning, &diff->warnings) {
        struct pen pen = pen_at(canvas, take_top(&area, 1), 0);
        pen_printf(&pen, WARNING, " ! %s", atom_text(warning->message));
    }
    for (int which = BEFORE; which <= AFTER; which++) {
        struct pen pen = pen_at(canvas, take_top(&area, 1), 0);
        pen_printf(&pen, FAINT, " %-7s", which == BEFORE ? "Before" : "After");
        draw_step_bar(&pen, diff->steps[which].parts,
                      MAX(diff->steps[BEFORE].accounted_ns, diff->steps[AFTER].accounted_ns),
                      MAX(pen_room(&pen) - NUMBER_WIDTH, 0));
        pen_write_right(&pen, PLAIN, format_duration(diff->steps[which].median_ns).text,
                        NUMBER_WIDTH - 1);
        pen = pen_at(canvas, take_top(&area, 1), 0);
        pen.x += SIDE_WIDTH;
        draw_part_legend(&pen, diff->steps[which].parts, PART_COMPUTE, HOST_UNTRACED);
    }
    struct pen pen = draw_rule(canvas, area, 0, false);
    pen_write(&pen, BOLD, diff->has_steps ? " Self time per step " : " Self time ");
    pen = pen_at(canvas, area, 1);
    pen_write_left(&pen, BOLD, " Side    Op", pen_room(&pen) - 3 * NUMBER_WIDTH - 1);
    pen_printf(&pen, BOLD, "%*s%*s%*s", NUMBER_WIDTH, "Before", NUMBER_WIDTH, "After", NUMBER_WIDTH,
               "Change");
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    const struct diff_state *screen = state_of(viewer);
    int count = (int)screen->diff.ops.count;
    draw_heading(&screen->diff, canvas, screen->heading);
    for (int line = 0, index = screen->position.first; line < screen->list.height && index < count;
         line++, index++) {
        const struct op_change *op = &screen->diff.ops.items[index];
        int style = index == screen->position.selected ? ACCENT | FILLED : PLAIN;
        struct pen pen = pen_at(canvas, screen->list, line);
        pen_printf(&pen, style, " %-*s", SIDE_WIDTH, side_names[op->side]);
        pen_write_left(&pen, style, atom_text(op->label), pen_room(&pen) - 3 * NUMBER_WIDTH - 1);
        pen_write_right(&pen, style,
                        op->count[BEFORE] ? format_duration(op->self_ns[BEFORE]).text : "new",
                        NUMBER_WIDTH);
        pen_write_right(&pen, style,
                        op->count[AFTER] ? format_duration(op->self_ns[AFTER]).text : "vanished",
                        NUMBER_WIDTH);
        if (style == PLAIN)
            style = op->self_ns[AFTER] > op->self_ns[BEFORE] ? BAD : GOOD;
        pen_write_right(&pen, style, format_change(op->self_ns[BEFORE], op->self_ns[AFTER]).text,
                        NUMBER_WIDTH);
    }
    mouse_offer_list(canvas, screen->list, screen->position, count, true);
    draw_scrollbar(canvas, screen->list, screen->position.first, count);
}

static bool act(struct viewer *viewer, enum action action)
{
    struct diff_state *screen = state_of(viewer);
    if (action != CHOOSE || !screen->diff.ops.count)
        return list_move(&screen->position.selected, action, (int)screen->diff.ops.count,
                         screen->list.height);
    const struct op_change *op = &screen->diff.ops.items[screen->position.selected];
    struct op_row row = {op->side, .name = op->name};
    if (op->count[AFTER])
        timeline_reveal_longest(viewer, (struct scope){viewer->run->extent, NULL},
                                &(struct op_choice){.row = &row});
    else
        viewer_say(viewer, FAINT, "The run after has no such slice.");
    return true;
}

static void *create(void)
{
    return allocate_zeroed(1, sizeof(struct diff_state));
}

static void destroy(void *state)
{
    struct diff_state *screen = state;
    diff_free(&screen->diff);
    free(screen);
}

static struct completeness completeness(const struct viewer *viewer)
{
    return state_of(viewer)->diff.completeness;
}

static const struct hint *hints(const struct viewer *viewer)
{
    static const struct hint all[] = {{GO_DOWN, GO_UP, "move", 0},
                                      {CHOOSE, NO_ACTION, "slowest after", 1},
                                      {SHOW_HELP, NO_ACTION, "help", 3},
                                      {QUIT, NO_ACTION, "quit", 2},
                                      {0}};
    (void)viewer;
    return all;
}

const struct screen diff_screen = {
    .name = "Diff",
    .opener = SHOW_DIFF,
    .where = ON_DIFF,
    .create = create,
    .destroy = destroy,
    .what_is_missing = what_is_missing,
    .settle = settle,
    .draw = draw,
    .completeness = completeness,
    .act = act,
    .hints = hints,
};
