#include "../viewer.h"

#include <string.h>

void insight_settle(struct viewer *viewer)
{
    struct insight *insight = &viewer->insight;
    bool is_pinned = viewer->time.marking == MARK_PINNED;
    struct span window = is_pinned ? viewer->time.marked : time_captures_in_view(viewer);
    if (insight->version == viewer->version && span_equals(insight->window, window))
        return;
    diagnosis_free(&insight->diagnosis);
    *insight =
        (struct insight){diagnose(viewer->run, &viewer->metrics, (struct scope){window, NULL},
                                  is_pinned ? window : viewer->run->extent),
                         window, viewer->version};
}

void draw_finding_line(const struct finding *finding, struct pen pen, int style)
{
    pen_printf(&pen, style | BOLD, " ! %s: ", finding->title);
    /* A sentence is cut at its end, unlike a name, and after a clause where it has one. */
    const char *message = atom_text(finding->message);
    style = style & FILLED ? style : PLAIN;
    const char *first_clause = atom_text(atom_from_bytes(message, strcspn(message, ";")));
    if (pen_write_if_fits(&pen, style, message) || pen_write_if_fits(&pen, style, first_clause))
        return;
    pen.end--;
    pen_write(&pen, style, message);
    pen.end++;
    pen_write(&pen, style, "…");
}

void go_to_evidence(struct viewer *viewer, const struct finding *finding)
{
    time_jump(viewer, finding->evidence);
    viewer->time.marking = MARK_NONE;
    if (finding->worker != NO_INDEX && !viewer->shown[finding->worker])
        viewer_show_worker(viewer, finding->worker);
    viewer->screen =
        finding->is_in_samples && viewer->metrics.count ? &system_screen : &timeline_screen;
}
