#include <proftop/analysis/stragglers.h>

#include <proftop/base/sort.h>
#include <proftop/base/units.h>

#include <inttypes.h>
#include <string.h>

enum {
    FEWEST_MATCHES = 3,
    FEWEST_NEGOTIATIONS = 16,
    USUAL_END_SPREAD_NS = 500000,
    CLEAR_SHARE = 70,
    NOTABLE_SHARE = 5
};

struct attendance {
    uint32_t member, match;
    struct span span;
};

/* One collective, as all its members saw it. */
struct match {
    atom name;
    uint32_t column, count;
    int64_t bytes;
    bool names_differ;
};

struct matching {
    struct rank_report *report;
    struct map member_index, match_index, column_index, ordinals;
    VECTOR(struct match) matches;
    VECTOR(struct attendance) attendances;
};

static bool attends_before(const struct attendance *a, const struct attendance *b,
                           const void *context)
{
    (void)context;
    return a->match != b->match ? a->match < b->match : a->member < b->member;
}

static bool is_worse(const struct member *a, const struct member *b, const void *context)
{
    (void)context;
    return a->delay_ns != b->delay_ns ? a->delay_ns > b->delay_ns : a->rank < b->rank;
}

DEFINE_SORT(sort_attendances, struct attendance, attends_before)
DEFINE_SORT(sort_members, struct member, is_worse)

/* The sender of these may leave before the others have arrived. */
static bool is_one_way(const struct match *match)
{
    const char *name = atom_text(match->name);
    return strcasestr(name, "broadcast") || strcasestr(name, "send") || strcasestr(name, "recv");
}

static uint32_t member_of(struct matching *self, const struct run *run, const struct part *part,
                          atom device)
{
    const struct worker *worker = &run->workers.items[part->worker];
    device = part->segment->devices.count > 1 ? device : NO_ATOM;
    struct member *member = keyed_item(&self->report->members, &self->member_index,
                                       ((struct map_key){part->worker, device, 0}),
                                       (struct member){part->worker, worker->rank, device});
    if (!member->label)
        member->label = !device ? worker->name
                        : run->workers.count > 1
                            ? atom_printf("%s %s", atom_text(worker->name), atom_text(device))
                            : device;
    return (uint32_t)(member - self->report->members.items);
}

/* Captures start at different points of a step, so the order counts within each step. */
static void add_part(struct matching *self, const struct run *run, const struct part *part,
                     struct span window)
{
    if (part->segment->devices.count <= 1 && !part->segment->arrivals.count)
        member_of(self, run, part, NO_ATOM);
    vector_each (collective, &part->segment->collectives) {
        uint32_t member = member_of(self, run, part, collective->device);
        struct map_key key = {(uint64_t)part->capture << 32 | collective->group,
                              (uint64_t)collective->step, member};
        uint32_t ordinal = map_get(&self->ordinals, key) + 1;
        map_put(&self->ordinals, key, ordinal);
        key.c = ordinal;
        struct span span = span_shift(collective->span, part->offset);
        if (!span_overlaps(span, window))
            continue;
        int64_t *column = keyed_item(&self->report->columns, &self->column_index,
                                     ((struct map_key){part->capture, key.b, 0}), collective->step);
        struct match *match = keyed_item(
            &self->matches, &self->match_index, key,
            (struct match){collective->name, (uint32_t)(column - self->report->columns.items)});
        match->count++;
        match->bytes = MAX(match->bytes, collective->bytes);
        match->names_differ |= match->name != collective->name;
        vector_push(&self->attendances,
                    (struct attendance){member, (uint32_t)(match - self->matches.items), span});
    }
}

/* A collective ends everywhere at once, so a steady difference in its ends is the clocks'. */
static void estimate_offsets(struct matching *self)
{
    size_t count = self->report->members.count;
    VECTOR(int64_t) *differences = allocate_zeroed(count, sizeof *differences);
    const struct attendance *first = NULL;
    vector_each (attendance, &self->attendances) {
        first = first && first->match == attendance->match ? first : attendance;
        const struct match *match = &self->matches.items[attendance->match];
        if (first->member == 0 && match->count > 1 && !is_one_way(match))
            vector_push(&differences[attendance->member], attendance->span.to - first->span.to);
    }
    for (size_t i = 0; i < count; i++) {
        struct member *member = &self->report->members.items[i];
        member->has_offset = differences[i].count >= FEWEST_MATCHES;
        member->offset_ns =
            member->has_offset ? median_of(differences[i].items, differences[i].count) : 0;
        vector_free(&differences[i]);
    }
    free(differences);
}

static void add_delay(struct rank_report *report, struct member *member, uint32_t column,
                      int64_t delay_ns)
{
    member->times_last++;
    member->delay_ns += delay_ns;
    while (member->delay_by_column.count < report->columns.count)
        vector_push(&member->delay_by_column, 0);
    member->delay_by_column.items[column] += delay_ns;
}

static void judge_match(struct rank_report *report, const struct match *match,
                        const struct attendance *all, int64_t *worst_ns)
{
    const struct attendance *last = all, *longest = all;
    struct span ends = NO_SPAN;
    for (const struct attendance *each = all; each < all + match->count; each++) {
        int64_t end = each->span.to - report->members.items[each->member].offset_ns;
        ends = span_hull(ends, (struct span){end, end});
        last = span_length(each->span) < span_length(last->span) ? each : last;
        longest = span_length(each->span) > span_length(longest->span) ? each : longest;
    }
    if (match->names_differ ||
        span_length(ends) > MAX(span_length(longest->span) / 4, USUAL_END_SPREAD_NS)) {
        report->doubtful += match->names_differ || !is_one_way(match);
        return;
    }
    int64_t transfer_ns = span_length(last->span), waited_ns = 0;
    for (const struct attendance *each = all; each < all + match->count; each++) {
        report->members.items[each->member].transfer_ns += transfer_ns;
        report->members.items[each->member].waiting_ns += span_length(each->span) - transfer_ns;
        waited_ns += span_length(each->span) - transfer_ns;
    }
    report->matched++;
    report->bytes += (double)match->bytes;
    report->bytes_ns += match->bytes ? (double)transfer_ns : 0;
    add_delay(report, &report->members.items[last->member], match->column,
              waited_ns / (match->count - 1));
    if (waited_ns > worst_ns[last->member])
        report->members.items[last->member].evidence = longest->span;
    worst_ns[last->member] = MAX(worst_ns[last->member], waited_ns);
}

static void match_collectives(struct matching *self)
{
    int64_t *worst_ns = allocate_zeroed(self->report->members.count, sizeof *worst_ns);
    sort_attendances(self->attendances.items, self->attendances.count, NULL);
    estimate_offsets(self);
    for (size_t at = 0; at < self->attendances.count;) {
        const struct match *match = &self->matches.items[self->attendances.items[at].match];
        if (match->count > 1)
            judge_match(self->report, match, &self->attendances.items[at], worst_ns);
        at += match->count;
    }
    free(worst_ns);
}

static void add_ticks(struct matching *self, const struct part *part, struct span window)
{
    enum { COLUMNS = 48 };
    struct rank_report *report = self->report;
    vector_each (arrival, &part->segment->arrivals) {
        struct span wait = span_shift(arrival->wait, part->offset);
        if (!span_holds(window, wait.to))
            continue;
        while (report->columns.count < COLUMNS)
            vector_push(&report->columns, -1);
        struct member *member =
            keyed_item(&report->members, &self->member_index,
                       ((struct map_key){NO_INDEX, (uint64_t)arrival->rank, 0}),
                       (struct member){NO_INDEX, arrival->rank,
                                       .label = atom_printf("rank %" PRId64, arrival->rank)});
        add_delay(report, member, (uint32_t)span_column_at(window, wait.to, COLUMNS),
                  span_length(wait));
        member->evidence =
            span_length(wait) > span_length(member->evidence) ? wait : member->evidence;
        report->by_ticks = true;
        report->matched++;
    }
}

/* The part of its steps that exceeds the other ranks' the most. */
static struct phrase what_it_was_doing(const struct step_table *steps, const struct member *member)
{
    struct step_summary own = summarise_steps(steps, member->worker),
                        all = summarise_steps(steps, NO_INDEX);
    enum step_part most = PART_COMPUTE;
    if (member->device || !own.count || all.count <= own.count)
        return (struct phrase){""};
    for (enum step_part part = PART_COPY; part < STEP_PARTS; part++)
        most = own.parts[part] - all.parts[part] > own.parts[most] - all.parts[most] ? part : most;
    int64_t excess = scale_length(own.parts[most] - all.parts[most], (int64_t)all.count,
                                  (int64_t)(all.count - own.count));
    return phrase_printf("; it spends %s more on %s", format_duration(excess).text,
                         most == HOST_UNTRACED || most == IDLE_UNTRACED ? "untraced host code"
                                                                        : step_part_name(most));
}

static bool starts_before(const struct span *a, const struct span *b, const void *context)
{
    (void)context;
    return a->from < b->from;
}

DEFINE_SORT(sort_waits, struct span, starts_before)

/* One late arrival holds up the negotiations of many tensors at once. */
static size_t separate_waits(const struct run *run, struct span window, int64_t rank)
{
    VECTOR(struct span) waits = {0};
    vector_each (part, &run->parts)
        vector_each (arrival, &part->segment->arrivals)
            if (arrival->rank == rank && span_holds(window, arrival->wait.to + part->offset))
                vector_push(&waits, span_shift(arrival->wait, part->offset));
    sort_waits(waits.items, waits.count, NULL);
    size_t count = 0;
    int64_t end = INT64_MIN;
    vector_each (wait, &waits) {
        count += wait->from >= end;
        end = MAX(end, wait->to);
    }
    vector_free(&waits);
    return count;
}

static atom judge_ticks(struct rank_report *report, const struct run *run, struct span window)
{
    const struct member *worst = report->members.items;
    if (report->matched < FEWEST_NEGOTIATIONS)
        return atom_printf(
            "Cannot tell: only %" PRIu64
            " negotiations have rank ticks. Record more steps, with HOROVOD_CACHE_CAPACITY=0.",
            report->matched);
    report->cost_ns = worst->delay_ns / (int64_t)report->matched;
    if (100 * worst->times_last < CLEAR_SHARE * report->matched ||
        report->cost_ns < USUAL_END_SPREAD_NS)
        return atom_from("No rank is steadily late.");
    size_t occasions = separate_waits(run, window, worst->rank);
    if (occasions < FEWEST_MATCHES)
        return atom_printf("Cannot tell: %s is last in %" PRIu64 " negotiations, but on only %s.",
                           atom_text(worst->label), worst->times_last,
                           format_count_of(occasions, "occasion").text);
    report->straggler = worst;
    return atom_printf("%s is last in %" PRIu64 " of %" PRIu64 " negotiations, by %s on average.",
                       atom_text(worst->label), worst->times_last, report->matched,
                       format_duration(report->cost_ns).text);
}

static atom judge(struct rank_report *report, const struct step_table *steps)
{
    if (report->members.count < 2)
        return atom_from("Cannot tell who is late from one rank's trace.");
    if (report->matched < FEWEST_MATCHES || report->doubtful > report->matched)
        return atom_printf("Cannot tell who is late: %" PRIu64
                           " collectives match across ranks, and %" PRIu64 " do not end together.",
                           report->matched, report->doubtful);
    const struct member *worst = report->members.items;
    int64_t all_ns = 0, delayed_columns = 0, step_count = 0;
    vector_each (member, &report->members)
        all_ns += member->delay_ns;
    vector_each (delay, &worst->delay_by_column)
        delayed_columns += *delay > 0;
    vector_each (column, &report->columns)
        step_count += *column >= 0;
    report->cost_ns = worst->delay_ns / MAX(step_count, 1);
    if (scale_length(report->cost_ns, 100, summarise_steps(steps, NO_INDEX).median_ns) <
        NOTABLE_SHARE)
        return atom_from("No rank keeps the others waiting for long.");
    if (scale_length(worst->delay_ns, 100, all_ns) < CLEAR_SHARE ||
        (step_count > 1 && 2 * delayed_columns <= step_count))
        return atom_from("No rank is steadily late: they take turns.");
    report->straggler = worst;
    return atom_printf("%s keeps the others waiting %s%s%s.", atom_text(worst->label),
                       format_duration(report->cost_ns).text, step_count ? " a step" : "",
                       what_it_was_doing(steps, worst).text);
}

struct rank_report rank_report_of(const struct run *run, struct span window)
{
    struct rank_report report = {0};
    struct matching self = {&report};
    struct scope scope = {window, NULL};
    for (uint32_t worker = 0; worker < run->workers.count; worker++)
        vector_each (part, &run->parts)
            if (part->worker == worker && scope_has_part(scope, part))
                add_part(&self, run, part, window);
    match_collectives(&self);
    vector_each (part, &run->parts)
        if (!self.matches.count)
            add_ticks(&self, part, window);
    vector_each (file, &run->files)
        report.world_size = MAX(report.world_size, file->facts.world_size);
    sort_members(report.members.items, report.members.count, NULL);
    struct step_table steps = step_table_of(run, scope);
    report.verdict = report.by_ticks ? judge_ticks(&report, run, window) : judge(&report, &steps);
    step_table_free(&steps);
    map_free(&self.member_index);
    map_free(&self.match_index);
    map_free(&self.column_index);
    map_free(&self.ordinals);
    vector_free(&self.matches);
    vector_free(&self.attendances);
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

void align_clocks(struct run *run)
{
    struct rank_report report = rank_report_of(run, run->extent);
    int64_t *shifts = allocate_zeroed(run->workers.count, sizeof *shifts);
    bool *is_known = allocate_zeroed(run->workers.count, sizeof *is_known);
    /* The devices of a worker share its clock, so their smallest offset stands for it. */
    vector_each (member, &report.members) {
        if (!member->has_offset ||
            (is_known[member->worker] && llabs(shifts[member->worker]) <= llabs(member->offset_ns)))
            continue;
        shifts[member->worker] = -member->offset_ns;
        is_known[member->worker] = true;
    }
    run_shift_workers(run, shifts);
    free(is_known);
    free(shifts);
    rank_report_free(&report);
}
