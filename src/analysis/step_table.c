#include <proftop/analysis/step_table.h>

#include <proftop/base/sort.h>

enum { FEWEST_STEPS_FOR_AN_OUTLIER = 5, DEVIATIONS_OF_AN_OUTLIER = 6, FIRST_STEPS = 3 };

const char *step_mark_name(enum step_mark mark)
{
    static const char *const names[] = {"", "outlier", "warm-up", "partial"};
    return names[mark];
}

int64_t select_nth(int64_t *values, size_t count, size_t place)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        int64_t pivot = values[place];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                SWAP(values[left], values[right]);
                left++, right--;
            }
        }
        low = right < (ptrdiff_t)place ? left : low;
        high = (ptrdiff_t)place < left ? right : high;
    }
    return values[place];
}

int64_t median_of(int64_t *values, size_t count)
{
    int64_t lower = select_nth(values, count, (count - 1) / 2);
    return lower + (select_nth(values, count, count / 2) - lower) / 2;
}

static bool row_before(const struct step_row *a, const struct step_row *b, const void *context)
{
    (void)context;
    return a->worker != b->worker ? a->worker < b->worker : a->step.span.from < b->step.span.from;
}

DEFINE_SORT(sort_rows, struct step_row, row_before)

/* SageMaker writes a worker's input calls and its steps to different files. */
static void add_input_of_other_files(const struct run *run, const struct part *own,
                                     struct step *step)
{
    struct busy_time time = {0};
    vector_each (part, &run->parts)
        if (part->worker == own->worker && part->file != own->file)
            activity_add_busy_time(&part->segment->host, part_local(part, step->span), &time);
    int64_t input = MIN(time.work_ns[WORK_COPY], step->parts[HOST_UNTRACED]);
    step->input_ns += input;
    step->parts[HOST_INPUT] += input;
    step->parts[HOST_UNTRACED] -= input;
}

static void add_rows(struct step_table *table, const struct run *run, const struct part *part)
{
    const struct segment *segment = part->segment;
    const struct step *steps = table->has_markers ? segment->steps.items : &segment->whole;
    size_t count = table->has_markers ? segment->steps.count : !segment->is_stub;
    if (run->files.items[part->file].is_oversize)
        return;
    bool runs_ahead = false;
    for (size_t i = 0; i < count; i++)
        runs_ahead |= steps[i].paced.to - steps[i].span.to > span_length(steps[i].paced) / 2;
    for (size_t i = 0; i < count; i++) {
        struct step_row row = {steps[i],
                               part->worker,
                               part->capture,
                               idle_part_of(steps[i].parts) || steps[i].parts[PART_COMPUTE] ||
                                   segment->devices.count,
                               steps[i].partial ? STEP_PARTIAL : STEP_USUAL,
                               span_length(runs_ahead ? steps[i].paced : steps[i].span)};
        row.step.span = span_shift(row.step.span, part->offset);
        row.step.paced = span_shift(row.step.paced, part->offset);
        if (run->files.items[part->file].facts.shares_worker)
            add_input_of_other_files(run, part, &row.step);
        vector_push(&table->rows, row);
    }
}

static void mark_rows(struct step_row *rows, size_t count)
{
    int64_t *lengths = allocate(count, sizeof *lengths);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!rows[i].step.mode && rows[i].mark == STEP_USUAL)
            lengths[known++] = rows[i].length_ns;
    int64_t median = known ? median_of(lengths, known) : 0;
    for (size_t i = 0; i < known; i++)
        lengths[i] = llabs(lengths[i] - median);
    int64_t deviation = known ? median_of(lengths, known) : 0;
    free(lengths);
    for (struct step_row *row = rows; row < rows + count; row++) {
        int64_t excess = row->length_ns - median;
        if (row->mark != STEP_USUAL || row->step.mode)
            continue;
        if (row->step.warm_up_ns > row->length_ns / 10 ||
            (row->step.number < FIRST_STEPS && row - rows < FIRST_STEPS && excess > median))
            row->mark = STEP_WARM_UP;
        else if (known >= FEWEST_STEPS_FOR_AN_OUTLIER && excess > median / 2 &&
                 excess / DEVIATIONS_OF_AN_OUTLIER > deviation)
            row->mark = STEP_OUTLIER;
    }
}

struct step_table step_table_of(const struct run *run, struct scope scope)
{
    struct step_table table = {0};
    vector_each (part, &run->parts)
        table.has_markers |= scope_has_worker(scope, part->worker) && part->segment->steps.count;
    vector_each (part, &run->parts)
        if (scope_has_worker(scope, part->worker))
            add_rows(&table, run, part);
    sort_rows(table.rows.items, table.rows.count, NULL);
    for (size_t first = 0, end = 0; table.has_markers && first < table.rows.count; first = end) {
        while (end < table.rows.count &&
               table.rows.items[end].worker == table.rows.items[first].worker)
            end++;
        mark_rows(table.rows.items + first, end - first);
    }
    size_t kept = 0;
    vector_each (row, &table.rows)
        if (span_overlaps(row->step.span, scope.window))
            table.rows.items[kept++] = *row;
    table.rows.count = kept;
    return table;
}

void step_table_free(struct step_table *table)
{
    vector_free(&table->rows);
}

static bool is_steady(const struct step_row *row)
{
    return !row->step.mode && row->mark <= STEP_OUTLIER;
}

static bool has_steady_rows(const struct step_table *table, uint32_t worker)
{
    vector_each (row, &table->rows)
        if ((worker == NO_INDEX || row->worker == worker) && is_steady(row))
            return true;
    return false;
}

struct step_summary summarise_steps(const struct step_table *table, uint32_t worker)
{
    struct step_summary summary = {.shortest_ns = INT64_MAX};
    int64_t *lengths = allocate(table->rows.count, sizeof *lengths);
    bool is_choosy = has_steady_rows(table, worker);
    uint32_t last_worker = NO_INDEX;
    vector_each (row, &table->rows) {
        if ((worker != NO_INDEX && row->worker != worker) || (is_choosy && !is_steady(row)))
            continue;
        lengths[summary.count++] = row->length_ns;
        summary.worker_count += row->worker != last_worker;
        last_worker = row->worker;
        summary.has_devices |= row->has_devices;
        summary.shortest_ns = MIN(summary.shortest_ns, row->length_ns);
        summary.longest_ns = MAX(summary.longest_ns, row->length_ns);
        summary.input_ns = add_durations(summary.input_ns, row->step.input_ns);
        summary.starved_ns =
            add_durations(summary.starved_ns, row->has_devices ? row->step.starved_ns : 0);
        summary.device_ns = add_durations(summary.device_ns, row->step.device_ns);
        for (int part = 0; part < STEP_PARTS; part++)
            summary.parts[part] = add_durations(summary.parts[part], row->step.parts[part]);
    }
    int64_t count = (int64_t)MAX(summary.count, 1);
    summary.median_ns = summary.count ? median_of(lengths, summary.count) : 0;
    summary.input_ns /= count;
    summary.starved_ns /= count;
    summary.device_ns /= count;
    for (int part = 0; part < STEP_PARTS; part++)
        summary.paced_ns = add_durations(summary.paced_ns, summary.parts[part] /= count);
    free(lengths);
    return summary;
}

const struct step_row *step_with_most(const struct step_table *table, enum step_part part)
{
    const struct step_row *most = NULL;
    bool is_choosy = has_steady_rows(table, NO_INDEX);
    vector_each (row, &table->rows)
        if ((!is_choosy || is_steady(row)) &&
            (!most || row->step.parts[part] > most->step.parts[part]))
            most = row;
    return most;
}

int64_t idle_part_of(const int64_t parts[STEP_PARTS])
{
    return parts[IDLE_FOR_INPUT] + parts[IDLE_AFTER_SYNC] + parts[IDLE_FOR_LAUNCH] +
           parts[IDLE_UNTRACED];
}
