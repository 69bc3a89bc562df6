/* SageMaker Debugger's framework timelines, whose `pid` is a category and whose threads are in
 * args. */
#include "../chrome/chrome.h"

#include <proftop/base/decimal.h>
#include <proftop/base/text.h>

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char STEP[] = "Step:ModeKeys.", DEVICE[] = "gpu_functions-dev:";

/* NODE_STARTus_ENDus.metadata, an empty file above a TensorFlow profile. */
int64_t sagemaker_folder_base(const char *path)
{
    static const char TAIL[] = "_1596659864545103_1596659864854168.metadata";
    const char *name = base_name(path);
    int64_t start;
    if (!ends_with(name, ".metadata") || strlen(name) < strlen(TAIL))
        return 0;
    const char *tail = name + strlen(name) - strlen(TAIL);
    return *tail == '_' && decimal_to_integer(tail + 1, strcspn(TAIL + 1, "_"), 3, &start) &&
                   time_is_valid(start)
               ? start
               : 0;
}

/* TIME_NODE_KINDtimeline.json. A node's kinds are one worker. */
static void read_file_name(struct file_facts *facts, const char *path)
{
    static const char *const kinds[] = {"_pythontimeline", "_model_timeline", "_horovod_timeline",
                                        "_smdataparallel_timeline"};
    const char *name = base_name(path);
    size_t digits = strspn(name, "0123456789");
    name += digits >= strlen("1596659864545103") && name[digits] == '_' ? digits + 1 : 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strstr(name, kinds[i])) {
            facts->worker = atom_from_bytes(name, (size_t)(strstr(name, kinds[i]) - name));
            facts->shares_worker = true;
        }
    }
}

/* Horovod writes the same first record, and takes over when its events come. */
static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    double start =
        event->phase == 'M' ? value_named(event, values, "start_time_since_epoch_in_micros") : NAN;
    if (!(start > 0 && start < 4e15))
        return false;
    self->reader.facts.has_base = true;
    self->reader.facts.base_ns = (int64_t)start * 1000;
    read_file_name(&self->reader.facts, atom_text(self->path));
    return true;
}

static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    double thread = value_named(event, values, "thread_id");
    event->category = chrome_process_name(self, event->process);
    bool by_thread = fabs(thread) < 4e18 && !starts_with(atom_text(event->category), DEVICE);
    event->thread = by_thread ? (int64_t)thread : FIRST_TEXT_ID + event->category;
    event->process = 0;
}

/* Other events give the step that they are in. */
static uint64_t variant(const struct trace_event *event, const struct event_value *values)
{
    return starts_with(atom_text(event->name), STEP) ? variant_by_step_number(event, values) : 0;
}

static atom mode_named(const char *name)
{
    char mode[16] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof mode; i++)
        mode[i] = (char)tolower((unsigned char)name[i]);
    return strcmp(mode, "train") == 0 || strcmp(mode, "global") == 0 ? NO_ATOM : atom_from(mode);
}

static void interpret(struct chrome_reader *self, const struct trace_event *event,
                      const struct event_value *values, struct meaning *meaning)
{
    struct op *op = &meaning->op;
    const char *name = atom_text(op->name), *category = atom_text(op->category);
    int64_t step;
    (void)self;
    if (starts_with(name, STEP) && integer_named(event, values, "step_num", &step)) {
        op_make_step(op, step, mode_named(name + strlen(STEP)));
    } else if (strcmp(category, "DataIterator") == 0 || strcmp(category, "DataLoaderIter") == 0) {
        op->role = ROLE_INPUT;
        op->traits |= TRAIT(STALLS_EVERY_THREAD);
    } else if (starts_with(category, DEVICE)) {
        op->side = SIDE_DEVICE;
        op->role = ROLE_COMPUTE;
        meaning->track_kind = TRACK_STREAM;
    } else if (starts_with(category, "Forward") || starts_with(category, "Backward") ||
               starts_with(name, STEP)) {
        op->role = ROLE_ANNOTATION;
        op->phase = starts_with(category, "Backward") ? PHASE_BACKWARD : NO_PHASE;
    }
}

static void describe(const struct chrome_reader *self, struct track *track)
{
    const char *category = atom_text(id_text(track->thread));
    (void)self;
    track->overlaps_freely = true;
    if (starts_with(category, STEP)) {
        atom mode = mode_named(category + strlen(STEP));
        track->name = atom_printf("%s steps", mode ? atom_text(mode) : "train");
        track->thread_order = INT64_MIN + (mode != NO_ATOM);
    } else if (starts_with(category, DEVICE)) {
        track->device = atom_printf("GPU %s", category + strlen(DEVICE));
    }
}

static const struct wanted_arg args[] = {
    {"step_num", ARG_NUMBER}, {"thread_id", ARG_NUMBER}, {NULL}};

const struct dialect sagemaker_dialect = {
    "sagemaker", recognises, adjust, interpret, describe, .args = args, .variant = variant};
