#include <proftop/analysis/completeness.h>

#include <proftop/base/map.h>

struct tally {
    struct completeness completeness;
    struct map counted_files;
};

static bool is_not_loaded(const struct run_file *file, const struct part *part, struct span window)
{
    struct span wanted = part_local(part, span_clip(window, part_extent(part)));
    return file->is_oversize || (file->is_clipped && !span_covers(file->exact, wanted));
}

static bool was_dropped(const struct part *part, struct span window, enum basis basis)
{
    switch (basis) {
    case FROM_STEPS:
        return false;
    case FROM_SUMMARIES:
        return part->segment->is_stub;
    case FROM_CUT_SLICES:
        return part->segment->is_stub || (!part->detail && !span_covers(window, part_extent(part)));
    case FROM_ALL_SLICES:
        break;
    }
    return !part->detail;
}

static void tally_part(struct tally *tally, const struct run *run, const struct part *part,
                       struct span window, enum basis basis)
{
    if (!span_overlaps(window, part_extent(part)))
        return;
    bool is_oversize = is_not_loaded(&run->files.items[part->file], part, window);
    if (!is_oversize && !was_dropped(part, window, basis))
        return;
    struct map_key key = {.a = part->file};
    if (map_get(&tally->counted_files, key) != NO_INDEX)
        return;
    map_put(&tally->counted_files, key, true);
    if (is_oversize)
        tally->completeness.oversize_files++;
    else
        tally->completeness.dropped_files++;
}

struct completeness completeness_of(const struct run *run, struct scope scope, enum basis basis)
{
    struct tally tally = {0};
    vector_each (part, &run->parts)
        if (scope_has_worker(scope, part->worker))
            tally_part(&tally, run, part, scope.window, basis);
    map_free(&tally.counted_files);
    return tally.completeness;
}

struct completeness completeness_of_worker(const struct run *run, uint32_t worker,
                                           struct span window, enum basis basis)
{
    struct tally tally = {0};
    vector_each (part, &run->parts)
        if (part->worker == worker)
            tally_part(&tally, run, part, window, basis);
    map_free(&tally.counted_files);
    return tally.completeness;
}

struct completeness completeness_of_both(struct completeness a, struct completeness b)
{
    return (struct completeness){MAX(a.dropped_files, b.dropped_files),
                                 MAX(a.oversize_files, b.oversize_files)};
}

struct phrase describe_lack(struct completeness completeness)
{
    if (is_complete(completeness))
        return (struct phrase){""};
    struct phrase dropped = format_count_of(completeness.dropped_files, "dropped file");
    struct phrase oversize = phrase_printf(
        "part of %s", format_count_of(completeness.oversize_files, "oversize file").text);
    if (!completeness.oversize_files)
        return dropped;
    if (!completeness.dropped_files)
        return oversize;
    return phrase_printf("%s and %s", dropped.text, oversize.text);
}
