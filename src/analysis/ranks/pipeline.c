/* The stages of a pipeline all wait in their sends and receives, and the first ends last. So the
 * slow one is told by how long it works, and not by when it arrives. */
#include "matching.h"

#include <proftop/base/median.h>

enum { SLOWER_PERCENT = 10, FEWEST_STEPS = 2 };

/* A stage that has nothing left to do also shows as idle, for no reason on record. */
static int64_t work_in(const int64_t parts[STEP_PARTS])
{
    int64_t ns = 0;
    for (enum step_part part = 0; part < STEP_PARTS; part++)
        if (part != PART_COMMUNICATION && part != IDLE_QUEUED && part != IDLE_UNTRACED)
            ns = add_durations(ns, parts[part]);
    return ns;
}

static bool is_slow_in_most_steps(const struct step_table *steps, uint32_t worker, int64_t usual_ns)
{
    size_t count = 0, slow = 0;
    vector_each (row, &steps->rows) {
        if (row->worker != worker || row->step.mode || row->mark > STEP_OUTLIER)
            continue;
        count++;
        slow += scale_length(work_in(row->step.parts) - usual_ns, 200, usual_ns) >= SLOWER_PERCENT;
    }
    return steps->kind != ROWS_OF_STEPS || (slow >= FEWEST_STEPS && 2 * slow > count);
}

static struct span longest_step_of(const struct step_table *steps, uint32_t worker)
{
    struct span longest = {0, 0};
    vector_each (row, &steps->rows)
        if (row->worker == worker && span_length(row->step.accounted) > span_length(longest))
            longest = row->step.accounted;
    return longest;
}

atom judge_stages(struct rank_report *report, const struct step_table *steps)
{
    VECTOR(int64_t) works = {0};
    vector_each (member, &report->members) {
        struct step_summary own = summarise_steps(steps, member->worker);
        if (own.count)
            vector_push(&works, work_in(own.parts));
    }
    size_t count = works.count;
    int64_t usual_ns = count ? select_nth(works.items, count, (count - 1) / 2) : 0;
    vector_free(&works);
    struct step_summary all = summarise_steps(steps, NO_INDEX);
    if (count < 2)
        return atom_from("Cannot tell which stage is slow from one rank's trace.");
    if (steps->kind == ROWS_OF_STEPS && all.count < FEWEST_STEPS * all.worker_count)
        return atom_from("Cannot tell which stage is slow from one step. Capture several.");

    bool has_any = false;
    vector_each (member, &report->members) {
        int64_t excess_ns = work_in(summarise_steps(steps, member->worker).parts) - usual_ns;
        if (scale_length(excess_ns, 100, usual_ns) < SLOWER_PERCENT ||
            scale_length(excess_ns, 100, all.accounted_ns) < NOTABLE_PERCENT ||
            !is_slow_in_most_steps(steps, member->worker, usual_ns))
            continue;
        member->is_straggler = has_any = true;
        member->cost_ns = excess_ns;
        member->evidence = longest_step_of(steps, member->worker);
    }
    return has_any ? NO_ATOM
                   : atom_from("No stage of the pipeline is much slower than the others.");
}
