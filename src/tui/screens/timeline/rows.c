/* Which rows the timeline has, given what is shown, folded and pinned. */
#include "../../panes/key_metrics.h"
#include "timeline_state.h"

#include <inttypes.h>
#include <string.h>

static struct map_key row_key(const struct run *run, uint32_t worker, enum row_kind kind,
                              unsigned variant, int64_t a, int64_t b)
{
    uint64_t name = worker == NO_INDEX ? NO_ATOM : run->workers.items[worker].name;
    return (struct map_key){name << 16 | kind << 8 | variant, (uint64_t)a, (uint64_t)b};
}

static bool flag_of(const struct map *flags, struct map_key key, bool otherwise)
{
    uint32_t flag = map_get(flags, key);
    return flag == NO_INDEX ? otherwise : flag;
}

struct row_id lane_row_id(const struct run *run, const struct run_lane *lane)
{
    const struct track *track = &lane->track.track;
    return (struct row_id){
        row_key(run, lane->track.worker, ROW_LANE, track->kind, track->process, track->thread),
        lane->depth};
}

static struct map_key worker_key(const struct run *run, uint32_t worker)
{
    return row_key(run, worker, ROW_HEADING, 0, 0, 0);
}

static struct map_key group_key(const struct run *run, const struct run_track *track)
{
    return row_key(run, track->worker, ROW_HEADING, 1,
                   track->track.device ? 0 : track->track.process, track->track.device);
}

struct phrase device_label(const struct run *run, struct device device)
{
    int64_t rank = run->workers.items[device.worker].rank;
    const char *name = device.name ? atom_text(device.name) : "Host (derived)";
    if (run->workers.count == 1)
        return phrase_printf("%s", name);
    name = device.name ? name : "Host (der.)";
    return rank == NO_RANK ? phrase_printf("w%u %s", device.worker, name)
                           : phrase_printf("r%" PRId64 " %s", rank, name);
}

static struct row device_row(const struct run *run, struct device device)
{
    return (struct row){ROW_DEVICE,
                        {row_key(run, device.worker, ROW_DEVICE, 0, device.name, 0), 0},
                        atom_from(device_label(run, device).text),
                        .device = device};
}

static struct row metric_row(const struct metric *metric, atom label)
{
    return (struct row){ROW_METRIC, {metric_key(metric), 0}, label, .metric = metric};
}

static bool has_host_activity(const struct run *run, uint32_t worker)
{
    vector_each (tile, &run->tiles)
        if (tile->worker == worker && tile->segment->host.count)
            return true;
    return false;
}

/* The shown workers' devices come first. Without devices, hosts stand in for them. */
static void list_devices(const struct viewer *viewer, const bool *present, row_list *devices,
                         row_list *hosts)
{
    const struct run *run = viewer->run;
    for (int shown = 1; shown >= 0; shown--) {
        vector_each (device, &run->devices)
            if (viewer->shown[device->worker] == shown && present[device->worker])
                vector_push(devices, device_row(run, *device));
        for (uint32_t worker = 0; worker < run->workers.count; worker++) {
            if (viewer->shown[worker] != shown || !present[worker] ||
                !has_host_activity(run, worker))
                continue;
            if (!run->devices.count)
                vector_push(devices, device_row(run, (struct device){worker, NO_ATOM}));
            else if (shown && !hosts->count)
                vector_push(hosts, device_row(run, (struct device){worker, NO_ATOM}));
        }
    }
}

static void add_sparklines(struct viewer *viewer, const bool *present, row_list *scrolling)
{
    struct timeline *timeline = timeline_of(viewer);
    row_list devices = {0}, hosts = {0};
    list_devices(viewer, present, &devices, &hosts);
    size_t room = (size_t)timeline->sparkline_room;
    key_metric_list metrics = key_metrics(viewer);
    size_t metrics_shown = MIN(metrics.count, room - MIN(devices.count, (room + 1) / 2));
    room -= metrics_shown;
    size_t room_for_devices = metrics.count ? devices.count : MIN(devices.count, (size_t)2);
    if (room <= room_for_devices)
        hosts.count = 0;
    room -= hosts.count;
    size_t singles = devices.count <= room ? devices.count : room - (room > 0);
    struct row others = {ROW_OTHER_DEVICES,
                         {row_key(viewer->run, NO_INDEX, ROW_OTHER_DEVICES, 0, 0, 0), 0},
                         .can_fold = true};
    others.folded = flag_of(&timeline->folds, others.id.key, true);
    for (size_t i = 0; i < devices.count; i++) {
        if (i < singles || !others.folded)
            vector_push(i < singles ? &timeline->rows : scrolling, devices.items[i]);
        if (i >= singles)
            vector_push(&timeline->other_devices, devices.items[i].device);
    }
    if (timeline->other_devices.count && room)
        vector_push(&timeline->rows, others);
    for (size_t i = 0; i < metrics.count; i++) {
        struct row row = metric_row(metrics.items[i].metric, metrics.items[i].label);
        if (!timeline_has_pinned(viewer, row.id.key))
            vector_push(i < metrics_shown ? &timeline->rows : &timeline->spilled, row);
    }
    vector_free(&metrics);
    vector_each (host, &hosts)
        vector_push(&timeline->rows, *host);
    timeline->sparkline_count = (int)timeline->rows.count;
    vector_free(&devices);
    vector_free(&hosts);
}

static atom track_label(const struct run_track *track, bool follows_its_thread)
{
    static const char *const kinds[] = {[TRACK_NOTES] = "marks",
                                        [TRACK_PYTHON] = "Python",
                                        [TRACK_INSTANTS] = "instants",
                                        [TRACK_ASYNC] = NULL};
    const char *kind = kinds[track->track.kind];
    if (!kind || (track->track.kind == TRACK_NOTES && !follows_its_thread))
        return track->track.name;
    return follows_its_thread ? atom_printf("  %s", kind)
                              : atom_printf("%s, %s", kind, atom_text(track->track.name));
}

/* `scrolling` is NULL inside a folded group, from which only pinned rows get out. */
static void place(struct timeline *timeline, struct row row, row_list *scrolling)
{
    row.pinned = flag_of(&timeline->pins, row.id.key, false);
    if (row.pinned || scrolling)
        vector_push(row.pinned ? &timeline->rows : scrolling, row);
}

static void add_track(struct viewer *viewer, const struct run_track *track, bool follows_its_thread,
                      row_list *scrolling)
{
    struct timeline *timeline = timeline_of(viewer);
    struct row row = {ROW_LANE, .lane = {*track, 0}, .can_fold = track->track.lane_count > 1};
    row.id = lane_row_id(viewer->run, &row.lane);
    row.label =
        track_label(track, follows_its_thread && !flag_of(&timeline->pins, row.id.key, false));
    bool starts_folded =
        track->track.kind != TRACK_THREAD && track->track.kind != TRACK_STREAM &&
        (track->track.kind != TRACK_PYTHON || has_host_activity(viewer->run, track->worker));
    row.folded = row.can_fold && flag_of(&timeline->folds, row.id.key, starts_folded);
    for (uint32_t depth = 0; depth < (row.folded ? 1 : track->track.lane_count); depth++) {
        row.id.depth = row.lane.depth = depth;
        place(timeline, row, scrolling);
    }
}

/* Returns where the rows under it go. */
static row_list *add_heading(const struct timeline *timeline, struct map_key key, atom label,
                             row_list *scrolling)
{
    struct row row = {ROW_HEADING,
                      {key, 0},
                      label,
                      .can_fold = true,
                      .folded = flag_of(&timeline->folds, key, false)};
    if (scrolling)
        vector_push(scrolling, row);
    return row.folded ? NULL : scrolling;
}

static bool same_group(const struct run_track *a, const struct run_track *b)
{
    return a->track.device == b->track.device &&
           (a->track.device || a->track.process == b->track.process);
}

/* One device and one process need no headings of their own. */
static bool needs_group_headings(const struct run_track *first, const struct run_track *end)
{
    for (const struct run_track *track = first + 1; track < end; track++)
        if (!same_group(track - 1, track) && !track[-1].track.device == !track->track.device)
            return true;
    return false;
}

static void add_worker(struct viewer *viewer, uint32_t worker, const struct run_track *first,
                       const struct run_track *end, row_list *scrolling)
{
    const struct run *run = viewer->run;
    struct timeline *timeline = timeline_of(viewer);
    scrolling =
        add_heading(timeline, worker_key(run, worker), run->workers.items[worker].name, scrolling);
    row_list counters = {0};
    vector_each (metric, &viewer->metrics)
        if (metric->worker == worker && !timeline_has_pinned(viewer, metric_key(metric)))
            vector_push(&counters, metric_row(metric, metric->name));
    /* More than a couple of counters would push the tracks out of sight. */
    for (size_t i = 0; counters.count <= 2 && i < counters.count; i++)
        place(timeline, counters.items[i], scrolling);
    bool has_groups = first < end && needs_group_headings(first, end);
    row_list *group = scrolling;
    for (const struct run_track *track = first; track < end; track++) {
        bool continues = track > first && same_group(track - 1, track);
        if (has_groups && !continues)
            group = add_heading(
                timeline, group_key(run, track),
                track->track.device ? track->track.device : track->track.process_name, scrolling);
        add_track(viewer, track, continues && track[-1].track.thread == track->track.thread, group);
    }
    for (size_t i = 0; counters.count > 2 && i < counters.count; i++)
        place(timeline, counters.items[i], scrolling);
    vector_free(&counters);
}

static void add_pinned_series(struct viewer *viewer)
{
    struct timeline *timeline = timeline_of(viewer);
    vector_each (metric, &viewer->metrics)
        if (timeline_has_pinned(viewer, metric_key(metric)))
            place(timeline, metric_row(metric, metric->name), NULL);
    vector_each (series, &viewer->scalars) {
        bool has_namesake =
            (series > viewer->scalars.items && series[-1].tag == series->tag) ||
            (series < vector_last(&viewer->scalars) && series[1].tag == series->tag);
        struct row row = {ROW_SCALAR, {{series->run, series->tag, 0}, 0}, .scalar = series};
        if (!timeline_has_pinned(viewer, row.id.key))
            continue;
        row.label = has_namesake
                        ? atom_printf("%s: %s", atom_text(series->run), atom_text(series->tag))
                        : series->tag;
        place(timeline, row, NULL);
    }
}

static void build(struct viewer *viewer)
{
    const struct run *run = viewer->run;
    struct timeline *timeline = timeline_of(viewer);
    struct scope scope = {timeline->rows_span, viewer->shown};
    run_track_list tracks = run_tracks(run, scope);

    row_list scrolling = {0};
    bool *present = allocate_zeroed(run->workers.count, sizeof *present), any_shown = false;
    vector_each (tile, &run->tiles) {
        present[tile->worker] |= span_overlaps(scope.window, tile_extent(tile));
        any_shown |= scope_has_tile(scope, tile);
    }
    timeline->rows.count = timeline->spilled.count = timeline->other_devices.count = 0;
    add_sparklines(viewer, present, &scrolling);
    add_pinned_series(viewer);
    vector_reserve(&tracks, 1);
    for (uint32_t worker = 0, first = 0, end = 0; worker < run->workers.count;
         worker++, first = end) {
        while (end < tracks.count && tracks.items[end].worker == worker)
            end++;
        if (viewer->shown[worker] && (present[worker] || !any_shown))
            add_worker(viewer, worker, tracks.items + first, tracks.items + end, &scrolling);
    }
    timeline->pinned_count = (int)timeline->rows.count - timeline->sparkline_count;
    vector_each (row, &scrolling)
        vector_push(&timeline->rows, *row);
    if (timeline->spilled.count &&
        add_heading(timeline, worker_key(run, NO_INDEX), atom_from("system"), &timeline->rows))
        vector_each (row, &timeline->spilled)
            vector_push(&timeline->rows, *row);
    if (!timeline->rows.count)
        vector_push(&timeline->rows, (struct row){ROW_NONE});
    free(present);
    vector_free(&scrolling);

    vector_free(&tracks);
}

/* Falls back on the same track, then on the same place, and at first on the first lane. */
static void find_selected(struct timeline *timeline)
{
    int found = -1, first_lane = -1;
    for (int i = 0; i < (int)timeline->rows.count; i++) {
        const struct row *row = &timeline->rows.items[i];
        if (memcmp(&row->id.key, &timeline->selected.key, sizeof row->id.key) == 0 &&
            row->id.depth <= timeline->selected.depth)
            found = i;
        if (first_lane < 0 && row->kind == ROW_LANE)
            first_lane = i;
    }
    if (found < 0)
        found = timeline->selected.key.a ? timeline->selected_index : first_lane;
    timeline->selected_index = CLAMP(found, 0, (int)timeline->rows.count - 1);
}

void rows_settle(struct viewer *viewer, int room)
{
    struct timeline *timeline = timeline_of(viewer);
    /* Tracks are those of whole captures, so that panning inside one never moves a row. */
    struct span span = time_captures_in_view(viewer);
    if (timeline->rows_version != viewer->version || timeline->sparkline_room != room ||
        !span_equals(timeline->rows_span, span)) {
        timeline->rows_version = viewer->version;
        timeline->sparkline_room = room;
        timeline->rows_span = span;
        build(viewer);
    }
    find_selected(timeline);
}

static void set_flag(struct timeline *timeline, struct map *flags, struct map_key key, bool flag)
{
    map_put(flags, key, flag);
    timeline->rows_version = 0;
}

bool timeline_has_pinned(const struct viewer *viewer, struct map_key key)
{
    return flag_of(&timeline_of(viewer)->pins, key, false);
}

void timeline_pin(struct viewer *viewer, struct map_key key, bool pinned)
{
    struct timeline *timeline = timeline_of(viewer);
    set_flag(timeline, &timeline->pins, key, pinned);
}

void rows_unfold_to(struct viewer *viewer, const struct run_lane *lane)
{
    struct timeline *timeline = timeline_of(viewer);
    set_flag(timeline, &timeline->folds, worker_key(viewer->run, lane->track.worker), false);
    set_flag(timeline, &timeline->folds, group_key(viewer->run, &lane->track), false);
    if (lane->depth)
        set_flag(timeline, &timeline->folds, lane_row_id(viewer->run, lane).key, false);
}

void rows_toggle_fold(struct viewer *viewer)
{
    struct timeline *timeline = timeline_of(viewer);
    const struct row *row = selected_row(timeline);
    timeline->selected = (struct row_id){row->id.key, 0};
    if (row->can_fold)
        set_flag(timeline, &timeline->folds, row->id.key, !row->folded);
    else
        viewer_say(viewer, FAINT, "This row has nothing to fold.");
}

void rows_toggle_pin(struct viewer *viewer)
{
    struct timeline *timeline = timeline_of(viewer);
    const struct row *row = selected_row(timeline);
    timeline->selected = row->id;
    if (row->kind >= ROW_METRIC)
        set_flag(timeline, &timeline->pins, row->id.key, !row->pinned);
    else
        viewer_say(viewer, FAINT, "Only tracks and counters can be pinned.");
}
