#include <proftop/analysis/slices.h>

#include <proftop/model/lane.h>

static struct slice_ref ref_to(const struct part *part, uint32_t slice)
{
    return slice == NO_INDEX ? NO_SLICE : (struct slice_ref){part, slice};
}

struct run_lane ref_lane(struct slice_ref ref)
{
    uint32_t lane = lane_of_slice(ref.part->detail, ref.slice);
    const struct track *track = segment_track_of_lane(ref.part->segment, lane);
    return (struct run_lane){{ref.part->worker, *track}, lane - track->first_lane};
}

struct slice_ref ref_parent(struct slice_ref ref)
{
    return ref_to(ref.part, ref.part->detail->parent[ref.slice]);
}

struct slice_ref ref_cause(struct slice_ref ref)
{
    const struct detail *detail = ref.part->detail;
    struct slice_range links = links_to(detail, ref.slice);
    return ref_to(ref.part,
                  links.first < links.end ? detail->links.items[links.first].from : NO_INDEX);
}

/* Keeps in `*best` the earliest target of the slices in `range`. */
static void find_first_target(const struct part *part, struct slice_range range, bool device_only,
                              struct slice_ref *best)
{
    const struct detail *detail = part->detail;
    struct slice_range links = links_from(detail, range);
    for (uint32_t link = links.first; link < links.end; link++) {
        struct slice_ref target = {part, detail->links.items[detail->links_by_source[link]].to};
        if ((!device_only || ref_op(target)->side == SIDE_DEVICE) &&
            (!best->part || ref_span(target).from < ref_span(*best).from))
            *best = target;
    }
}

struct slice_ref ref_effect(struct slice_ref ref)
{
    const struct detail *detail = ref.part->detail;
    struct slice_range itself = {ref.slice, ref.slice + 1};
    struct run_lane own = ref_lane(ref);
    struct slice_ref best = NO_SLICE;
    find_first_target(ref.part, itself, true, &best);
    for (uint32_t depth = own.depth + 1; depth < own.track.track.lane_count; depth++)
        find_first_target(ref.part,
                          lane_starting_in(detail, own.track.track.first_lane + depth,
                                           slice_span(detail, ref.slice)),
                          true, &best);
    if (!best.part)
        find_first_target(ref.part, itself, false, &best);
    return best;
}

struct slice_ref ref_carry_over(struct slice_ref ref, const struct run *later)
{
    vector_each (part, &later->parts)
        if (ref.part && part->detail == ref.part->detail)
            return (struct slice_ref){part, ref.slice};
    return NO_SLICE;
}

static uint32_t lane_in(const struct part *part, const struct run_lane *lane)
{
    const struct track *track = part_track(part, &lane->track);
    return track && lane->depth < track->lane_count ? track->first_lane + lane->depth : NO_INDEX;
}

static void add_to_cell(const struct part *part, uint32_t lane, struct span window,
                        struct lane_cell *cell)
{
    if (!part->detail) {
        cell->dropped = true;
        return;
    }
    struct occupancy found = lane_occupancy(part->detail, lane, part_local(part, window));
    if (found.dominant == NO_INDEX)
        return;
    struct slice_ref dominant = {part, found.dominant};
    int64_t inside = span_length(span_clip(ref_span(dominant), window));
    cell->busy_ns += found.busy_ns;
    if (!cell->dominant.part || inside > cell->dominant_ns) {
        cell->dominant = dominant;
        cell->dominant_ns = inside;
    }
}

void lane_by_column(const struct run *run, const struct run_lane *lane, struct span view, int count,
                    struct lane_cell *columns)
{
    for (int column = 0; column < count; column++)
        columns[column] = (struct lane_cell){.dominant = NO_SLICE};
    vector_each (part, &run->parts) {
        uint32_t index = span_overlaps(view, part_extent(part)) ? lane_in(part, lane) : NO_INDEX;
        for (int column = 0; index != NO_INDEX && column < count; column++) {
            struct span window = span_clip(span_column(view, column, count), part_extent(part));
            if (!span_is_empty(window))
                add_to_cell(part, index, window, &columns[column]);
        }
    }
}

static uint32_t neighbour_in(const struct part *part, uint32_t lane, struct slice_ref from,
                             int64_t time, int direction)
{
    struct slice_range all = lane_slices(part->detail, lane);
    int64_t next = (int64_t)from.slice + direction;
    if (from.part != part) {
        next = (int64_t)first_at_or_after(part->detail->start, all.first, all.end,
                                          time - part->offset);
        next -= direction < 0;
    }
    return next >= all.first && next < all.end ? (uint32_t)next : NO_INDEX;
}

struct slice_ref lane_neighbour(const struct run *run, const struct run_lane *lane,
                                struct slice_ref from, int64_t time, int direction)
{
    struct slice_ref best = NO_SLICE;
    time = from.part ? ref_span(from).from : time;
    vector_each (part, &run->parts) {
        uint32_t index = part->detail ? lane_in(part, lane) : NO_INDEX;
        if (index == NO_INDEX)
            continue;
        struct slice_ref found = ref_to(part, neighbour_in(part, index, from, time, direction));
        if (found.part &&
            (!best.part || (ref_span(found).from < ref_span(best).from) == (direction > 0)))
            best = found;
    }
    return best;
}
