#include "viewer.h"

#include "input/keys.h"

#include <proftop/analysis/advice.h>
#include <proftop/analysis/ranks.h>
#include <proftop/analysis/window.h>
#include <proftop/base/stopwatch.h>
#include <proftop/loader/progress.h>

#include <string.h>

enum {
    MOST_WORKERS_SHOWN_UNASKED = 2,
    LONGEST_HISTORY = 200,
    SNAPSHOT_COST_SHARE = 5,
    SAMPLES_COST_SHARE = 400
};

#define LONGEST_SAMPLES_DELAY_NS (5 * NS_PER_SECOND)

const struct screen *const screens[] = {
    &timeline_screen, &overview_screen, &ops_screen,  &ranks_screen,
    &system_screen,   &scalars_screen,  &diff_screen, NULL};

static struct rect body_of(const struct viewer *viewer)
{
    return (struct rect){0, header_height(viewer), viewer->width,
                         MAX(viewer->height - header_height(viewer) - 1, 0)};
}

static bool has_data(const struct viewer *viewer)
{
    return !run_is_empty(viewer->run);
}

static bool screen_has_data(const struct viewer *viewer)
{
    return has_data(viewer) && !viewer->screen->what_is_missing(viewer);
}

static void settle(struct viewer *viewer)
{
    if (!has_data(viewer))
        return;
    time_follow_run(viewer);
    if (screen_has_data(viewer))
        viewer->screen->settle(viewer, body_of(viewer));
    loader_focus(viewer->loader, viewer->run, viewer_scope(viewer), viewer->time.view);
}

static void choose_shown(struct viewer *viewer)
{
    const struct run *run = viewer->run;
    bool any = false;
    viewer->shown = reallocate(viewer->shown, run->workers.count, sizeof *viewer->shown);
    for (size_t worker = 0; worker < run->workers.count; worker++) {
        viewer->shown[worker] = false;
        vector_each (name, &viewer->chosen_workers)
            viewer->shown[worker] |= *name == run->workers.items[worker].name;
        any |= viewer->shown[worker];
    }
    if (!any && run->parts.count) {
        const struct capture *newest = vector_last(&run->captures);
        uint32_t first = NO_INDEX;
        vector_each (part, &run->parts)
            if (&run->captures.items[part->capture] == newest)
                first = MIN(first, part->worker);
        bool shows_all = MIN(newest->file_count, run->workers.count) <= MOST_WORKERS_SHOWN_UNASKED;
        for (size_t worker = 0; worker < run->workers.count; worker++)
            viewer->shown[worker] = worker == first || shows_all;
    }
    vector_free(&viewer->steps);
    viewer->steps = run_steps(run, viewer->shown);
    viewer->version++;
}

void viewer_show_worker(struct viewer *viewer, uint32_t worker)
{
    viewer->chosen_workers.count = 0;
    for (uint32_t each = 0; each < viewer->run->workers.count; each++)
        if (worker == NO_INDEX || worker == each)
            vector_push(&viewer->chosen_workers, viewer->run->workers.items[each].name);
    choose_shown(viewer);
}

static void give_up(struct viewer *viewer, int exit_status, const char *why)
{
    buffer_printf(&viewer->last_words, "%s%s", why, *why ? "\n" : "");
    viewer->exit_status = exit_status;
    viewer->quitting = true;
}

static void mention_oversize(struct viewer *viewer)
{
    vector_each (file, &viewer->run->files)
        if (file->is_oversize)
            viewer_say(viewer, BAD,
                       "Too large for the memory limit. Press : and type a window to load it.");
}

/* Ranks and windows can be judged only once all is read. */
static void apply_options(struct viewer *viewer)
{
    const struct viewer_options *options = viewer->options;
    const struct run *run = viewer->run;
    struct error error;
    struct span window;
    if (!run->parts.count && viewer->progress.can_grow && viewer->progress.is_live &&
        (options->window || options->rank_count))
        return;
    if (!has_data(viewer) && viewer->progress.can_grow)
        return;
    viewer->options_applied = true;
    if (!has_data(viewer)) {
        explain_empty_run(run, &options->loading, &viewer->last_words);
        give_up(viewer, 1, "");
        return;
    }
    if (options->rank_count &&
        !workers_of_ranks(run, options->ranks, options->rank_count, viewer->shown, &error)) {
        give_up(viewer, 2, error.message);
        return;
    }
    for (size_t worker = 0; options->rank_count && worker < run->workers.count; worker++)
        if (viewer->shown[worker])
            vector_push(&viewer->chosen_workers, run->workers.items[worker].name);
    choose_shown(viewer);
    if (options->window && window_parse(run, viewer->shown, options->window, &window, &error)) {
        loader_clip(viewer->loader, run, window);
        time_show(viewer, window);
    } else if (options->window) {
        give_up(viewer, 2, error.message);
    } else {
        mention_oversize(viewer);
    }
}

static const struct screen *fitting_screen(const struct viewer *viewer)
{
    bool has_recorded_metrics = false;
    vector_each (part, &viewer->run->series)
        has_recorded_metrics |=
            part->segment->counters.count && !viewer->run->files.items[part->file].facts.is_ambient;
    if (viewer->run->parts.count)
        return viewer->options->baseline ? &diff_screen : &timeline_screen;
    return viewer->scalars.count  ? &scalars_screen
           : has_recorded_metrics ? &system_screen
                                  : &timeline_screen;
}

static size_t count_dropped(const struct run *run)
{
    size_t count = 0;
    vector_each (part, &run->parts)
        count += !part->detail;
    return count;
}

static void announce_news(struct viewer *viewer, const struct run *earlier)
{
    const struct run *run = viewer->run;
    int64_t known_until =
        earlier->parts.count ? vector_last(&earlier->captures)->span.to : -TIME_LIMIT;
    bool is_away = viewer->time.was_moved || viewer->time.follows_the_end ||
                   viewer->screen != &timeline_screen;
    if (!viewer->progress.loading && run->parts.count &&
        vector_last(&run->captures)->span.from >= known_until && is_away)
        viewer_say(viewer, GOOD, "A new capture has come. Press C to go there.");
    else if (count_dropped(run) && !count_dropped(earlier))
        viewer_say(viewer, WARNING,
                   "The oldest slices were dropped to save memory. They are read again when you go "
                   "there.");
}

static void take_snapshot(struct viewer *viewer)
{
    struct run *earlier = viewer->run;
    viewer->run = loader_snapshot(viewer->loader);
    if (viewer->aligns_clocks)
        align_clocks(viewer->run);
    timeline_carry_over(&viewer->timeline, viewer->run);
    metrics_free(&viewer->metrics);
    scalars_free(&viewer->scalars);
    announce_news(viewer, earlier);
    run_destroy(earlier);
    viewer->metrics = run_metrics(viewer->run);
    viewer->scalars = run_scalars(viewer->run);
    if (!viewer->was_touched)
        viewer->screen = fitting_screen(viewer);
    op_labels_free(&viewer->labels);
    viewer->labels = op_labels_of(viewer->run);
    choose_shown(viewer);
}

/* A folder of many files changes faster than snapshots of it can be made. This host's samples
 * come for days, so in a large run they are shown less often. */
static bool snapshot_is_due(const struct viewer *viewer, int64_t now)
{
    uint64_t changes = viewer->progress.generation - viewer->snapshot_generation;
    if (changes == viewer->progress.sample_count - viewer->snapshot_samples)
        return changes && (now >= viewer->next_samples_ns || !viewer->progress.is_sampling);
    return !viewer->progress.loading || now >= viewer->next_snapshot_ns;
}

bool viewer_poll(struct viewer *viewer)
{
    struct load_progress before = viewer->progress;
    viewer->progress = loader_progress(viewer->loader);
    int64_t began = monotonic_ns();
    bool has_snapshot = snapshot_is_due(viewer, began), changed = has_snapshot;
    if (has_snapshot) {
        take_snapshot(viewer);
        viewer->snapshot_generation = viewer->progress.generation;
        viewer->snapshot_samples = viewer->progress.sample_count;
        viewer->next_snapshot_ns = began + SNAPSHOT_COST_SHARE * (monotonic_ns() - began);
    }
    if (!viewer->progress.loading && !viewer->options_applied)
        apply_options(viewer);
    changed |= timeline_poll(viewer);
    changed |= sharing_poll(viewer, false);
    viewer->progress.busy |= viewer->export != NULL;
    if (changed)
        settle(viewer);
    if (has_snapshot)
        viewer->next_samples_ns =
            began + MIN(SAMPLES_COST_SHARE * (monotonic_ns() - began), LONGEST_SAMPLES_DELAY_NS);
    return changed || before.busy || viewer->progress.busy ||
           before.is_live != viewer->progress.is_live;
}

struct viewer *viewer_create(const struct viewer_options *options, int width, int height)
{
    struct viewer *viewer = allocate(1, sizeof *viewer);
    struct loader_options loading = options->loading;
    loading.interactive = true;
    *viewer = (struct viewer){.options = options,
                              .loader = loader_start(&loading),
                              .progress = {.loading = true, .busy = true},
                              .run = allocate_zeroed(1, sizeof *viewer->run),
                              .width = width,
                              .height = height,
                              .screen = &timeline_screen,
                              .aligns_clocks = options->aligns_clocks,
                              .ops = {.chosen_sort = OP_COLUMNS, .chosen_side = SIDE_NONE}};
    return viewer;
}

void viewer_destroy(struct viewer *viewer)
{
    sharing_poll(viewer, true);
    loader_stop(viewer->loader);
    diagnosis_free(&viewer->insight.diagnosis);
    op_table_free(&viewer->overview.ops);
    ops_screen_free(&viewer->ops_screen);
    diff_free(&viewer->diff.diff);
    timeline_free(&viewer->timeline);
    op_pane_free(&viewer->ops);
    system_screen_free(&viewer->system);
    scalars_screen_free(&viewer->scalars_screen);
    metrics_free(&viewer->metrics);
    scalars_free(&viewer->scalars);
    prompt_free(&viewer->prompt);
    overlay_close(&viewer->overlay);
    op_labels_free(&viewer->labels);
    run_destroy(viewer->run);
    vector_free(&viewer->steps);
    vector_free(&viewer->chosen_workers);
    vector_free(&viewer->history);
    buffer_free(&viewer->message);
    buffer_free(&viewer->last_words);
    buffer_free(&viewer->clipboard);
    free(viewer->shown);
    free(viewer);
}

void viewer_resize(struct viewer *viewer, int width, int height)
{
    viewer->width = width;
    viewer->height = height;
    settle(viewer);
}

struct scope viewer_scope(const struct viewer *viewer)
{
    return (struct scope){time_window(&viewer->time), viewer->shown};
}

void viewer_say(struct viewer *viewer, int style, const char *pattern, ...)
{
    buffer_resize(&viewer->message, 0);
    BUFFER_ADD_ARGUMENTS(&viewer->message, pattern);
    viewer->message_style = style;
}

void viewer_remember(struct viewer *viewer)
{
    if (viewer->history.count == LONGEST_HISTORY)
        memmove(viewer->history.items, viewer->history.items + 1,
                --viewer->history.count * sizeof(struct place));
    vector_push(&viewer->history, (struct place){viewer->screen, viewer->time.view,
                                                 viewer->time.cursor, viewer->timeline.selected});
}

static void go_back(struct viewer *viewer)
{
    if (!viewer->history.count) {
        viewer_say(viewer, FAINT, "There is nothing to go back to.");
        return;
    }
    struct place place = viewer->history.items[--viewer->history.count];
    viewer->screen = place.screen;
    time_show(viewer, place.view);
    viewer->time.cursor = place.cursor;
    viewer->timeline.selected = place.row;
    viewer->timeline.picked = NO_SLICE;
}

static void act_on_data(struct viewer *viewer, enum action action)
{
    const struct screen *screen = viewer->screen;
    if (action == MAXIMISE || (action == CANCEL && viewer->maximised))
        viewer->maximised = !viewer->maximised;
    else if (screen_has_data(viewer) && screen->act(viewer, action))
        viewer->time.was_moved |= screen == &timeline_screen && viewer->run->parts.count;
    else if (!time_act(viewer, action) && !sharing_act(viewer, action) &&
             (action == UNDO || action == CANCEL))
        go_back(viewer);
}

static void switch_sampling(struct viewer *viewer)
{
    bool starts = !viewer->progress.is_sampling;
    loader_set_sampling(viewer->loader, starts ? SAMPLE_ALWAYS : SAMPLE_NEVER);
    if (viewer->options->loading.follows)
        viewer_say(viewer, PLAIN,
                   starts ? "Sampling this host, in memory." : "No longer sampling this host.");
    else
        viewer_say(viewer, WARNING, "Sampling needs following, which --no-follow has turned off.");
}

static void act(struct viewer *viewer, enum action action)
{
    for (const struct screen *const *screen = screens; *screen; screen++) {
        if ((*screen)->opener == action) {
            viewer->screen = *screen;
            viewer->maximised = false;
            return;
        }
    }
    if (action == QUIT && viewer->export)
        viewer_say(viewer, WARNING, "An export is still running. Ctrl-C quits all the same.");
    else if (action == QUIT)
        viewer->quitting = true;
    else if (action == SWITCH_SAMPLING)
        switch_sampling(viewer);
    else if (!overlay_open_for(viewer, action) && has_data(viewer))
        act_on_data(viewer, action);
}

void viewer_press(struct viewer *viewer, uint32_t key)
{
    enum action action = action_for_key(key, viewer->screen->where);
    buffer_resize(&viewer->message, 0);
    viewer->was_touched = true;
    if (action == QUIT_AT_ONCE)
        viewer->quitting = true;
    else if (viewer->prompt.kind)
        prompt_press(viewer, key);
    else if (viewer->overlay.kind)
        overlay_act(viewer, action);
    else if (action == NO_ACTION)
        viewer_say(viewer, FAINT, "That key does nothing here. Press ? for help.");
    else
        act(viewer, action);
    viewer->time.last_action = action;
    settle(viewer);
}

static void draw_waiting(const struct viewer *viewer, struct canvas *canvas)
{
    struct buffer text = {0};
    if (viewer->progress.loading) {
        buffer_add(&text, describe_progress(&viewer->progress).text);
    } else {
        buffer_add(&text, WAITING_FOR_DATA "\n\nSo far, ");
        explain_empty_run(viewer->run, &viewer->options->loading, &text);
    }
    draw_notice(canvas, body_of(viewer), text.data);
    buffer_free(&text);
}

void viewer_draw(struct viewer *viewer, struct canvas *canvas)
{
    canvas_resize(canvas, viewer->width, viewer->height);
    if (screen_has_data(viewer))
        viewer->screen->draw(viewer, canvas);
    else if (has_data(viewer))
        draw_notice(canvas, body_of(viewer), viewer->screen->what_is_missing(viewer));
    else
        draw_waiting(viewer, canvas);
    draw_header(viewer, canvas);
    draw_footer(viewer, canvas);
    if (viewer->overlay.kind)
        overlay_draw(viewer, canvas, body_of(viewer));
}
