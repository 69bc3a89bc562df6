/* A row of slices: a labelled box where one is wide enough, and occupancy elsewhere. */
#include "timeline_state.h"

enum { NARROWEST_BOX = 2, NARROWEST_LABEL = 4 };

static uint32_t occupancy_glyph(const struct lane_cell *cell, int64_t cell_ns)
{
    double share = (double)cell->busy_ns / (double)cell_ns;
    enum role role = ref_op(cell->dominant)->role;
    if (role >= ROLE_MARKER && !cell->busy_ns)
        return U'◆';

    if (share >= 0.3 && (role == ROLE_COMMUNICATION || role == ROLE_COPY))
        return role == ROLE_COPY ? U'≡' : U'▚';
    return shade_glyph(share);
}

/* While a table row or a search is active, other slices fade. */
static int colour_of(const struct viewer *viewer, struct slice_ref slice)
{
    const struct timeline *timeline = timeline_of(viewer);
    struct op_choice choice = {.pattern = timeline->search, .grouping = viewer->ops.grouping};
    if (timeline->lower_has_focus && !timeline->inspector.open)
        choice.row = op_pane_selection(&viewer->ops);
    if (choice.row || choice.pattern)
        return op_is_chosen(&choice, ref_op(slice)) ? WARNING : FAINT;
    return role_colour(ref_op(slice)->role);
}

static int box_width(const struct lane_cell *cells, int first, int count, struct span view)
{
    int end = first;
    while (end < count && ref_equals(cells[end].dominant, cells[first].dominant) &&
           2 * cells[end].dominant_ns >= span_length(span_column(view, end, count)))
        end++;
    return end - first;
}

static void draw_box(struct pen pen, struct slice_ref slice, bool starts_here, int style)
{
    int width = pen_room(&pen) - 1;
    pen_write(&pen, style, starts_here ? "▏" : "‹");
    pen_write_left(&pen, style, width + 1 >= NARROWEST_LABEL ? atom_text(ref_op(slice)->label) : "",
                   width);
}

static void draw_cells(const struct viewer *viewer, const struct lane_cell *cells,
                       struct slice_ref selected, struct canvas *canvas, struct rect plot)
{
    struct span view = viewer->time.view;
    for (int x = 0, width; x < plot.width; x += width) {
        struct slice_ref slice = cells[x].dominant;
        width = slice.tile ? box_width(cells, x, plot.width, view) : 0;
        int colour = FAINT;
        if (slice.tile)
            colour = ref_equals(slice, selected) ? BOLD : colour_of(viewer, slice);
        if (width >= NARROWEST_BOX) {
            draw_box((struct pen){canvas, plot.x + x, plot.y, plot.x + x + width}, slice,
                     ref_span(slice).from >= view.from, colour | FILLED);
            continue;
        }
        width = 1;
        if (slice.tile)
            canvas_put(canvas, plot.x + x, plot.y,
                       occupancy_glyph(&cells[x], span_length(span_column(view, x, plot.width))),
                       colour);
        else if (cells[x].dropped)
            canvas_put(canvas, plot.x + x, plot.y, '?', FAINT);
    }
}

static void draw_share(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                       struct rect figure)
{
    struct scope scope = viewer_scope(viewer);
    struct lane_cell whole;
    int64_t recorded = 0, busy = 0;
    vector_each (tile, &viewer->run->tiles) {
        struct span inside = span_clip(scope.window, tile_recorded(tile));
        if (tile->worker != row->lane.track.worker || span_is_empty(inside))
            continue;
        lane_by_column(viewer->run, &row->lane, inside, 1, &whole);
        if (whole.dropped)
            return;
        recorded += span_length(inside);
        busy += whole.busy_ns;
    }
    struct pen pen = pen_at(canvas, figure, 0);
    pen_write_right(&pen, FAINT, format_percent(busy, recorded).text, pen_room(&pen));
}

void draw_lane_row(const struct viewer *viewer, const struct row *row, struct slice_ref selected,
                   struct canvas *canvas, struct strip strip)
{
    struct lane_cell *cells = allocate((size_t)strip.plot.width, sizeof *cells);
    lane_by_column(viewer->run, &row->lane, viewer->time.view, strip.plot.width, cells);
    draw_cells(viewer, cells, selected, canvas, strip.plot);
    free(cells);
    enum track_kind kind = row->lane.track.track.kind;
    if (!row->lane.depth && (kind == TRACK_STREAM || kind == TRACK_THREAD))
        draw_share(viewer, row, canvas, strip.figure);
    /* The selection shows even where a longer slice dominates its cell. */
    int cursor_x = strip.plot.x + time_cursor_column(&viewer->time);
    if (selected.tile && strip.plot.width &&
        canvas_get(canvas, cursor_x, strip.plot.y).style != (BOLD | FILLED))
        canvas_put(canvas, cursor_x, strip.plot.y, U'█', BOLD);
}
