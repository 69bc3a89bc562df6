#include "rules.h"

#include <proftop/base/sort.h>

#include <string.h>

/* Specific causes come before the general rules that count what they leave. An id fires once. */
static const struct rule {
    const char *id, *title;
    rule_function *find;
    const char *advice;
} rules[] = {
    {"input-bound", "Input-bound", find_input_bound,
     "Load in parallel and ahead: raise num_workers and set pin_memory=True (in tf.data, use "
     "prefetch and num_parallel_calls), or decode the data once beforehand."},
    {"straggler", "Straggler", find_straggler,
     "Compare that rank's timeline with another's: look for a slower loader, longer samples, "
     "logging or a throttled device."},
    {"comm-exposed", "Exposed communication", find_exposed_communication,
     "Overlap it with compute or send less: tune the bucket size, accumulate gradients with "
     "no_sync(), or reduce in 16 bits."},
    {"copy-bound", "Copy-bound", find_copy_bound,
     "Keep tensors on the device and offload less, or copy ahead: pinned memory with "
     "non_blocking=True."},
    {"sync-stall", "Synchronisation stalls", find_sync_stall,
     "Take .item(), .cpu() and prints of tensors out of the step, or do them every few steps."},
    {"launch-bound", "Launch-bound", find_launch_bound,
     "Launch fewer and larger kernels: torch.compile, CUDA graphs, a fused optimizer or a larger "
     "batch."},
    {"cpu-bottleneck", "CPU bottleneck", find_cpu_bottleneck,
     "Move preprocessing to the GPU or do it once beforehand, or give the job more cores."},
    {"io-bottleneck", "I/O bottleneck", find_io_bottleneck,
     "Copy the data to local storage, pack small files into large ones, and read ahead."},
    {"load-imbalance", "Load imbalance", find_load_imbalance,
     "Split the work evenly: use DistributedDataParallel rather than DataParallel, and check the "
     "sharding."},
    {"load-imbalance", "Load imbalance", find_sampled_imbalance,
     "Split the work evenly: use DistributedDataParallel rather than DataParallel, and check the "
     "sharding."},
    {"small-batch", "Small batch", find_small_batch,
     "Raise the batch size, or use a smaller machine."},
    {"low-utilization", "Low utilization", find_low_utilization,
     "Press i on the timeline to see what the host does in the largest gaps; with_stack=True shows "
     "untraced Python."},
    {"low-utilization", "Low utilization", find_low_sampled_use,
     "Capture a few steps with the framework's profiler, to see what the GPU waits for."},
    {"step-outlier", "Slow steps", find_step_outlier,
     "Look in those steps for a checkpoint, an evaluation, garbage collection or the start of an "
     "epoch."},
    {"warm-up", "Warm-up", find_warm_up,
     "It is paid once, so profile later steps. If it recurs, changing shapes are causing "
     "recompilation."},
    {"slow-start", "Slow start", find_slow_start,
     "Cache data set indexes, downloads and compiled kernels between runs."},
    {"memory-pressure", "Memory pressure", find_memory_pressure,
     "Lower the batch size, checkpoint activations, or run fewer loader workers."},
    {"memory-growth", "Memory growth", find_memory_growth,
     "Look for tensors that are kept across steps, such as a loss that is summed without .item()."},
};

static bool costs_more(const struct finding *a, const struct finding *b, const void *context)
{
    (void)context;
    return a->share > b->share;
}

DEFINE_SORT(sort_findings, struct finding, costs_more)

double explained_share(const struct evidence *evidence)
{
    double share = 0;
    vector_each (finding, &evidence->diagnosis->findings)
        share += finding->share;
    return share;
}

static void apply(const struct rule *rule, const struct evidence *evidence,
                  struct diagnosis *diagnosis)
{
    struct finding finding = {
        rule->id,           rule->title,     .advice = atom_from(rule->advice),
        .worker = NO_INDEX, .rank = NO_RANK, .evidence = evidence->scope.window};
    vector_each (earlier, &diagnosis->findings)
        if (strcmp(earlier->id, rule->id) == 0)
            return;
    if (!rule->find(evidence, &finding))
        return;
    const struct step_summary *summary = &diagnosis->summary;
    int64_t whole_ns = summary->count ? summary->paced_ns : span_length(evidence->sampled);
    finding.share = CLAMP(finding.share, 0, 1);
    finding.cost_ns = (int64_t)(finding.share * (double)whole_ns + 0.5);
    if (finding.worker != NO_INDEX && finding.rank == NO_RANK)
        finding.rank = evidence->run->workers.items[finding.worker].rank;
    vector_push(&diagnosis->findings, finding);
}

static atom verdict_on(const struct step_summary *summary)
{
    if (!summary->count)
        return NO_ATOM;
    if (!summary->has_devices)
        return atom_from("The host does all of the work: no device was recorded.");
    int64_t idle_ns = idle_part_of(summary->parts);
    struct phrase idle = format_percent(idle_ns, summary->paced_ns);
    if (idle_ns > summary->paced_ns / 5)
        return atom_printf("The host holds the device back: it idles %s of the time.", idle.text);
    return atom_printf("The device sets the pace: it idles only %s of the time.", idle.text);
}

static struct span training_span(const struct run *run)
{
    struct span span = NO_SPAN;
    vector_each (part, &run->series)
        vector_each (log, &part->segment->scalars)
            if (log->points.count)
                span =
                    span_hull(span, span_shift((struct span){log->points.items[0].time,
                                                             vector_last(&log->points)->time + 1},
                                               part->offset));
    /* A capture of later steps does not say when training began. */
    bool start_is_known = !span_is_empty(span);
    vector_each (part, &run->parts) {
        vector_each (step, &part->segment->steps) {
            start_is_known |= step->number <= 1;
            span = span_hull(span, span_shift(step->span, part->offset));
        }
    }
    return start_is_known ? span : (struct span){0, 0};
}

struct diagnosis diagnose(const struct run *run, const metric_list *metrics, struct scope scope,
                          struct span sampled)
{
    struct diagnosis diagnosis = {step_table_of(run, scope),
                                  .ranks = rank_report_of(run, scope.window),
                                  .training = training_span(run)};
    diagnosis.summary = summarise_steps(&diagnosis.steps, NO_INDEX);
    diagnosis.verdict = verdict_on(&diagnosis.summary);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply(&rules[i], &(struct evidence){run, metrics, scope, sampled, &diagnosis}, &diagnosis);
    sort_findings(diagnosis.findings.items, diagnosis.findings.count, NULL);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    step_table_free(&diagnosis->steps);
    rank_report_free(&diagnosis->ranks);
    vector_free(&diagnosis->findings);
}

struct phrase describe_steps(const struct step_summary *summary)
{
    return phrase_printf(
        "median %s, from %s to %s, over %s", format_duration(summary->median_ns).text,
        format_duration(summary->shortest_ns).text, format_duration(summary->longest_ns).text,
        format_count_of(summary->count, "step").text);
}

struct phrase describe_phases(const struct run *run, const struct diagnosis *diagnosis)
{
    struct span training = diagnosis->training, extent = run->extent;
    int64_t length = span_length(extent);
    if (span_is_empty(training) || span_length(training) > length - length / 100)
        return (struct phrase){""};
    return phrase_printf("start-up %s, training loop %s, shut-down %s of %s",
                         format_percent(training.from - extent.from, length).text,
                         format_percent(span_length(training), length).text,
                         format_percent(extent.to - training.to, length).text,
                         format_duration(length).text);
}
