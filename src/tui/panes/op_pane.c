#include "../screens/timeline/timeline.h"
#include "../viewer.h"

#include <proftop/base/text.h>

#include <assert.h>

enum { NUMBER_WIDTH = 9, PERCENT_WIDTH = 6, BAR_WIDTH = 8, NARROWEST_NAME = 24, WIDEST_NAME = 90 };

static const char *const side_titles[] = {"Device", "Host", "Python"};

static bool has_side(const struct viewer *viewer, enum side side)
{
    vector_each (tile, &viewer->run->tiles)
        for (size_t op = 0; viewer->shown[tile->worker] && op < tile->segment->ops.count; op++)
            if (tile->segment->ops.items[op].side == side && tile->segment->totals[op].count)
                return true;
    return false;
}

static enum side side_from(const struct viewer *viewer, enum side first)
{
    for (unsigned step = 0; step < SIDE_NONE; step++)
        if (has_side(viewer, (first + step) % SIDE_NONE))
            return (first + step) % SIDE_NONE;
    return SIDE_HOST;
}

static bool has_column(const struct viewer *viewer, enum op_column column)
{
    const struct op_pane *pane = &viewer->ops;
    if (column == COLUMN_DEVICE)
        return pane->side == SIDE_HOST && viewer->run->devices.count;
    if (column == COLUMN_WALL)
        return pane->side == SIDE_HOST && pane->table.has_wall;
    return column < COLUMN_DEVICE || (pane->side == SIDE_DEVICE && pane->table.has_costs);
}

const struct op_row *op_pane_selection(const struct op_pane *pane)
{
    if (!pane->table.rows.count)
        return NULL;
    assert((size_t)pane->position.selected < pane->table.rows.count);
    return &pane->table.rows.items[pane->position.selected];
}

static enum op_column column_to_sort_by(const struct viewer *viewer)
{
    enum op_column chosen = viewer->ops.chosen_sort;
    if (chosen != OP_COLUMNS && has_column(viewer, chosen))
        return chosen;
    return has_column(viewer, COLUMN_WALL) ? COLUMN_WALL : COLUMN_SELF;
}

static void recompute(struct viewer *viewer)
{
    struct op_pane *pane = &viewer->ops;
    struct op_row selected =
        op_pane_selection(pane) ? *op_pane_selection(pane) : (struct op_row){0};
    op_table_free(&pane->table);
    pane->side = side_from(viewer, pane->chosen_side);

    pane->table = op_table_of(viewer->run, &(struct op_query){viewer_scope(viewer), pane->grouping,
                                                              pane->filter, &viewer->labels});
    pane->sort = column_to_sort_by(viewer);
    size_t kept = 0;
    vector_each (row, &pane->table.rows)
        if (row->side == pane->side)
            pane->table.rows.items[kept++] = *row;
    pane->table.rows.count = kept;
    op_table_sort(&pane->table, pane->sort, pane->inverted);

    pane->position.selected = 0;
    vector_each (row, &pane->table.rows)
        if (pane->follows_row && row->name == selected.name && row->shape == selected.shape)
            pane->position.selected = (int)(row - pane->table.rows.items);
    pane->largest_self_ns = 1;
    vector_each (row, &pane->table.rows)
        pane->largest_self_ns = MAX(pane->largest_self_ns, op_row_value(row, COLUMN_SELF));
    pane->window = time_window(&viewer->time);
    pane->version = viewer->version;
}

void op_pane_settle(struct viewer *viewer, int height)
{
    struct op_pane *pane = &viewer->ops;
    if (pane->version != viewer->version || !span_equals(pane->window, time_window(&viewer->time)))
        recompute(viewer);
    pane->page = MAX(height - 1, 1);
    list_settle(&pane->position, (int)pane->table.rows.count, pane->page);
}

static void invalidate(struct op_pane *pane)
{
    pane->version = 0;
    pane->follows_row = false;
}

static void apply_filter(struct viewer *viewer, const char *text)
{
    pattern_retype(&viewer->ops.filter, text);
    invalidate(&viewer->ops);
}

static bool rearrange(struct viewer *viewer, enum action action)
{
    struct op_pane *pane = &viewer->ops;
    if (action == SORT_LEFT || action == SORT_RIGHT) {
        do
            pane->sort = (pane->sort + (action == SORT_RIGHT ? 1 : OP_COLUMNS - 1)) % OP_COLUMNS;
        while (!has_column(viewer, pane->sort));
        pane->chosen_sort = pane->sort;
    } else if (action == INVERT) {
        pane->inverted = !pane->inverted;
    } else if (action == GROUP) {
        pane->grouping = (pane->grouping + 1) % GROUPING_COUNT;
    } else if (action == SWITCH_SIDE) {
        pane->chosen_side = side_from(viewer, pane->side + 1);
        if (pane->chosen_side == pane->side)
            viewer_say(viewer, FAINT, "This run has only %s ops.", side_names[pane->side]);
    } else {
        return false;
    }
    invalidate(pane);
    return true;
}

static void go_to_slowest(struct viewer *viewer)
{
    struct op_choice choice = {.row = op_pane_selection(&viewer->ops),
                               .grouping = viewer->ops.grouping};
    if (choice.row)
        timeline_reveal_longest(viewer, viewer_scope(viewer), &choice);
}

bool op_pane_act(struct viewer *viewer, enum action action, bool focused)
{
    static const struct prompt_kind filter_prompt = {"Filter:", "a name, or a regular expression",
                                                     true, apply_filter};
    struct op_pane *pane = &viewer->ops;
    if (!focused)
        return rearrange(viewer, action);
    if (list_move(&pane->position.selected, action, (int)pane->table.rows.count, pane->page))
        pane->follows_row = pane->position.selected > 0;
    else if (action == SEARCH)
        prompt_open(&viewer->prompt, &filter_prompt,
                    pane->filter ? pattern_text(pane->filter) : "");
    else if (action == CANCEL && pane->filter)
        apply_filter(viewer, "");
    else if (action == CHOOSE)
        go_to_slowest(viewer);
    else
        return rearrange(viewer, action);
    return true;
}

struct column_plan {
    bool shown[OP_COLUMNS];
    int name_width, bar_width;
};

static struct column_plan plan_columns(const struct viewer *viewer, int width)
{
    const enum op_column by_importance[] = {
        viewer->ops.sort, COLUMN_SELF,   COLUMN_WALL, COLUMN_COUNT, COLUMN_FLOPS, COLUMN_BANDWIDTH,
        COLUMN_TOTAL,     COLUMN_DEVICE, COLUMN_MEAN, COLUMN_MAX,   COLUMN_MIN};
    struct column_plan plan = {.shown[COLUMN_NAME] = true, .name_width = width - PERCENT_WIDTH - 1};
    int name_needs = MAX(NARROWEST_NAME, width * 2 / 5);
    for (size_t i = 0; i < COUNT_OF(by_importance); i++) {
        enum op_column column = by_importance[i];
        if (!plan.shown[column] && has_column(viewer, column) &&
            (!i || plan.name_width - NUMBER_WIDTH >= name_needs)) {
            plan.shown[column] = true;
            plan.name_width -= NUMBER_WIDTH;
        }
    }
    plan.bar_width = CLAMP(plan.name_width - name_needs - 1, 0,
                           BAR_WIDTH + MAX(plan.name_width - WIDEST_NAME, 0));
    plan.name_width -= plan.bar_width + (plan.bar_width > 0);
    return plan;
}

static void sort_by(struct viewer *viewer, int column)
{
    struct op_pane *pane = &viewer->ops;
    pane->inverted = pane->sort == (enum op_column)column && !pane->inverted;
    pane->chosen_sort = (enum op_column)column;
    invalidate(pane);
}

static void offer_sorting(const struct column_plan *plan, struct pen pen)
{
    for (int column = COLUMN_NAME; column < OP_COLUMNS; column++) {
        int width = column == COLUMN_NAME ? plan->name_width : plan->shown[column] * NUMBER_WIDTH;
        mouse_offer_call(pen.canvas, ahead_of(&pen, width), sort_by, column);
        pen.x += width;
    }
}

static void draw_titles(const struct op_pane *pane, const struct column_plan *plan, struct pen pen)
{
    static const char *const titles[] = {"",    "Calls",  "Self", "Total",  "Mean",   "Min",
                                         "Max", "Device", "Wall", "FLOP/s", "Mem B/s"};
    static const char *const groupings[] = {"", " by shape", " by category"};
    const char *arrow = (pane->sort == COLUMN_NAME) == pane->inverted ? "▼" : "▲";
    struct phrase partial = {""};
    if (!is_complete(pane->table.completeness))
        partial = phrase_printf(" (without %s)", describe_lack(pane->table.completeness).text);
    struct phrase name =
        phrase_printf("%s ops%s%s%s%s%s", side_titles[pane->side], partial.text,
                      groupings[pane->grouping], pane->sort == COLUMN_NAME ? arrow : "",
                      pane->filter ? "  /" : "", pane->filter ? pattern_text(pane->filter) : "");
    pen_write_left(&pen, pane->sort == COLUMN_NAME ? ACCENT | BOLD : BOLD, name.text,
                   plan->name_width);
    for (enum op_column column = COLUMN_COUNT; column < OP_COLUMNS; column++)
        if (plan->shown[column])
            pen_write_right(
                &pen, column == pane->sort ? ACCENT | BOLD : BOLD,
                phrase_printf("%s%s", column == pane->sort ? arrow : "", titles[column]).text,
                NUMBER_WIDTH);
    pen_write_right(&pen, BOLD, "Share", PERCENT_WIDTH);
}

static void draw_row(const struct viewer *viewer, const struct column_plan *plan,
                     const struct op_row *row, struct pen pen, bool selected)
{
    const struct op_pane *pane = &viewer->ops;
    int style = selected ? ACCENT | FILLED : PLAIN;
    int64_t self = op_row_value(row, COLUMN_SELF), whole = pane->table.self_ns[row->side];
    struct buffer name = {0};
    buffer_printf(&name, "%s%s%s", atom_text(row->label), row->shape ? " " : "",
                  atom_text(row->shape));
    if (pane->table.has_costs && row->category && !starts_with(name.data, atom_text(row->category)))
        buffer_printf(&name, " (%s)", atom_text(row->category));
    pen_write_left(&pen, style, name.data, plan->name_width);
    buffer_free(&name);
    for (enum op_column column = COLUMN_COUNT; column < OP_COLUMNS; column++)
        if (plan->shown[column])
            pen_write_right(&pen, style, op_row_text(viewer->run, row, column).text, NUMBER_WIDTH);
    pen_write_right(&pen, style, format_percent(self, whole).text, PERCENT_WIDTH);
    pen.x++;
    draw_bar(&pen, role_colour(row->role), (double)self / (double)pane->largest_self_ns,
             plan->bar_width);
}

static const char *why_ops_are_lacking(const struct viewer *viewer)
{
    if (viewer->progress.busy && viewer->ops.table.completeness.dropped_files)
        return "Reading these slices again…";
    if (!is_complete(completeness_of(viewer->run, viewer_scope(viewer), FROM_SUMMARIES)))
        return "These slices do not fit in memory. Press : and type a shorter window.";
    return "These slices could not be read again. Press ! to see why.";
}

void op_pane_draw(const struct viewer *viewer, struct canvas *canvas, struct rect area,
                  bool focused)
{
    const struct op_pane *pane = &viewer->ops;
    int count = (int)pane->table.rows.count;
    take_left(&area, 1);
    struct column_plan plan = plan_columns(viewer, area.width - 1);
    offer_sorting(&plan, pen_at(canvas, area, 0));
    draw_titles(pane, &plan, pen_at(canvas, take_top(&area, 1), 0));
    struct pen first_line = pen_at(canvas, area, 0);
    if (!count && !is_complete(pane->table.completeness))
        pen_write(&first_line, FAINT, why_ops_are_lacking(viewer));
    else if (!count)
        pen_printf(&first_line, FAINT, "No %s op %s this window. Press v for another side.",
                   side_names[pane->side], pane->filter ? "matches in" : "ran in");
    for (int line = 0, row = pane->position.first; line < area.height && row < count; line++, row++)
        draw_row(viewer, &plan, &pane->table.rows.items[row], pen_at(canvas, area, line),
                 focused && row == pane->position.selected);
    mouse_offer_list(canvas, area, pane->position, count, focused);
    if (focused)
        draw_scrollbar(canvas, area, pane->position.first, count);
}

bool op_pane_copy(const struct viewer *viewer, struct buffer *text)
{
    const struct op_row *row = op_pane_selection(&viewer->ops);
    if (!row)
        return false;
    buffer_add(text, atom_text(row->name));
    for (enum op_column column = COLUMN_COUNT; column < OP_COLUMNS; column++)
        if (op_row_has(row, column))
            buffer_printf(text, "\t%s %s", op_column_names[column],
                          op_row_text(viewer->run, row, column).text);
    return true;
}

void op_pane_free(struct op_pane *pane)
{
    op_table_free(&pane->table);
    pattern_destroy(pane->filter);
}
