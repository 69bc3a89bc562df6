#include "../viewer.h"

#include <proftop/analysis/advice.h>

#include <inttypes.h>

enum {
    HEADING_LINES = 5,
    NAME_WIDTH = 14,
    NUMBER_WIDTH = 9,
    NARROWEST_STRIP = 12,
    WIDEST_CELL = 4
};

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->run->parts.count ? NULL : HOW_TO_PROFILE;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct ranks_screen *screen = &viewer->ranks;
    insight_settle(viewer);
    screen->heading = take_top(&area, HEADING_LINES);
    screen->list = area;
    list_settle(&screen->position, (int)viewer->insight.diagnosis.ranks.members.count,
                MAX(area.height, 1));
}

static int figure_count(const struct viewer *viewer)
{
    return viewer->insight.diagnosis.ranks.by_ticks
               ? 2
               : CLAMP((viewer->width - NAME_WIDTH - NARROWEST_STRIP) / NUMBER_WIDTH, 1, 6);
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
    pen_write(&pen, ACCENT, viewer->aligns_clocks ? " clocks are aligned " : "");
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
        for (size_t i = x * count / width;
             i < MIN(MAX((x + 1) * count / width, x * count / width + 1),
                     member->delay_by_column.count);
             i++)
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
    bool is_known = diagnosis->ranks.matched,
         has_step = diagnosis->steps.kind == ROWS_OF_STEPS && member->worker != NO_INDEX;
    struct phrase unknown = {"-"},
                  figures[] = {
                      is_known ? format_duration(member->delay_ns) : unknown,
                      is_known ? phrase_printf("%" PRIu64, member->times_last) : unknown,
                      is_known ? format_duration(member->waiting_ns) : unknown,
                      is_known ? format_duration(member->transfer_ns) : unknown,
                      member->has_offset ? format_change(0, member->offset_ns) : unknown,
                      has_step ? format_duration(
                                     summarise_steps(&diagnosis->steps, member->worker).median_ns)
                               : unknown};
    pen_write(pen, style, member->is_straggler ? "!" : " ");
    pen_write_left(pen, style, atom_text(member->label), NAME_WIDTH - 1);
    for (int i = 0; i < figure_count(viewer); i++)
        pen_write_right(pen, style, figures[i].text, NUMBER_WIDTH);
    pen->x += 2;
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    const struct ranks_screen *screen = &viewer->ranks;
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
    struct ranks_screen *screen = &viewer->ranks;
    const struct rank_report *report = &viewer->insight.diagnosis.ranks;
    if (action == ALIGN_CLOCKS) {
        viewer->aligns_clocks = !viewer->aligns_clocks;
        viewer->snapshot_generation = 0;
        viewer_poll(viewer);
    } else if (action == CHOOSE && report->members.count) {
        const struct member *member = &report->members.items[screen->position.selected];
        go_to_evidence(viewer, &(struct finding){.worker = member->worker,
                                                 .evidence = span_is_empty(member->evidence)
                                                                 ? viewer->time.view
                                                                 : member->evidence});
    } else {
        return list_move(&screen->position.selected, action, (int)report->members.count,
                         screen->list.height);
    }
    return true;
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

const struct screen ranks_screen = {"Ranks", SHOW_RANKS, ON_RANKS, what_is_missing,
                                    settle,  draw,       act,      hints};
