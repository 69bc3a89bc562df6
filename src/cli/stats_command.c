#include "commands.h"

#include <proftop/analysis/devices.h>
#include <proftop/base/units.h>

static const struct column device_columns[] = {
    {"name", "Device", false},
    {"rank", "Rank", true},
    {"worker", "Of", true},
    {NULL, "Use", false},
    {"recorded_ns", "Recorded", false},
    {"busy_ns", "Busy", false},
    {"idle_ns", "Idle", false},
    {"compute_ns", "Compute", false},
    {"comm_ns", "Comm", false},
    {"copy_ns", "Copy", false},
    {"overlap_ns", "Overlap", false},
};

/* Of a window that no capture covers, nothing is known. */
static struct cell part_cell(const struct device_use *use, int64_t ns)
{
    return use->recorded_ns ? duration_cell(ns) : unknown_cell();
}

static void add_device(const struct question *question, struct table *table, struct device device)
{
    const struct run *run = question->run;
    const struct worker *worker = &run->workers.items[device.worker];
    struct device_use use = device_use_in(run, device, question->scope.window);
    bool name_tells =
        !is_for_people(question->options) || (worker->rank == NO_RANK && run->workers.count > 1);
    table_add_row(table, (struct cell[]){
                             text_cell(device.name),
                             rank_cell(worker->rank),
                             text_cell(name_tells ? worker->name : NO_ATOM),
                             number_cell(0, format_percent(use.time.busy_ns, use.recorded_ns).text),
                             duration_cell(use.recorded_ns),
                             part_cell(&use, use.time.busy_ns),
                             part_cell(&use, use.recorded_ns - use.time.busy_ns),
                             part_cell(&use, use.time.work_ns[WORK_COMPUTE]),
                             part_cell(&use, use.time.work_ns[WORK_COMMUNICATION]),
                             part_cell(&use, use.time.work_ns[WORK_COPY]),
                             part_cell(&use, use.time.overlap_ns),
                         });
}

static void answer(const struct question *question, struct document *document)
{
    add_window_fact(question, document);
    struct table *table =
        document_add_table(document, "devices", device_columns, COUNT_OF(device_columns));
    vector_each (device, &question->run->devices)
        if (scope_has_worker(question->scope, device->worker))
            add_device(question, table, *device);
    if (!table_row_count(table))
        table->note = atom_from("No device work was recorded. In PyTorch, pass "
                                "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA].");
}

const struct command stats_command = {
    .name = "stats",
    .summary = "how busy each device was",
    .examples = "  proftop stats runs/resnet50 --window 2s..+100ms\n"
                "  proftop stats runs/ddp --rank 0,3 --format json\n",
    .answer = answer,
};
