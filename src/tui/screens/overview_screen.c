/* Screen 2: from the verdict down to the findings. */
#include "../drawing/step_bar.h"
#include "../viewer.h"
#include "timeline/timeline.h"

#include <proftop/analysis/advice.h>
#include <proftop/analysis/op_table.h>
#include <proftop/base/text.h>

#include <inttypes.h>
#include <string.h>

enum {
    LABEL_WIDTH = 9,
    SUMMARY_LINES = 6,
    USUAL_COST_LINES = 11,
    NUMBER_WIDTH = 9,
    SHARE_WIDTH = 6,
    THREE_COLUMNS_FROM = 120
};

struct overview_state {
    struct rect summary, steps, costs, findings;
    struct list_position finding, step;
    bool steps_have_focus;
    struct op_table ops; /* of the insight's window */
    struct span window;
    uint64_t version;
};

static struct overview_state *state_of(const struct viewer *viewer)
{
    return viewer_state_of(viewer, &overview_screen);
}

static const char *what_is_missing(const struct viewer *viewer)
{
    return viewer->run->tiles.count || viewer->metrics.count ? NULL : HOW_TO_PROFILE;
}

static int step_count(const struct viewer *viewer)
{
    const struct step_table *steps = &viewer->insight.diagnosis.steps;
    return steps->kind == ROWS_OF_STEPS ? (int)steps->rows.count : 0;
}

/* Its advice, after its message if that is too long for the line above. */
static struct page explanation_of(const struct finding *finding, int width)
{
    struct page page = {.width = width - 1, .head_width = 3};
    if (text_width(finding->title) + text_width(atom_text(finding->message)) + 5 > width)
        page_printf(&page, " ", PLAIN, "%s.", atom_text(finding->message));
    page_add(&page, " ", FAINT, atom_text(finding->advice));
    return page;
}

static int longest_explanation(const struct diagnosis *diagnosis, int width)
{
    size_t lines = 0;
    vector_each (finding, &diagnosis->findings) {
        struct page page = explanation_of(finding, width);
        lines = MAX(lines, page.lines.count);
        page_free(&page);
    }
    return (int)lines;
}

/* A pane with no room is an empty rectangle. Maximised, the one with the focus has it all. */
static void lay_out(const struct viewer *viewer, struct rect area, int finding_lines)
{
    struct overview_state *screen = state_of(viewer);
    screen->summary = take_top(&area, viewer->maximised ? 0 : SUMMARY_LINES);
    int findings_height = MIN(finding_lines, area.height / 2);
    if (viewer->maximised)
        findings_height = screen->steps_have_focus ? 0 : area.height;
    screen->findings = take_bottom(&area, findings_height);

    int costs_height = 0;
    if (!viewer->maximised && viewer->run->tiles.count) {
        int left_by_steps = area.height - step_count(viewer) - 1;
        costs_height = MAX(MIN(area.height / 3 + 1, USUAL_COST_LINES), left_by_steps);
    }
    screen->costs = take_bottom(&area, costs_height);
    screen->steps = area;
}

static void settle(struct viewer *viewer, struct rect area)
{
    struct overview_state *screen = state_of(viewer);
    const struct insight *insight = &viewer->insight;
    insight_settle(viewer);
    if (screen->version != insight->version || !span_equals(screen->window, insight->window)) {
        op_table_free(&screen->ops);
        screen->ops = op_table_of(viewer->run, &(struct op_query){{insight->window, viewer->shown},
                                                                  .labels = &viewer->labels});
        op_table_sort(&screen->ops, COLUMN_SELF, false);
        screen->version = insight->version;
        screen->window = insight->window;
    }
    int findings = (int)insight->diagnosis.findings.count;
    int advice_lines = longest_explanation(&insight->diagnosis, area.width);
    screen->steps_have_focus &= step_count(viewer) > 0;
    lay_out(viewer, area, MAX(findings, 1) + advice_lines + 1);
    list_settle(&screen->finding, findings, MAX(screen->findings.height - advice_lines - 1, 1));
    list_settle(&screen->step, step_count(viewer), MAX(screen->steps.height - 1, 1));
}

static struct pen labelled(struct canvas *canvas, struct rect area, int line, const char *label)
{
    struct pen pen = pen_at(canvas, area, line);
    pen_printf(&pen, FAINT, " %-*s", LABEL_WIDTH - 1, label);
    return pen;
}

static struct phrase describe_judged(const struct diagnosis *diagnosis)
{
    if (diagnosis->judged.kind == ROWS_OF_STEPS)
        return describe_steps(&diagnosis->summary);
    if (diagnosis->steps.kind == ROWS_OF_STEPS)
        return (struct phrase){"The window holds no whole steps, so this is of the window."};
    return phrase_printf("No step markers, so this is of the %s. See --step-name.",
                         diagnosis->judged.kind == ROWS_OF_CAPTURES ? "whole capture" : "window");
}

/* As many of them as fit. */
static void write_clauses(struct pen *pen, struct phrase sentence)
{
    char *comma;
    while (text_width(sentence.text) > pen_room(pen) && (comma = strrchr(sentence.text, ',')))
        *comma = '\0';
    pen_write_fitted(pen, PLAIN, sentence.text, pen_room(pen));
}

static void draw_summary(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct diagnosis *diagnosis = &viewer->insight.diagnosis;
    const struct step_summary *summary = &diagnosis->summary;
    struct pen pen = labelled(canvas, area, 0, "Verdict");
    pen_write(&pen, BOLD,
              diagnosis->verdict ? atom_text(diagnosis->verdict)
                                 : "No profile was captured, so only the samples are judged.");
    if (*describe_phases(viewer->run, diagnosis).text) {
        pen = labelled(canvas, area, SUMMARY_LINES - 1, "Run");
        pen_write(&pen, PLAIN, describe_phases(viewer->run, diagnosis).text);
    }
    if (!summary->count)
        return;
    pen = labelled(canvas, area, 1, "Step");
    write_clauses(&pen, describe_judged(diagnosis));
    pen = labelled(canvas, area, 2, "Parts");
    draw_step_bar(&pen, summary->parts, summary->accounted_ns, pen_room(&pen) - 1);
    pen = labelled(canvas, area, 3, "");
    draw_part_legend(&pen, summary->parts, HOST_INPUT, HOST_UNTRACED);
    draw_part_legend(&pen, summary->parts, PART_COMPUTE, PART_COPY);
    if (!summary->has_devices)
        return;
    pen_printf(&pen, PLAIN, "idle %s",
               format_percent(idle_part_of(summary->parts), summary->accounted_ns).text);
    pen = labelled(canvas, area, 4, "Idle");
    draw_part_legend(&pen, summary->parts, IDLE_QUEUED, IDLE_UNTRACED);
}

static struct phrase label_of_step(const struct run *run, const struct step_row *row)
{
    const char *mode = row->step.mode ? atom_text(row->step.mode) : "step";
    if (run->workers.count == 1)
        return phrase_printf(" %s %" PRId64, mode, row->step.number);
    return phrase_printf(" %s %s %" PRId64, atom_text(run->workers.items[row->worker].name), mode,
                         row->step.number);
}

static void draw_steps(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct overview_state *screen = state_of(viewer);
    const struct diagnosis *diagnosis = &viewer->insight.diagnosis;
    if (!step_count(viewer))
        return;
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, screen->steps_have_focus);
    pen_write(&pen, BOLD, " Steps ");
    for (int line = 0, index = screen->step.first; line < area.height && index < step_count(viewer);
         line++, index++) {
        const struct step_row *row = &diagnosis->steps.rows.items[index];
        int style =
            screen->steps_have_focus && index == screen->step.selected ? ACCENT | FILLED : PLAIN;
        bool has_workers = viewer->run->workers.count > 1;
        pen = pen_at(canvas, area, line);
        pen_write_left(&pen, style, label_of_step(viewer->run, row).text, has_workers ? 20 : 12);
        pen_write_right(&pen, style, format_duration(row->length_ns).text, NUMBER_WIDTH);
        pen.x++;
        draw_step_bar(&pen, row->step.parts,
                      MAX(diagnosis->summary.longest_ns, diagnosis->summary.accounted_ns),
                      MAX(pen_room(&pen) - NUMBER_WIDTH - 1, 0));
        pen_printf(&pen, WARNING, " %s", step_mark_name(row->mark));
    }
    mouse_offer_list(canvas, area, screen->step, step_count(viewer), screen->steps_have_focus);
    draw_scrollbar(canvas, area, screen->step.first, step_count(viewer));
}

static void draw_cost(struct pen pen, int style, atom label, int64_t ns, int64_t whole_ns)
{
    pen.x++;
    pen_write_left(&pen, style, atom_text(label), pen_room(&pen) - NUMBER_WIDTH - SHARE_WIDTH - 1);
    pen_write_right(&pen, PLAIN, format_duration(ns).text, NUMBER_WIDTH);
    pen_write_right(&pen, FAINT, format_percent(ns, whole_ns).text, SHARE_WIDTH);
}

static void draw_path(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct critical_path *path = &viewer->insight.diagnosis.path;
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, false);
    bool is_of_steps = viewer->insight.diagnosis.judged.kind == ROWS_OF_STEPS;
    pen_write(&pen, BOLD, is_of_steps ? " Critical path of a step " : " Critical path ");
    for (int line = 0; line < MIN(area.height, (int)path->rows.count); line++) {
        const struct path_row *row = &path->rows.items[line];
        if (line && row->ns < path->ns / 100)
            break;
        draw_cost(pen_at(canvas, area, line), row->op ? role_colour(row->op->role) : FAINT,
                  path_row_label(&viewer->labels, row), row->ns, path->ns);
    }
}

static void draw_costs(const struct op_table *ops, enum side side, struct canvas *canvas,
                       struct rect area)
{
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, false);
    int line = 0;
    pen_printf(&pen, BOLD, " Top %s costs ", side_names[side]);
    vector_each (row, &ops->rows)
        if (row->side == side && op_row_is_a_cost(row) && line < area.height)
            draw_cost(pen_at(canvas, area, line++), PLAIN, row->label,
                      op_row_value(row, COLUMN_SELF), ops->self_ns[side]);
}

static void draw_findings(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct overview_state *screen = state_of(viewer);
    const struct diagnosis *diagnosis = &viewer->insight.diagnosis;
    struct pen pen = draw_rule(canvas, take_top(&area, 1), 0, !screen->steps_have_focus);
    pen_printf(&pen, BOLD,
               diagnosis->findings.count > 1 ? " Findings, costliest first " : " Findings ");
    if (!diagnosis->findings.count) {
        pen = pen_at(canvas, area, 0);
        pen_write(&pen, GOOD, " None: no rule's threshold is reached.");
    }
    for (size_t i = (size_t)screen->finding.first; i < diagnosis->findings.count && area.height;
         i++) {
        const struct finding *finding = &diagnosis->findings.items[i];
        bool selected = (int)i == screen->finding.selected;
        mouse_offer_row(canvas, (struct rect){area.x, area.y, area.width, 1},
                        (int)i - screen->finding.selected, !screen->steps_have_focus);
        draw_finding_line(finding, pen_at(canvas, take_top(&area, 1), 0),
                          selected && !screen->steps_have_focus ? ACCENT | FILLED : WARNING);
        if (!selected)
            continue;
        struct page page = explanation_of(finding, area.width);
        page_draw(&page, canvas, take_top(&area, (int)page.lines.count), 0);
        page_free(&page);
    }
}

static void draw(struct viewer *viewer, struct canvas *canvas)
{
    const struct overview_state *screen = state_of(viewer);
    struct rect costs = screen->costs;
    draw_summary(viewer, canvas, screen->summary);
    draw_steps(viewer, canvas, screen->steps);
    const int64_t *self_ns = screen->ops.self_ns;
    bool shows_both_sides = self_ns[SIDE_DEVICE] && costs.width >= THREE_COLUMNS_FROM;
    draw_path(viewer, canvas, take_left(&costs, costs.width / (shows_both_sides ? 3 : 2)));
    if (self_ns[SIDE_DEVICE])
        draw_costs(&screen->ops, SIDE_DEVICE, canvas,
                   take_left(&costs, costs.width / (shows_both_sides ? 2 : 1)));
    if (costs.width)
        draw_costs(&screen->ops,
                   self_ns[SIDE_HOST] || !self_ns[SIDE_PYTHON] ? SIDE_HOST : SIDE_PYTHON, canvas,
                   costs);
    draw_findings(viewer, canvas, screen->findings);
}

static bool act(struct viewer *viewer, enum action action)
{
    struct overview_state *screen = state_of(viewer);
    const struct diagnosis *diagnosis = &viewer->insight.diagnosis;
    if (action == NEXT_PANE) {
        screen->steps_have_focus = !screen->steps_have_focus;
    } else if (action == NEXT_ON_PATH) {
        follow_critical_path(viewer);
    } else if (action == CHOOSE && screen->steps_have_focus) {
        const struct step_row *row = &diagnosis->steps.rows.items[screen->step.selected];
        go_to_evidence(viewer,
                       &(struct finding){.worker = row->worker, .evidence = row->step.span});
    } else if (action == CHOOSE && diagnosis->findings.count) {
        go_to_evidence(viewer, &diagnosis->findings.items[screen->finding.selected]);
    } else if (screen->steps_have_focus) {
        return list_move(&screen->step.selected, action, step_count(viewer), screen->steps.height);
    } else {
        return list_move(&screen->finding.selected, action, (int)diagnosis->findings.count,
                         screen->findings.height);
    }
    return true;
}

static void *create(void)
{
    return allocate_zeroed(1, sizeof(struct overview_state));
}

static void destroy(void *state)
{
    struct overview_state *screen = state;
    op_table_free(&screen->ops);
    free(screen);
}

static struct completeness completeness(const struct viewer *viewer)
{
    return completeness_of_both(viewer->insight.diagnosis.completeness,
                                state_of(viewer)->ops.completeness);
}

static const struct hint *hints(const struct viewer *viewer)
{
    static const struct hint all[] = {{GO_DOWN, GO_UP, "move", 3},
                                      {CHOOSE, NO_ACTION, "evidence", 5},
                                      {NEXT_PANE, NO_ACTION, "steps", 4},
                                      {NEXT_ON_PATH, NO_ACTION, "follow the path", 3},
                                      {PICK_CAPTURE, NO_ACTION, "capture", 2},
                                      {FIT_ALL, NO_ACTION, "whole run", 1},
                                      {MAXIMISE, NO_ACTION, "maximise", 0},
                                      {SHOW_HELP, NO_ACTION, "help", 7},
                                      {QUIT, NO_ACTION, "quit", 6},
                                      {0}};
    (void)viewer;
    return all;
}

const struct screen overview_screen = {
    .name = "Overview",
    .opener = SHOW_OVERVIEW,
    .where = ON_OVERVIEW,
    .create = create,
    .destroy = destroy,
    .what_is_missing = what_is_missing,
    .settle = settle,
    .draw = draw,
    .completeness = completeness,
    .act = act,
    .hints = hints,
};
