#include "timeline_state.h"

enum {
    AXIS_ROWS = 2,
    SHORTEST_WITH_FINDING = 16,
    FIGURES_WIDTH = 46,
    NARROWEST_WITH_FIGURES = 110,
    SMALLEST_LOWER_PANE = 3,
    ROOMY_LOWER_PANE = 10,
};

static bool shows_finding(const struct viewer *viewer)
{
    return viewer->insight.diagnosis.findings.count && !viewer->maximised &&
           viewer->height >= SHORTEST_WITH_FINDING;
}

/* On a small screen, the finding takes a sparkline's line. */
int sparkline_room(const struct viewer *viewer)
{
    return viewer->height / 6 - (shows_finding(viewer) && viewer->height / 6 == 4);
}

/* The upper pane's tracks keep half of the screen, if they can fill it and have the focus. */
static int lower_height(const struct viewer *viewer, int available)
{
    const struct timeline *timeline = timeline_of(viewer);
    if (viewer->maximised)
        return timeline->lower_has_focus ? available : 1;
    int half = (viewer->height + 1) / 2;
    int needed = (int)timeline->rows.count - timeline->sparkline_count + 1;
    int usual = MIN(available - half, MAX(viewer->height / 4, ROOMY_LOWER_PANE));
    if (timeline->lower_has_focus || timeline->inspector.open)
        usual = MAX(MIN(available / 2 + 1, ROOMY_LOWER_PANE), available - half);
    int height = MAX(usual, available - needed);
    if (height >= SMALLEST_LOWER_PANE)
        return height;
    /* The divider alone, which still names the window. */
    return available > SMALLEST_LOWER_PANE ? 1 : 0;
}

struct timeline_layout timeline_lay_out(const struct viewer *viewer, struct rect area)
{
    const struct timeline *timeline = timeline_of(viewer);
    struct timeline_layout layout = {0};
    bool only_lower = viewer->maximised && timeline->lower_has_focus;
    layout.finding = take_top(&area, shows_finding(viewer));
    layout.minimap = take_top(&area, !only_lower && area.height > 4 * AXIS_ROWS);
    layout.ruler = take_top(&area, !only_lower);
    layout.sparklines = take_top(&area, only_lower ? 0 : timeline->sparkline_count);
    layout.lower = take_bottom(&area, lower_height(viewer, area.height));
    layout.divider = take_top(&layout.lower, 1);
    if (area.width >= NARROWEST_WITH_FIGURES && !timeline->inspector.open)
        layout.figures = take_right(&layout.lower, FIGURES_WIDTH);
    layout.status = take_bottom(&area, area.height > 1);
    layout.pinned = take_top(&area, MIN(timeline->pinned_count, area.height / 2));
    layout.tracks = area;
    return layout;
}
