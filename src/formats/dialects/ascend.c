/* torch_npu's trace_view.json: PyTorch's events, and beside them the NPU's, which have no category
 * and are told by their process. */
#include "../chrome/chrome.h"
#include "../names/known_names.h"

#include <proftop/base/text.h>

#include <ctype.h>
#include <string.h>

static const char HARDWARE[] = "Ascend Hardware";

enum npu_event { NPU_TASK, NPU_COPY, NPU_WAIT, NPU_DERIVED, NPU_RUNTIME, NPU_EVENTS };

static const char *const categories[NPU_EVENTS] = {"npu_task", "npu_copy", "npu_wait",
                                                   "npu_derived", "npu_runtime"};

/* By "Task Type". Any other computes. */
static const struct {
    const char *pattern;
    enum npu_event meaning;
} task_types[] = {
    {"*MEMCPY*", NPU_COPY}, {"*DMA*", NPU_COPY},        {"*WAIT*", NPU_WAIT},
    {"*RECORD*", NPU_WAIT}, {"*PROFILING*", NPU_WAIT},  {"*PLACE_HOLDER*", NPU_WAIT},
    {"*RESET*", NPU_WAIT},  {"WRITE_VALUE*", NPU_WAIT},
};

/* Their bars are worked out from the tasks. */
static const char *const derived_processes[] = {"Overlap Analysis", "HCCL", "Communication",
                                                "Step Trace"};

static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    (void)self;
    if (event->phase != 'M')
        return text_named(event, values, "Task Type");
    const char *name = atom_text(text_named(event, values, "name"));
    return strcmp(atom_text(event->name), "process_name") == 0 &&
           (strcmp(name, HARDWARE) == 0 || strcmp(name, "CANN") == 0);
}

static bool is_derived(const char *process)
{
    size_t count = COUNT_OF(derived_processes);
    return index_of_name(derived_processes, count, process, strlen(process)) < count;
}

/* NPU_EVENTS for one that is not the NPU's. A collective has its only whole slice among the bars.
 */
static enum npu_event meaning_of(const struct chrome_reader *self, const struct trace_event *event,
                                 const struct event_value *values)
{
    const char *process = atom_text(chrome_process_name(self, event->process));
    const char *type = atom_text(text_named(event, values, "Task Type"));
    if (is_derived(process)) {
        bool is_collective = starts_with(atom_text(event->name), "hcom_") && *process != 'O';
        return is_collective ? NPU_TASK : NPU_DERIVED;
    }
    if (strcmp(process, "CANN") == 0)
        return NPU_RUNTIME;
    if (!*type && strcmp(process, HARDWARE) != 0)
        return NPU_EVENTS;
    for (size_t i = 0; i < COUNT_OF(task_types); i++)
        if (matches_wildcard(task_types[i].pattern, *type ? type : atom_text(event->name)))
            return task_types[i].meaning;
    return NPU_TASK;
}

static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    enum npu_event meaning = event->phase == 'X' ? meaning_of(self, event, values) : NPU_EVENTS;
    if (meaning != NPU_EVENTS)
        event->category = atom_from(categories[meaning]);
    /* A flow may come before the first task of the stream that it ends on. */
    if (event->phase == 'f' &&
        strcmp(atom_text(chrome_process_name(self, event->process)), HARDWARE) == 0)
        chrome_track(self, event->process, event->thread, TRACK_STREAM);
}

static void interpret(struct chrome_reader *self, const struct trace_event *event,
                      const struct event_value *values, struct meaning *meaning)
{
    struct op *op = &meaning->op;
    const char *category = atom_text(op->category);
    size_t kind = index_of_name(categories, NPU_EVENTS, category, strlen(category));
    if (kind == NPU_EVENTS) {
        kineto_dialect.interpret(self, event, values, meaning);
    } else if (kind == NPU_RUNTIME) {
        op->role = ROLE_LAUNCH;
        recognise_runtime_call(op);
        op->traits &= ~TRAIT(STARTS_A_KERNEL); /* flows start at the op, and not at the call */
    } else if (kind == NPU_TASK || kind == NPU_COPY) {
        (kind == NPU_TASK ? op_make_kernel : op_make_copy)(op);
        meaning->track_kind = TRACK_STREAM;
    } else {
        op->side = SIDE_NONE;
        op->role = kind == NPU_WAIT ? ROLE_SYNC : ROLE_ANNOTATION;
        meaning->track_kind = TRACK_NOTES;
    }
    if (kind < NPU_RUNTIME)
        meaning->device_family = atom_from("NPU");
}

/* A file is of one NPU, whose several processes have ids that mean nothing to a user. */
static void describe(const struct chrome_reader *self, struct track *track)
{
    track->overlaps_freely = true;
    if (!track->device)
        return;
    track->device = atom_from("NPU 0");
    vector_each (notes, &self->notes)
        if (starts_with(atom_text(notes->labels), "NPU ") &&
            isdigit((unsigned char)atom_text(notes->labels)[strlen("NPU ")]))
            track->device = notes->labels;
}

static const struct wanted_arg args[] = {{"Task Type", ARG_TEXT}, {NULL}};

const struct dialect ascend_dialect = {"ascend",
                                       recognises,
                                       adjust,
                                       interpret,
                                       describe,
                                       .args = args,
                                       .variant = kineto_variant,
                                       .builds_on_kineto = true};
