/* Screen 1: sparklines and tracks above, the op table or the inspector below. */
#include "../../frame/frame.h"
#include "timeline_state.h"

#include <proftop/analysis/advice.h>

#include <string.h>

static int fixed_row_count(const struct timeline *timeline)
{
    return timeline->sparkline_count + timeline->layout.pinned.height;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct timeline *timeline = timeline_of(viewer);
    insight_settle(viewer);
    rows_settle(viewer, viewer->run->tiles.count ? sparkline_room(viewer) : area.height / 2);
    timeline->layout = timeline_lay_out(viewer, area);
    viewer->time.columns = strip_of(area, 0).plot.width;

    /* Pinned rows beyond their share of the room scroll with the rest. */
    int fixed = fixed_row_count(timeline);
    struct list_position position = {timeline->selected_index - fixed, timeline->first_scrolled};
    if (position.selected < 0)
        position.selected = position.first;
    list_settle(&position, (int)timeline->rows.count - fixed,
                MAX(timeline->layout.tracks.height, 1));
    timeline->first_scrolled = position.first;

    int64_t cursor = viewer->time.cursor;
    if (timeline->picked.tile &&
        (cursor < ref_span(timeline->picked).from || cursor > ref_span(timeline->picked).to))
        timeline->picked = NO_SLICE;
    inspector_settle(viewer);
    op_pane_settle(viewer, timeline->layout.lower.height);
}

static struct phrase label_of_others(const struct viewer *viewer, int width)
{
    size_t count = timeline_of(viewer)->other_devices.count;
    struct phrase least = device_label(viewer->run, least_busy_device(viewer));
    struct phrase label = phrase_printf("%zu more, low %s", count, least.text);
    if ((int)strlen(label.text) <= width)
        return label;
    if (viewer->run->workers.count > 1)
        least.text[strcspn(least.text, " ")] = '\0';
    return phrase_printf("+%zu low %s", count, least.text);
}

static const char *fold_sign(const struct row *row)
{
    if (!row->can_fold || row->id.depth)
        return "  ";
    return row->folded ? "▸ " : "▾ ";
}

/* A track that is scrolled half out of sight keeps its name on its first visible row. */
static void draw_label(const struct viewer *viewer, const struct row *row, bool is_first,
                       bool selected, struct pen pen)
{
    bool is_sparkline =
        row < timeline_of(viewer)->rows.items + timeline_of(viewer)->sparkline_count;
    bool is_track = row->kind == ROW_LANE || (row->kind >= ROW_METRIC && !is_sparkline);
    int style = is_track ? PLAIN : BOLD;
    if (selected)
        style = ACCENT | FILLED;
    bool named = !row->id.depth || is_first;
    pen.end--;
    pen_write(&pen, selected ? style : ACCENT, row->pinned && named ? "•" : " ");
    if (row->kind == ROW_LANE || row->kind == ROW_OTHER_DEVICES)
        pen_write(&pen, selected ? style : FAINT, fold_sign(row));
    if (row->kind == ROW_OTHER_DEVICES)
        pen_write_left(&pen, style, label_of_others(viewer, pen_room(&pen)).text, pen_room(&pen));
    else
        pen_write_left(&pen, style, named ? atom_text(row->label) : "", pen_room(&pen));
}

static void draw_rows(const struct viewer *viewer, struct canvas *canvas, struct rect area,
                      int first)
{
    const struct timeline *timeline = timeline_of(viewer);
    for (int line = 0; line < area.height && first + line < (int)timeline->rows.count; line++) {
        const struct row *row = &timeline->rows.items[first + line];
        struct strip strip = strip_of(area, line);
        bool selected = first + line == timeline->selected_index;
        bool focused = selected && !timeline->lower_has_focus;
        mouse_offer_row(canvas, (struct rect){area.x, area.y + line, area.width, 1},
                        first + line - timeline->selected_index, !timeline->lower_has_focus);
        if (row->kind == ROW_HEADING) {
            struct pen pen = draw_rule(canvas, area, line, false);
            pen_printf(&pen, focused ? ACCENT | FILLED : BOLD, "%s %s ", row->folded ? " ▸" : "",
                       atom_text(row->label));
            continue;
        }
        draw_label(viewer, row, line == 0, focused, pen_at(canvas, strip.label, 0));
        if (row->kind == ROW_LANE)
            draw_lane_row(viewer, row, selected ? selected_slice(viewer) : NO_SLICE, canvas, strip);
        else if (row->kind == ROW_METRIC)
            draw_metric_row(viewer, row, canvas, strip);
        else if (row->kind == ROW_SCALAR)
            draw_scalar_row(viewer, row, canvas, strip);
        else if (row->kind != ROW_NONE)
            draw_device_row(viewer, row, canvas, strip);
        draw_guides(viewer, canvas, strip.plot);
    }
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    struct timeline *timeline = timeline_of(viewer);
    const struct timeline_layout *layout = &timeline->layout;
    int fixed = fixed_row_count(timeline);
    draw_minimap(viewer, &timeline->minimap, canvas, strip_of(layout->minimap, 0));
    draw_ruler(viewer, canvas, strip_of(layout->ruler, 0));
    draw_rows(viewer, canvas, layout->sparklines, 0);
    draw_rows(viewer, canvas, layout->pinned, timeline->sparkline_count);
    draw_rows(viewer, canvas, layout->tracks, fixed + timeline->first_scrolled);
    draw_scrollbar(canvas, layout->tracks, timeline->first_scrolled,
                   (int)timeline->rows.count - fixed);
    draw_status(viewer, pen_at(canvas, layout->status, 0));

    draw_window_rule(viewer, canvas, layout->divider, timeline->lower_has_focus);
    if (viewer->insight.diagnosis.findings.count)
        draw_finding_line(viewer->insight.diagnosis.findings.items,
                          pen_at(canvas, layout->finding, 0), WARNING);
    if (!viewer->run->tiles.count)
        draw_notice(canvas, layout->lower,
                    viewer->progress.can_grow && viewer->progress.is_live ? WAITING_FOR_DATA
                                                                          : HOW_TO_PROFILE);
    else if (timeline->inspector.open)
        inspector_draw(viewer, canvas, layout->lower);
    else
        op_pane_draw(viewer, canvas, layout->lower, timeline->lower_has_focus);
    draw_figures(viewer, canvas, layout->figures);
}

static bool act_on_rows(struct viewer *viewer, enum action action)
{
    struct timeline *timeline = timeline_of(viewer);
    const struct row *row = selected_row(timeline);
    if (list_move(&timeline->selected_index, action, (int)timeline->rows.count,
                  timeline->layout.tracks.height))
        timeline->selected = selected_row(timeline)->id;
    else if (action == FOLD || (action == CHOOSE && row->kind != ROW_LANE && row->can_fold))
        rows_toggle_fold(viewer);
    else if (action == PIN)
        rows_toggle_pin(viewer);
    else
        return false;
    if (action != PIN)
        timeline->picked = NO_SLICE;
    return true;
}

static bool act(struct viewer *viewer, enum action action)
{
    struct timeline *timeline = timeline_of(viewer);
    struct inspector *inspector = &timeline->inspector;
    timeline->pending_search = 0;
    if (action == NEXT_PANE) {
        timeline->lower_has_focus = !timeline->lower_has_focus;
    } else if (inspector->open && (action == CANCEL || action == CHOOSE)) {
        inspector->open = timeline->lower_has_focus = false;
    } else if (op_pane_act(viewer, action, timeline->lower_has_focus && !inspector->open)) {
        inspector->open = false;
    } else if (action == CANCEL && timeline->lower_has_focus && !viewer->time.marking) {
        timeline->lower_has_focus = false;
    } else {
        return (timeline->lower_has_focus && inspector->open && inspector_scroll(viewer, action)) ||
               act_on_rows(viewer, action) || selection_act(viewer, action);
    }
    return true;
}

static const struct hint *hints(const struct viewer *viewer)
{
    static const struct hint tracks[] = {
        {ZOOM_IN, ZOOM_OUT, "zoom", 12},        {PAN_LEFT, PAN_RIGHT, "pan", 11},
        {PREVIOUS_STEP, NEXT_STEP, "step", 10}, {FIT, NO_ACTION, "fit", 3},
        {MARK, NO_ACTION, "mark", 8},           {TYPE_WINDOW, NO_ACTION, "window", 2},
        {NEXT_GAP, NO_ACTION, "idle", 4},       {TO_LAUNCH, TO_KERNEL, "launch", 1},
        {SEARCH, NO_ACTION, "search", 6},       {SORT_LEFT, SORT_RIGHT, "sort", 5},
        {FOLD, NO_ACTION, "fold", 0},           {NEXT_PANE, NO_ACTION, "table", 7},
        {CHOOSE, NO_ACTION, "details", 9},      {SHOW_HELP, NO_ACTION, "help", 14},
        {QUIT, NO_ACTION, "quit", 13},          {0}};
    static const struct hint table[] = {{SORT_LEFT, SORT_RIGHT, "sort", 7},
                                        {INVERT, NO_ACTION, "invert", 0},
                                        {SEARCH, NO_ACTION, "filter", 6},
                                        {SWITCH_SIDE, NO_ACTION, "side", 5},
                                        {GROUP, NO_ACTION, "group", 2},
                                        {CHOOSE, NO_ACTION, "slowest", 3},
                                        {MAXIMISE, NO_ACTION, "maximise", 1},
                                        {NEXT_PANE, NO_ACTION, "tracks", 4},
                                        {SHOW_HELP, NO_ACTION, "help", 9},
                                        {QUIT, NO_ACTION, "quit", 8},
                                        {0}};
    static const struct hint inspector[] = {{PREVIOUS_SLICE, NEXT_SLICE, "slice", 2},
                                            {TO_LAUNCH, TO_KERNEL, "launch", 1},
                                            {FIT, NO_ACTION, "fit", 0},
                                            {NEXT_PANE, NO_ACTION, "pane", 3},
                                            {MAXIMISE, NO_ACTION, "maximise", 0},
                                            {CANCEL, NO_ACTION, "close", 4},
                                            {SHOW_HELP, NO_ACTION, "help", 6},
                                            {QUIT, NO_ACTION, "quit", 5},
                                            {0}};
    if (timeline_of(viewer)->inspector.open)
        return inspector;
    return timeline_of(viewer)->lower_has_focus ? table : tracks;
}

static const char *what_is_missing(const struct viewer *viewer)
{
    vector_each (metric, &viewer->metrics)
        if (metric->interval_ns)
            return NULL;
    return viewer->run->tiles.count ? NULL : HOW_TO_PROFILE;
}

static struct completeness completeness(const struct viewer *viewer)
{
    struct completeness of_ops = viewer->ops.table.completeness;
    if (!timeline_of(viewer)->layout.finding.height)
        return of_ops;
    return completeness_of_both(of_ops, viewer->insight.diagnosis.completeness);
}

static bool copy(const struct viewer *viewer, struct buffer *text)
{
    const struct timeline *timeline = timeline_of(viewer);
    if (!timeline->inspector.slice.tile)
        return timeline->lower_has_focus && op_pane_copy(viewer, text);
    buffer_add(text, atom_text(ref_op(timeline->inspector.slice)->name));
    return true;
}

static void carry_over(void *state, const struct run *later)
{
    struct timeline *timeline = state;
    timeline->picked = ref_carry_over(timeline->picked, later);
    timeline->inspector.slice = ref_carry_over(timeline->inspector.slice, later);
}

static bool take_news(struct viewer *viewer)
{
    struct inspector *inspector = &timeline_of(viewer)->inspector;
    bool resumes = timeline_of(viewer)->pending_search && !viewer->progress.busy;
    if (resumes)
        resume_search(viewer);
    if (!inspector->slice.tile || inspector->has_arguments)
        return resumes;
    inspector->has_arguments =
        loader_take_arguments(viewer->experiment->loader, &inspector->arguments);
    return resumes || inspector->has_arguments;
}

static void *create(void)
{
    return allocate_zeroed(1, sizeof(struct timeline));
}

static void destroy(void *state)
{
    struct timeline *timeline = state;
    vector_free(&timeline->path_tour.stages);
    vector_free(&timeline->rows);
    vector_free(&timeline->spilled);
    vector_free(&timeline->other_devices);
    map_free(&timeline->folds);
    map_free(&timeline->pins);
    minimap_free(&timeline->minimap);
    arguments_free(&timeline->inspector.arguments.list);
    pattern_destroy(timeline->search);
    free(timeline);
}

const struct screen timeline_screen = {
    .name = "Timeline",
    .opener = SHOW_TIMELINE,
    .where = ON_TIMELINE,
    .create = create,
    .destroy = destroy,
    .what_is_missing = what_is_missing,
    .settle = settle,
    .draw = draw,
    .completeness = completeness,
    .act = act,
    .hints = hints,
    .copy = copy,
    .carry_over = carry_over,
    .poll = take_news,
};
