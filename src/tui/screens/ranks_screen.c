/* Screen 4: a row per rank, worst first, with how much it delayed the others in each step. */
#include "../viewer.h"

#include <proftop/analysis/advice.h>
#include <proftop/analysis/diff.h>

#include <inttypes.h>

enum {
    HEADING_LINES = 5,
    NAME_WIDTH = 14,
    NUMBER_WIDTH = 9,
    NARROWEST_STRIP = 12,
    WIDEST_CELL = 4
};

/* A narrow screen shows only the first few. */
enum figure {
    FIGURE_DELAYED,
    FIGURE_LAST,
    FIGURE_WAITING,
    FIGURE_TRANSFER,
    FIGURE_CLOCK,
    FIGURE_STEP,
    FIGURES
};

struct ranks_state {
    struct rect heading, list;
    struct list_position position;
};

static struct ranks_state *state_of(const struct viewer *viewer)
{
    return viewer_state_of(viewer, &ranks_screen);
}

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->run->tiles.count ? NULL : HOW_TO_PROFILE;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct ranks_state *screen = state_of(viewer);
    insight_settle(viewer);
    screen->heading = take_top(&area, HEADING_LINES);
    screen->list = area;
    list_settle(&screen->position, (int)viewer->insight.diagnosis.ranks.members.count,
                MAX(area.height, 1));
}

static int figure_count(const struct viewer *viewer)
{
    if (viewer->insight.diagnosis.ranks.by_ticks)
        return 2;
    return CLAMP((viewer->width - NAME_WIDTH - NARROWEST_STRIP) / NUMBER_WIDTH, 1, FIGURES);
}

static void draw_heading(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    static const char *const titles[] = {"Delayed", "Last", "Waiting", "Transfer", "Clock", "Step"};
    const struct rank_report *report = &viewer->insight.diagnosis.ranks;
    struct page page = {.width = area.width - 1, .head_width = 1};
    page_add(&page, " ", report->straggler_count ? WARNING | BOLD : BOLD,
             atom_text(report->verdict));
    page_draw(&page, canvas, take_top(&area, 2), 0);
    page_free(&page);
    struct pen pen = pen_at(canvas, area, 0);
    size_t found = report->by_ticks ? report->members.count : viewer->run->workers.count;
    pen_printf(&pen, (int64_t)found < report->world_size ? WARNING : PLAIN, " %zu", found);
    if (report->world_size)
        pen_printf(&pen, PLAIN, " of %" PRId64, report->world_size);
    pen_printf(&pen, PLAIN, " %s found. %s", report->by_ticks ? "late ranks" : "ranks",
               describe_collectives(report).text);
    pen = draw_rule(canvas, area, 1, false);
    pen_write(&pen, ACCENT,
              viewer->experiment->options.aligns_clocks ? " clocks are aligned " : "");
    pen = pen_at(canvas, area, 2);
    pen_write_left(&pen, BOLD, " Rank", NAME_WIDTH);
    for (int i = 0; i < figure_count(viewer); i++)
        pen_write_right(&pen, BOLD, titles[i], NUMBER_WIDTH);
    pen_write(&pen, BOLD, report->by_ticks ? "  Over time" : "  By step");
    if (report->columns.count > 1 && report->columns.items[0] >= 0)
        pen_write_if_fits(&pen, FAINT,
                          phrase_printf(", from %" PRId64, report->columns.items[0]).text);
}

/* With more steps than cells, a cell shows the worst of its steps. */
static void draw_heat(const struct rank_report *report, const struct member *member,
                      int64_t hottest_ns, struct pen pen)
{
    size_t count = report->columns.count,
           width = MIN((size_t)MAX(pen_room(&pen) - 1, 0), count * WIDEST_CELL);
    for (size_t x = 0; x < width; x++) {
        int64_t delay_ns = 0;
        size_t first = x * count / width, end = MAX((x + 1) * count / width, first + 1);
        for (size_t i = first; i < MIN(end, member->delay_by_column.count); i++)
            delay_ns = MAX(delay_ns, member->delay_by_column.items[i]);
        double share = (double)delay_ns / (double)hottest_ns;
        canvas_put(pen.canvas, pen.x + (int)x, pen.y, shade_glyph(share),
                   share >= 0.05 ? WARNING : FAINT);
    }
}

static void draw_member(const struct viewer *viewer, const struct member *member, struct pen *pen,
                        int style)
{
    const struct diagnosis *diagnosis = &viewer->insight.diagnosis;
    struct phrase figures[FIGURES];
    for (enum figure figure = 0; figure < FIGURES; figure++)
        figures[figure] = (struct phrase){"-"};
    if (diagnosis->ranks.matched) {
        figures[FIGURE_DELAYED] = format_duration(member->delay_ns);
        figures[FIGURE_LAST] = phrase_printf("%" PRIu64, member->times_last);
        figures[FIGURE_WAITING] = format_duration(member->waiting_ns);
        figures[FIGURE_TRANSFER] = format_duration(member->transfer_ns);
    }
    if (member->has_offset)
        figures[FIGURE_CLOCK] = format_change(0, member->offset_ns);
    if (diagnosis->steps.kind == ROWS_OF_STEPS && member->worker != NO_INDEX)
        figures[FIGURE_STEP] =
            format_duration(summarise_steps(&diagnosis->steps, member->worker).median_ns);
    pen_write(pen, style, member->is_straggler ? "!" : " ");
    pen_write_left(pen, style, atom_text(member->label), NAME_WIDTH - 1);
    for (int i = 0; i < figure_count(viewer); i++)
        pen_write_right(pen, style, figures[i].text, NUMBER_WIDTH);
    pen->x += 2;
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    const struct ranks_state *screen = state_of(viewer);
    const struct rank_report *report = &viewer->insight.diagnosis.ranks;
    int64_t hottest_ns = 1;
    vector_each (member, &report->members)
        vector_each (delay, &member->delay_by_column)
            hottest_ns = MAX(hottest_ns, *delay);
    draw_heading(viewer, canvas, screen->heading);
    for (int line = 0, index = screen->position.first;
         line < screen->list.height && index < (int)report->members.count; line++, index++) {
        struct pen pen = pen_at(canvas, screen->list, line);
        draw_member(viewer, &report->members.items[index], &pen,
                    index == screen->position.selected ? ACCENT | FILLED : PLAIN);
        if (report->matched)
            draw_heat(report, &report->members.items[index], hottest_ns, pen);
    }
    mouse_offer_list(canvas, screen->list, screen->position, (int)report->members.count, true);
    draw_scrollbar(canvas, screen->list, screen->position.first, (int)report->members.count);
}

static bool act(struct viewer *viewer, enum action action)
{
    struct ranks_state *screen = state_of(viewer);
    const struct rank_report *report = &viewer->insight.diagnosis.ranks;
    if (action == ALIGN_CLOCKS) {
        experiment_set_alignment(viewer->experiment, !viewer->experiment->options.aligns_clocks);
        take_snapshot(viewer);
    } else if (action == CHOOSE && report->members.count) {
        const struct member *member = &report->members.items[screen->position.selected];
        struct span evidence =
            span_is_empty(member->evidence) ? viewer->time.view : member->evidence;
        go_to_evidence(viewer, &(struct finding){.worker = member->worker, .evidence = evidence});
    } else {
        return list_move(&screen->position.selected, action, (int)report->members.count,
                         screen->list.height);
    }
    return true;
}

static void *create(void)
{
    return allocate_zeroed(1, sizeof(struct ranks_state));
}

static struct completeness completeness(const struct viewer *viewer)
{
    return viewer->insight.diagnosis.ranks.completeness;
}

static const struct hint *hints(const struct viewer *viewer)
{
    static const struct hint all[] = {{GO_DOWN, GO_UP, "move", 1},
                                      {CHOOSE, NO_ACTION, "its worst delay", 3},
                                      {ALIGN_CLOCKS, NO_ACTION, "align clocks", 2},
                                      {PICK_CAPTURE, NO_ACTION, "capture", 0},
                                      {SHOW_HELP, NO_ACTION, "help", 5},
                                      {QUIT, NO_ACTION, "quit", 4},
                                      {0}};
    (void)viewer;
    return all;
}

const struct screen ranks_screen = {
    .name = "Ranks",
    .opener = SHOW_RANKS,
    .where = ON_RANKS,
    .create = create,
    .destroy = free,
    .what_is_missing = what_is_missing,
    .settle = settle,
    .draw = draw,
    .completeness = completeness,
    .act = act,
    .hints = hints,
};
