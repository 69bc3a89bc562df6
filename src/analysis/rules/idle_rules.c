/* Rules for the parts of a step in which a device does not compute. */
#include "rules.h"

static const double INPUT_SHARE = 0.10, SYNC_SHARE = 0.10, HOST_CODE_SHARE = 0.10,
                    QUEUED_SHARE = 0.15, LAUNCH_SHARE = 0.15, UNTRACED_SHARE = 0.20,
                    COPY_SHARE = 0.20, LOW_USE = 0.50;

static atom idling(const struct evidence *evidence, enum step_part part)
{
    return atom_printf("the %s idles %s", device_family(evidence).text,
                       portion(evidence, evidence->summary.parts[part]).text);
}

static bool part_reaches(const struct evidence *evidence, struct finding *finding,
                         enum step_part part, double threshold)
{
    return reaches(evidence, finding, part, evidence->summary.parts[part], threshold);
}

/* "in NAME", or "12.0 ms of it in NAME" */
static atom share_in(const struct blame *blame, int64_t part_ns)
{
    const char *name = atom_text(name_of_blamed(blame));
    if (blame->ns >= part_ns - part_ns / 50)
        return atom_printf("in %s", name);
    return atom_printf("%s of it in %s", format_duration(blame->ns).text, name);
}

/* Or all but a trifle. Then it may be what a capture begins with, and not what every step does. */
static bool precedes_all_work(const struct evidence *evidence, const struct blame *blame)
{
    if (evidence->diagnosis->judged.kind == ROWS_OF_STEPS || !blame->row ||
        2 * span_length(blame->longest) < blame->ns)
        return false;
    const struct tile *tile = blame->row->tile;
    vector_each (device, &tile->segment->devices)
        if (activity_busy_in(device, (struct span){-TIME_LIMIT, blame->longest.to - tile->offset}) >
            span_length(blame->longest) / 1000)
            return false;
    return true;
}

static void point_at_longest(struct finding *finding, const struct blame *blame)
{
    if (!blame->row || blame->row->step.number != NO_STEP ||
        span_length(blame->longest) < blame->row->length_ns / 10)
        return;
    finding->evidence = blame->longest;
    finding->worker = blame->row->worker;
}

/* A mean hides that most steps are fine. */
static void say_if_only_some_steps(const struct evidence *evidence, struct finding *finding,
                                   enum step_part part)
{
    const struct outliers *outliers = &evidence->outliers;
    if (outliers_recur_for_a_reason(outliers) && outliers->part == part)
        finding->message =
            atom_printf("%s; it comes in %zu slow steps, by up to %s", atom_text(finding->message),
                        outliers->count, format_duration(outliers->part_ns).text);
}

static const char *advice_on_input(const struct evidence *evidence, const struct op *wait)
{
    if (wait && wait->side == SIDE_DEVICE)
        return "Feed it faster: prefetch, read and decode in parallel, or decode the data once "
               "beforehand.";
    if (evidence->summary.traits & TRAIT(LOADS_IN_WORKERS))
        return "The loader's workers cannot keep up: raise num_workers if there are cores to "
               "spare, or make each sample cheaper to read and decode.";
    if (evidence->summary.traits & TRAIT(LOADS_IN_PROCESS))
        return "Batches are made in the training process: set num_workers above 0, and "
               "pin_memory=True.";
    if (wait && op_has(wait, STALLS_EVERY_THREAD))
        return "Load in parallel and ahead (in tf.data, with num_parallel_calls and prefetch), or "
               "decode the data once beforehand.";
    return "Make the next batch in the background while this one is used, or decode the data once "
           "beforehand.";
}

/* A wait that the device's queue hides costs nothing. */
bool find_input_bound(const struct evidence *evidence, struct finding *finding)
{
    bool has_devices = evidence->summary.has_devices;
    enum step_part part = has_devices ? IDLE_FOR_INPUT : HOST_INPUT;
    if (!part_reaches(evidence, finding, part, INPUT_SHARE))
        return false;
    if (has_devices)
        finding->message = atom_printf("%s, waiting for input", atom_text(idling(evidence, part)));
    else
        finding->message =
            atom_printf("%s goes to waiting for input", portion(evidence, finding->cost_ns).text);
    say_if_only_some_steps(evidence, finding, part);
    finding->advice = atom_from(advice_on_input(evidence, most_to_blame(&evidence->rows, part).op));
    return true;
}

/* Gaps between kernels that follow each other closely have nothing to blame. */
static int64_t time_with_a_culprit(const struct evidence *evidence, enum step_part part)
{
    int64_t ns = 0;
    vector_each (row, &evidence->rows)
        for (uint32_t i = (*row)->step.culprits.first; i < (*row)->step.culprits.end; i++)
            if ((*row)->ledger->culprits.items[i].part == part)
                ns = add_durations(ns, (*row)->ledger->culprits.items[i].ns);
    return ns / (int64_t)evidence->rows.count;
}

bool find_queued_idle(const struct evidence *evidence, struct finding *finding)
{
    if (!part_reaches(evidence, finding, IDLE_QUEUED, QUEUED_SHARE))
        return false;
    struct blame blame = most_to_blame(&evidence->rows, IDLE_QUEUED);
    const char *start = atom_text(idling(evidence, IDLE_QUEUED)), *advice;
    point_at_longest(finding, &blame);
    if (!blame.op || 2 * time_with_a_culprit(evidence, IDLE_QUEUED) < finding->cost_ns) {
        finding->message = atom_printf("%s, in the short gaps between queued kernels", start);
        advice = "The kernels are too small to keep it busy: fuse them, or raise the batch size.";
    } else if (op_is_device_wait(blame.op)) {
        finding->message =
            atom_printf("%s, waiting %s", start, atom_text(share_in(&blame, finding->cost_ns)));
        advice = "Start what that op waits for earlier, or give the device other work meanwhile.";
    } else if (blame.op->side == SIDE_NONE) {
        finding->message = atom_printf("%s with work queued, %s of it in a %s", start,
                                       format_duration(blame.ns).text, atom_text(blame.op->label));
        advice = "That stream shows no work then: look for a peer that it waits for, or for "
                 "kernels that the trace lacks.";
    } else if (precedes_all_work(evidence, &blame)) {
        finding->message = atom_printf("%s with work queued, as the capture begins", start);
        advice = "It was probably busy with work from before the capture, which is not recorded. "
                 "Judge a later window.";
    } else {
        finding->message = atom_printf(
            "%s with work queued, and the trace does not say what for; the most, %s, is before %s",
            start, format_duration(blame.ns).text, atom_text(blame.op->row_label));
        advice =
            is_pytorch(evidence)
                ? "Look for kernels that the trace lacks, a peer, or another process on the "
                  "device. PyTorch's enable_cuda_sync_events records waits between streams."
                : "Look for work that the trace lacks, a peer, or another process on the device.";
    }
    finding->advice = atom_from(advice);
    return true;
}

bool find_sync_stall(const struct evidence *evidence, struct finding *finding)
{
    if (!part_reaches(evidence, finding, IDLE_AFTER_SYNC, SYNC_SHARE))
        return false;
    struct blame blame = most_to_blame(&evidence->rows, IDLE_AFTER_SYNC);
    const char *start = atom_text(idling(evidence, IDLE_AFTER_SYNC));
    finding->message = atom_printf("%s, during and after host syncs", start);
    if (blame.op)
        finding->message = atom_printf("%s, %s by %s", atom_text(finding->message),
                                       2 * blame.ns > finding->cost_ns ? "most" : "some",
                                       atom_text(name_of_blamed(&blame)));
    finding->advice = atom_from(
        is_pytorch(evidence)
            ? "Let the host run ahead: read results (.item(), .cpu(), print) only every few steps, "
              "and copy from pinned memory with non_blocking=True."
            : "Let the host run ahead: wait for results, or read them, only every few steps.");
    return true;
}

static bool has_python_frames(const struct evidence *evidence)
{
    vector_each (track, &evidence->rows.items[0]->tile->segment->tracks)
        if (track->kind == TRACK_PYTHON)
            return true;
    return false;
}

static const char *advice_on_host_code(const struct evidence *evidence, const struct blame *blame)
{
    enum role role = blame->op ? blame->op->role : ROLE_PYTHON;
    if (role == ROLE_LAUNCH && precedes_all_work(evidence, blame))
        return "That comes before the first kernel, so it is start-up and is paid once. Judge a "
               "later window.";
    if (role == ROLE_LAUNCH)
        return "The driver is slow in that call, as when it allocates memory or loads a kernel for "
               "the first time. See whether later steps still do it.";
    if (blame->op && op_has(blame->op, ONLY_WAITS))
        return "The thread only waits there, for a lock, a queue, a timer or I/O: speed up what it "
               "waits for, or start that earlier.";
    if (role == ROLE_COMMUNICATION)
        return "That collective runs on the host: use a back end that runs on the device, or call "
               "it less often.";
    if (role == ROLE_ANNOTATION && is_pytorch(evidence) && !has_python_frames(evidence))
        return "Profile with with_stack=True to see what runs in that range; then make it faster, "
               "or move it out of the step.";
    if (role == ROLE_OPERATOR && !is_pytorch(evidence) &&
        evidence->summary.traits & TRAIT(RUNS_COMPILED_CODE))
        return "That is the framework's own work around each call: keep arguments on the devices, "
               "and give each call more to do.";
    if (role == ROLE_OPERATOR)
        return "That op keeps the host busy and launches nothing: call it less often, or run it on "
               "the device or in the background.";
    return "Make that code faster, or move it out of the step: to loader workers, a background "
           "thread or the device.";
}

bool find_host_bound(const struct evidence *evidence, struct finding *finding)
{
    if (!part_reaches(evidence, finding, IDLE_FOR_HOST_CODE, HOST_CODE_SHARE))
        return false;
    struct blame blame = most_to_blame(&evidence->rows, IDLE_FOR_HOST_CODE);
    finding->message = atom_printf("%s while the host runs other code",
                                   atom_text(idling(evidence, IDLE_FOR_HOST_CODE)));
    if (blame.op)
        finding->message = atom_printf("%s, %s", atom_text(finding->message),
                                       atom_text(share_in(&blame, finding->cost_ns)));
    say_if_only_some_steps(evidence, finding, IDLE_FOR_HOST_CODE);
    finding->advice = atom_from(advice_on_host_code(evidence, &blame));
    point_at_longest(finding, &blame);
    return true;
}

static const char *advice_on_launches(const struct evidence *evidence)
{
    bool uses_graphs = evidence->summary.traits & TRAIT(STARTS_A_GRAPH),
         is_compiled = evidence->summary.traits & TRAIT(RUNS_COMPILED_CODE);
    if (uses_graphs && is_pytorch(evidence) && !(evidence->summary.traits & TRAIT(STARTS_A_KERNEL)))
        return "All work is replayed from graphs already, and launching them takes longer than "
               "running them: join them into fewer, or raise the batch size.";
    if (uses_graphs)
        return "Some work is replayed from graphs already: bring the rest into them, or raise the "
               "batch size.";
    if (!is_pytorch(evidence))
        return is_compiled ? "Give each compiled call more work: a larger batch, or several steps "
                             "in one call."
                           : "Launch fewer and larger kernels: compile the step as a whole, or "
                             "raise the batch size.";
    if (is_compiled)
        return "Some code is compiled already: compile the rest and remove graph breaks, replay it "
               "from CUDA graphs, or raise the batch size.";
    return "Launch fewer and larger kernels: torch.compile, CUDA graphs or a larger batch.";
}

bool find_launch_bound(const struct evidence *evidence, struct finding *finding)
{
    finding->message =
        atom_printf("%s, awaiting launches", atom_text(idling(evidence, IDLE_FOR_LAUNCH)));
    finding->advice = atom_from(advice_on_launches(evidence));
    return part_reaches(evidence, finding, IDLE_FOR_LAUNCH, LAUNCH_SHARE);
}

/* Untraced time; or a device that mostly idles, for causes that are each too small to name. */
bool find_low_utilization(const struct evidence *evidence, struct finding *finding)
{
    const struct step_summary *summary = &evidence->summary;
    if (part_reaches(evidence, finding, IDLE_UNTRACED, UNTRACED_SHARE)) {
        struct blame blame = most_to_blame(&evidence->rows, IDLE_UNTRACED);
        point_at_longest(finding, &blame);
        if (!evidence->rows.items[0]->tile->segment->records_launches) {
            finding->message = atom_printf("%s, and the trace does not show why",
                                           atom_text(idling(evidence, IDLE_UNTRACED)));
            finding->advice = atom_from("It does not tie the device's work to the host's calls. "
                                        "Press i on the timeline to look into the largest gaps.");
            return true;
        }
        finding->message = atom_printf("%s, and the trace does not show what the host does then",
                                       atom_text(idling(evidence, IDLE_UNTRACED)));
        finding->advice = atom_from(
            is_pytorch(evidence)
                ? "Profile with with_stack=True, or put record_function around the suspects."
                : "Profile with Python tracing on, or put annotations around the suspects.");
        return true;
    }
    int64_t idle_ns = idle_part_of(summary->parts) - summary->parts[IDLE_FOR_COMPILING];
    finding->message = atom_printf("the %s idles %s, for no single cause",
                                   device_family(evidence).text, portion(evidence, idle_ns).text);
    finding->advice = atom_from("Press i on the timeline to look into the largest gaps.");
    return !idling_is_explained(evidence) &&
           reaches(evidence, finding, IDLE_UNTRACED, idle_ns, 1 - LOW_USE);
}

bool find_copy_bound(const struct evidence *evidence, struct finding *finding)
{
    finding->message = atom_printf("copies and copy waits take %s",
                                   portion(evidence, evidence->summary.parts[PART_COPY]).text);
    finding->advice =
        atom_from(is_pytorch(evidence)
                      ? "Keep tensors on the device and offload less, or copy ahead on another "
                        "stream: pinned memory with non_blocking=True."
                      : "Keep arrays on the device and offload less, or start the copies earlier.");
    return part_reaches(evidence, finding, PART_COPY, COPY_SHARE);
}
