#include "viewer.h"

#include <proftop/io/embedded.h>
#include <proftop/session/export.h>

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

/* Args come from the disk, so an export has a thread and a snapshot of its own. */
struct export_job {
    pthread_t thread;
    struct loader *loader;
    bool aligns_clocks;
    struct export_request request;
    atomic_bool has_ended;
    bool is_done;
    uint64_t slice_count;
    struct error error;
};

static void *export_in_background(void *argument)
{
    struct export_job *job = argument;
    struct run *run = loader_snapshot_whole(job->loader, job->request.scope.window);
    if (job->aligns_clocks)
        align_clocks(run);
    job->is_done = export_window(job->loader, run, &job->request, &job->slice_count, &job->error);
    run_destroy(run);
    job->has_ended = true;
    return NULL;
}

static void start_export(struct viewer *viewer, const char *path)
{
    if (!*path || strcmp(path, "-") == 0 || viewer->export)
        return;
    viewer->export = allocate(1, sizeof *viewer->export);
    *viewer->export = (struct export_job){
        .loader = viewer->loader,
        .aligns_clocks = viewer->aligns_clocks,
        .request = {{time_window(&viewer->time), NULL}, atom_text(atom_from(path)), false}};
    if (pthread_create(&viewer->export->thread, NULL, export_in_background, viewer->export) != 0)
        out_of_memory();
    viewer->progress.busy = true;
    viewer_say(viewer, PLAIN, "Exporting to %s…", path);
}

bool sharing_poll(struct viewer *viewer, bool waits)
{
    struct export_job *job = viewer->export;
    if (!job || !(waits || job->has_ended))
        return false;
    pthread_join(job->thread, NULL);
    if (job->is_done)
        viewer_say(viewer, GOOD, "Wrote %s to %s.", format_count_of(job->slice_count, "slice").text,
                   job->request.path);
    else
        viewer_say(viewer, BAD, "Not exported: %s", job->error.message);
    free(job);
    viewer->export = NULL;
    return true;
}

static void add_quoted(struct buffer *out, const char *word)
{
    bool is_plain =
        *word &&
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./")];
    buffer_add(out, is_plain ? " " : " '");
    for (; *word; word++)
        buffer_append(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_add(out, is_plain ? "" : "'");
}

static void copy_command(struct viewer *viewer)
{
    const struct loader_options *loading = &viewer->options->loading;
    struct span window = time_window(&viewer->time);
    const char *separator = " --rank ";
    buffer_add(&viewer->clipboard, "proftop");
    for (size_t i = 0; i < loading->path_count; i++)
        add_quoted(&viewer->clipboard,
                   path_is_embedded(loading->paths[i]) ? "--demo" : loading->paths[i]);
    buffer_printf(&viewer->clipboard, " --window %" PRId64 "..%" PRId64 "%s", window.from,
                  window.to, viewer->aligns_clocks ? " --align-clocks" : "");
    if (loading->step_name) {
        buffer_add(&viewer->clipboard, " --step-name");
        add_quoted(&viewer->clipboard, atom_text(loading->step_name));
    }
    for (size_t worker = 0; viewer->chosen_workers.count && worker < viewer->run->workers.count;
         worker++) {
        if (viewer->shown[worker] && viewer->run->workers.items[worker].rank != NO_RANK) {
            buffer_printf(&viewer->clipboard, "%s%" PRId64, separator,
                          viewer->run->workers.items[worker].rank);
            separator = ",";
        }
    }
}

static void copy(struct viewer *viewer)
{
    const struct timeline *timeline = &viewer->timeline;
    bool on_timeline = viewer->screen == &timeline_screen;
    const struct op_row *row =
        viewer->screen == &ops_screen || (on_timeline && timeline->lower_has_focus)
            ? op_pane_selection(&viewer->ops)
            : NULL;
    buffer_resize(&viewer->clipboard, 0);
    if (on_timeline && timeline->inspector.slice.part) {
        buffer_add(&viewer->clipboard, atom_text(ref_op(timeline->inspector.slice)->name));
    } else if (row) {
        buffer_add(&viewer->clipboard, atom_text(row->name));
        for (enum op_column column = COLUMN_COUNT; column < OP_COLUMNS; column++)
            if (op_row_has(row, column))
                buffer_printf(&viewer->clipboard, "\t%s %s", op_column_names[column],
                              op_row_text(viewer->run, row, column).text);
    } else {
        copy_command(viewer);
    }
    viewer_say(viewer, PLAIN, "Copied: %.*s", (int)strcspn(viewer->clipboard.data, "\t"),
               viewer->clipboard.data);
}

bool sharing_act(struct viewer *viewer, enum action action)
{
    static const struct prompt_kind export_prompt = {
        "Export the window to:", "a new file; .gz compresses it", false, start_export};
    if (action == COPY_TEXT)
        copy(viewer);
    else if (action == EXPORT)
        prompt_open(&viewer->prompt, &export_prompt, "window.json.gz");
    return action == COPY_TEXT || action == EXPORT;
}
