/* Puts the rank report together, and says what each straggler does with its time. */
#include "matching.h"

#include <proftop/analysis/critical_path.h>
#include <proftop/base/sort.h>

/* Of a step. Sends and receives that take less are no sign of a pipeline. */
enum { PIPELINE_PERCENT = 5 };

static bool is_worse(const struct member *a, const struct member *b, const void *context)
{
    (void)context;
    if (a->is_straggler != b->is_straggler)
        return a->is_straggler;
    return a->delay_ns != b->delay_ns ? a->delay_ns > b->delay_ns : a->rank < b->rank;
}

DEFINE_SORT(sort_members, struct member, is_worse)

/* Slow work, or a late start on it: the part of its steps that most exceeds the others'. */
static void add_reason(struct buffer *text, struct member *member, const struct run *run,
                       const struct step_table *steps, const struct step_summary *others)
{
    bool *only = allocate_zeroed(run->workers.count, sizeof *only);
    only[member->worker] = true;
    step_row_list rows = rows_to_summarise(steps, (struct step_choice){only});
    struct step_summary own = summarise_rows(&rows);
    enum step_part most = PART_COMPUTE;
    for (enum step_part part = PART_COPY; part < STEP_PARTS; part++)
        if (own.parts[part] - others->parts[part] > own.parts[most] - others->parts[most])
            most = part;
    int64_t excess_ns = own.parts[most] - others->parts[most];
    if (own.count && others->count && excess_ns >= member->cost_ns / 3) {
        struct blame blame = most_to_blame(&rows, most);
        struct phrase excess = format_duration(excess_ns);
        member->slow_part = most;
        if (most == PART_COMPUTE)
            buffer_printf(text, "; its work is slower, with %s more of compute", excess.text);
        else
            buffer_printf(text, "; it spends %s more on %s", excess.text,
                          most == HOST_UNTRACED || most == IDLE_UNTRACED ? "untraced host code"
                                                                         : step_part_name(most));
        if (most == IDLE_FOR_HOST_CODE && blame.op)
            buffer_printf(text, ", in %s", atom_text(blame.op->row_label));
    }
    vector_free(&rows);
    free(only);
}

static void accuse(struct rank_report *report, const struct run *run,
                   const struct step_table *steps)
{
    bool *is_innocent = allocate(run->workers.count, sizeof *is_innocent);
    memset(is_innocent, true, run->workers.count);
    vector_each (member, &report->members)
        is_innocent[member->worker] &= !member->is_straggler;
    step_row_list rows = rows_to_summarise(steps, (struct step_choice){is_innocent});
    struct step_summary others = summarise_rows(&rows);
    vector_each (member, &report->members) {
        if (!member->is_straggler)
            continue;
        struct buffer text = {0};
        buffer_printf(&text, "%s %s the others waiting %s%s", atom_text(member->label),
                      report->is_a_pipeline ? "is a slow stage, and keeps" : "keeps",
                      format_duration(member->cost_ns).text,
                      steps->kind == ROWS_OF_STEPS ? " a step" : "");
        member->slow_part = STEP_PARTS;
        if (!member->device)
            add_reason(&text, member, run, steps, &others);
        member->accusation = atom_from(text.data);
        buffer_free(&text);
    }
    vector_free(&rows);
    free(is_innocent);
}

static atom name_the_stragglers(const struct rank_report *report)
{
    const char *worst = atom_text(report->members.items[0].accusation);
    if (report->straggler_count == 1)
        return atom_printf("%s.", worst);
    return atom_printf("%s. %s late too.", worst,
                       report->straggler_count == 2
                           ? phrase_printf("%s is", atom_text(report->members.items[1].label)).text
                           : phrase_printf("%zu others are", report->straggler_count - 1).text);
}

struct rank_report rank_report_of(const struct run *run, struct span window,
                                  const struct step_table *steps)
{
    struct rank_report report = {0};
    struct matching matching = match_collectives(&report, run, window);
    if (!matching.matches.count)
        gather_ticks(&report, run, window);
    vector_each (file, &run->files)
        report.world_size = MAX(report.world_size, file->facts.world_size);
    struct step_summary all = summarise_steps(steps, NO_INDEX);
    report.is_a_pipeline = scale_length(all.bubble_ns, 100, all.paced_ns) >= PIPELINE_PERCENT;

    if (report.by_ticks) {
        sort_members(report.members.items, report.members.count, NULL);
        report.verdict = judge_ticks(&report, run, window);
    } else {
        report.verdict =
            report.is_a_pipeline ? judge_stages(&report, steps) : judge_lateness(&matching, steps);
        accuse(&report, run, steps);
        sort_members(report.members.items, report.members.count, NULL);
    }
    matching_free(&matching);
    vector_each (member, &report.members)
        report.straggler_count += member->is_straggler;
    if (report.straggler_count)
        report.verdict = name_the_stragglers(&report);
    return report;
}

void rank_report_free(struct rank_report *report)
{
    vector_each (member, &report->members)
        vector_free(&member->delay_by_column);
    vector_free(&report->members);
    vector_free(&report->columns);
}

struct phrase describe_collectives(const struct rank_report *report)
{
    struct phrase count =
        format_count_of(report->matched, report->by_ticks ? "negotiation" : "matched collective");
    if (report->bytes_ns <= 0)
        return phrase_printf("%s.", count.text);
    return phrase_printf("%s moved %s at %s/s.", count.text, format_bytes(report->bytes).text,
                         format_bytes(report->bytes * 1e9 / report->bytes_ns).text);
}
