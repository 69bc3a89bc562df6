/* Rules that go by the trace. */
#include "rules.h"

#include <proftop/analysis/devices.h>

#include <inttypes.h>
#include <string.h>

static const double INPUT_SHARE = 0.10, COMMUNICATION_SHARE = 0.15, COPY_SHARE = 0.20,
                    SYNC_SHARE = 0.10, LAUNCH_SHARE = 0.15;
static const double LOW_USE = 0.50, UNEVEN_USE = 0.25, OUTLIER_SHARE = 0.03, WARM_UP_SHARE = 0.10;

static const struct step_summary *summary_of(const struct evidence *evidence)
{
    return &evidence->diagnosis->summary;
}

/* "59.0 ms of each 176 ms step". The cost is a mean, so the median serves only where it is near. */
static struct phrase portion(const struct evidence *evidence, int64_t ns)
{
    const struct step_summary *summary = summary_of(evidence);
    struct phrase cost = format_duration(ns), mean = format_duration(summary->paced_ns);
    if (!evidence->diagnosis->steps.has_markers)
        return phrase_printf("%s of the %s capture", cost.text, mean.text);
    if (ns > summary->median_ns ||
        llabs(summary->paced_ns - summary->median_ns) > summary->median_ns / 20)
        return phrase_printf("%s of a mean %s step", cost.text, mean.text);
    return phrase_printf("%s of each %s step", cost.text, format_duration(summary->median_ns).text);
}

static struct phrase device_family(const struct evidence *evidence)
{
    const struct run *run = evidence->run;
    return phrase_printf(
        "%.*s", run->devices.count ? (int)strcspn(atom_text(run->devices.items[0].name), " ") : 6,
        run->devices.count ? atom_text(run->devices.items[0].name) : "device");
}

/* Points at the step that has the most of it. */
static bool reaches(const struct evidence *evidence, struct finding *finding, enum step_part part,
                    int64_t ns, double threshold)
{
    const struct step_row *worst = step_with_most(&evidence->diagnosis->steps, part);
    finding->share = share_of(ns, summary_of(evidence)->paced_ns);
    if (!worst || finding->share < threshold)
        return false;
    finding->evidence = span_hull(worst->step.span, worst->step.paced);
    finding->worker = worst->worker;
    return true;
}

/* A wait that the device's queue hides costs nothing. */
bool find_input_bound(const struct evidence *evidence, struct finding *finding)
{
    const struct step_summary *summary = summary_of(evidence);
    int64_t ns = summary->has_devices ? summary->starved_ns : summary->input_ns;
    finding->message =
        summary->has_devices
            ? atom_printf("the %s idles %s, waiting for input", device_family(evidence).text,
                          portion(evidence, ns).text)
            : atom_printf("%s goes to waiting for input", portion(evidence, ns).text);
    return reaches(evidence, finding, summary->has_devices ? IDLE_FOR_INPUT : HOST_INPUT, ns,
                   INPUT_SHARE);
}

bool find_straggler(const struct evidence *evidence, struct finding *finding)
{
    const struct rank_report *ranks = &evidence->diagnosis->ranks;
    if (!ranks->straggler)
        return false;
    const char *verdict = atom_text(ranks->verdict);
    finding->message = atom_from_bytes(verdict, strlen(verdict) - 1);
    finding->share = share_of(ranks->cost_ns, summary_of(evidence)->paced_ns);
    if (ranks->by_ticks)
        finding->share = share_of(summary_of(evidence)->parts[PART_COMMUNICATION],
                                  summary_of(evidence)->paced_ns) *
                         (double)ranks->straggler->times_last / (double)ranks->matched / 2;
    finding->worker = ranks->straggler->worker;
    finding->rank = ranks->straggler->rank;
    finding->evidence = ranks->straggler->evidence;
    return true;
}

/* Waiting for a straggler is no fault of the network. A timeline of communication alone cannot say
 * what it hides behind. */
bool find_exposed_communication(const struct evidence *evidence, struct finding *finding)
{
    const struct rank_report *ranks = &evidence->diagnosis->ranks;
    const struct step_summary *summary = summary_of(evidence);
    int64_t ns = summary->parts[PART_COMMUNICATION];
    if (ranks->straggler)
        ns -= scale_length(ranks->cost_ns, (int64_t)ranks->members.count - 1,
                           (int64_t)ranks->members.count);
    finding->message = atom_printf("communication alone takes %s", portion(evidence, ns).text);
    return (summary->has_devices || evidence->diagnosis->steps.has_markers) &&
           reaches(evidence, finding, PART_COMMUNICATION, ns, COMMUNICATION_SHARE);
}

bool find_copy_bound(const struct evidence *evidence, struct finding *finding)
{
    int64_t ns = summary_of(evidence)->parts[PART_COPY];
    finding->message = atom_printf("copies and copy waits take %s", portion(evidence, ns).text);
    return reaches(evidence, finding, PART_COPY, ns, COPY_SHARE);
}

bool find_sync_stall(const struct evidence *evidence, struct finding *finding)
{
    int64_t ns = summary_of(evidence)->parts[IDLE_AFTER_SYNC];
    finding->message = atom_printf("the %s idles %s after host syncs", device_family(evidence).text,
                                   portion(evidence, ns).text);
    return reaches(evidence, finding, IDLE_AFTER_SYNC, ns, SYNC_SHARE);
}

bool find_launch_bound(const struct evidence *evidence, struct finding *finding)
{
    int64_t ns = summary_of(evidence)->parts[IDLE_FOR_LAUNCH];
    finding->message = atom_printf("the %s idles %s, awaiting launches",
                                   device_family(evidence).text, portion(evidence, ns).text);
    return reaches(evidence, finding, IDLE_FOR_LAUNCH, ns, LAUNCH_SHARE);
}

/* It costs only the idle time that no other finding explains. */
bool find_low_utilization(const struct evidence *evidence, struct finding *finding)
{
    const struct step_summary *summary = summary_of(evidence);
    int64_t idle_ns = idle_part_of(summary->parts);
    finding->message = atom_printf("the %s is busy for only %s", device_family(evidence).text,
                                   portion(evidence, summary->paced_ns - idle_ns).text);
    bool holds = reaches(evidence, finding, IDLE_UNTRACED, idle_ns, 1 - LOW_USE);
    finding->share = MAX(finding->share - explained_share(evidence),
                         share_of(summary->parts[IDLE_UNTRACED], summary->paced_ns));
    return holds;
}

bool find_load_imbalance(const struct evidence *evidence, struct finding *finding)
{
    const struct device *least = NULL, *most = NULL;
    double lowest = 1, highest = 0, sum = 0, count = 0;
    vector_each (device, &evidence->run->devices) {
        struct device_use use = device_use_in(evidence->run, *device, evidence->scope.window);
        double share = share_of(use.time.work_ns[WORK_COMPUTE], use.recorded_ns);
        if (!use.recorded_ns || !scope_has_worker(evidence->scope, device->worker))
            continue;
        least = !least || share < lowest ? device : least;
        most = !most || share > highest ? device : most;
        lowest = MIN(lowest, share);
        highest = MAX(highest, share);
        sum += share;
        count++;
    }
    if (!least || !most || highest - lowest < UNEVEN_USE)
        return false;
    finding->message = atom_printf(
        "%s of %s computes %.0f %% of the time, and %s of %s %.0f %%", atom_text(most->name),
        atom_text(evidence->run->workers.items[most->worker].name), 100 * highest,
        atom_text(least->name), atom_text(evidence->run->workers.items[least->worker].name),
        100 * lowest);
    finding->share = highest - sum / count;
    finding->worker = most->worker;
    return true;
}

struct excess {
    int64_t ns, count;
    const struct step_row *worst;
};

static struct excess excess_of(const struct evidence *evidence, enum step_mark mark,
                               struct finding *finding)
{
    struct excess excess = {0};
    struct map steps = {0};
    int64_t all_ns = 0;
    vector_each (row, &evidence->diagnosis->steps.rows) {
        all_ns = add_durations(all_ns, row->length_ns);
        if (row->mark != mark &&
            !(mark == STEP_WARM_UP && row->step.number < 0 && row->step.warm_up_ns))
            continue;
        excess.ns = add_durations(excess.ns, MAX(row->length_ns - summary_of(evidence)->median_ns,
                                                 mark == STEP_WARM_UP ? row->step.warm_up_ns : 0));
        map_put(&steps, (struct map_key){row->capture, (uint64_t)row->step.number, 0}, 0);
        excess.worst =
            !excess.worst || row->length_ns > excess.worst->length_ns ? row : excess.worst;
    }
    excess.count = (int64_t)steps.count;
    map_free(&steps);
    finding->share = share_of(excess.ns, all_ns);
    /* Ranks run side by side, so their losses do not add up. */
    excess.ns /= MAX((int64_t)summary_of(evidence)->worker_count, 1);
    if (excess.worst) {
        finding->evidence = excess.worst->step.span;
        finding->worker = excess.worst->worker;
    }
    return excess;
}

bool find_step_outlier(const struct evidence *evidence, struct finding *finding)
{
    struct excess excess = excess_of(evidence, STEP_OUTLIER, finding);
    if (!excess.worst)
        return false;
    finding->message =
        atom_printf("step %" PRId64 " took %s, against a usual %s%s", excess.worst->step.number,
                    format_duration(excess.worst->length_ns).text,
                    format_duration(summary_of(evidence)->median_ns).text,
                    excess.count > 1 ? phrase_printf("; %" PRId64 " such steps lost %s",
                                                     excess.count, format_duration(excess.ns).text)
                                           .text
                                     : "");
    return finding->share >= OUTLIER_SHARE;
}

bool find_warm_up(const struct evidence *evidence, struct finding *finding)
{
    struct excess excess = excess_of(evidence, STEP_WARM_UP, finding);
    finding->message =
        atom_printf("%s went to compiling, autotuning or first steps, which is no hot spot",
                    format_duration(excess.ns).text);
    return finding->share >= WARM_UP_SHARE;
}
