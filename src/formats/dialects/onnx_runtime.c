/* ONNX Runtime's profile. GPU work has no ids of its own, and gives its stream in an arg. */
#include "../chrome/chrome.h"
#include "../names/known_names.h"

#include <proftop/base/text.h>

#include <string.h>

static bool has_category(const struct trace_event *event, const char *category)
{
    return strcmp(atom_text(event->category), category) == 0;
}

static bool is_a_run(const struct trace_event *event)
{
    return has_category(event, "Session") && strcmp(atom_text(event->name), "model_run") == 0;
}

static bool recognises(struct chrome_reader *self, const struct trace_event *event,
                       const struct event_value *values)
{
    const char *name = atom_text(event->name);
    (void)self, (void)values;
    if (has_category(event, "Session"))
        return starts_with(name, "model_") || strcmp(name, "session_initialization") == 0;
    return has_category(event, "Node") &&
           (ends_with(name, "_kernel_time") || ends_with(name, "_fence_before"));
}

/* Runs are numbered as they come, and each gets an op of its own through its name. */
static void adjust(struct chrome_reader *self, struct trace_event *event,
                   const struct event_value *values)
{
    if (is_a_run(event)) {
        event->name = atom_printf("model_run#%lld", (long long)self->runs_seen++);
    } else if (has_category(event, "Kernel")) {
        integer_named(event, values, "stream", &event->thread);
        event->process = FIRST_TEXT_ID + atom_from("GPU 0");
    }
}

static void interpret(struct chrome_reader *self, const struct trace_event *event,
                      const struct event_value *values, struct meaning *meaning)
{
    struct op *op = &meaning->op;
    const char *name = atom_text(op->name);
    (void)self, (void)values;
    if (has_category(event, "Kernel")) {
        op_make_kernel(op);
        meaning->track_kind = TRACK_STREAM;
        meaning->device_family = atom_from("GPU");
    } else if (has_category(event, "Session") && starts_with(name, "model_run#")) {
        op_make_step(op, strtoll(name + strlen("model_run#"), NULL, 10), NO_ATOM);
        op->name = op->row_name = op->row_label = atom_from("model_run");
    } else if (has_category(event, "Session")) {
        op->role = ROLE_ANNOTATION;
    }
}

static void describe(const struct chrome_reader *self, struct track *track)
{
    (void)self;
    track->overlaps_freely = true;
}

static const struct wanted_arg args[] = {{"stream", ARG_QUOTED_NUMBER}, {NULL}};

const struct dialect onnx_runtime_dialect = {"onnxruntime", recognises, adjust,
                                             interpret,     describe,   .args = args};
