#include "collage.h"

#include <inttypes.h>

static void destroy_collage(void *memory)
{
    struct collage *collage = memory;
    draft_free(&collage->draft);
    run_destroy(duplicate(&collage->run, 1, sizeof collage->run));
    free(collage);
}

struct collage *collage_new(void)
{
    struct collage *collage = allocate_zeroed(1, sizeof *collage);
    collage->run.extent = NO_SPAN;
    draft_init(&collage->draft);
    return until_test_ends(collage, destroy_collage);
}

static uint32_t track_for(struct draft *draft, int thread, enum side side)
{
    struct track wanted = {TRACK_THREAD, .process = 1, .thread = thread};
    if (side == SIDE_DEVICE)
        wanted = (struct track){TRACK_STREAM, .thread = thread, .device = atom_from("gpu")};
    if (side == SIDE_PYTHON)
        wanted.kind = TRACK_PYTHON;
    vector_each (track, &draft->tracks)
        if (track->kind == wanted.kind && track->thread == thread)
            return (uint32_t)(track - draft->tracks.items);
    vector_push(&draft->tracks, wanted);
    return (uint32_t)draft->tracks.count - 1;
}

static uint32_t op_for(struct draft *draft, struct op wanted)
{
    vector_each (op, &draft->ops)
        if (op->name == wanted.name && op->side == wanted.side &&
            op->inputs.shapes == wanted.inputs.shapes)
            return (uint32_t)(op - draft->ops.items);
    wanted.label = wanted.label ? wanted.label : wanted.name;
    wanted.row_name = wanted.row_name ? wanted.row_name : wanted.name;
    wanted.row_label = wanted.row_label ? wanted.row_label : wanted.label;
    vector_push(&draft->ops, wanted);
    return (uint32_t)draft->ops.count - 1;
}

uint32_t collage_slice(struct collage *collage, int thread, struct op op, int64_t from, int64_t to)
{
    struct draft *draft = &collage->draft;
    return draft_add_slice(draft, track_for(draft, thread, op.side), op_for(draft, op),
                           (struct span){from, to}, draft->count);
}

uint32_t collage_op(struct collage *collage, const char *name, int64_t from, int64_t to)
{
    return collage_slice(collage, 1, (struct op){atom_from(name), .side = SIDE_HOST}, from, to);
}

uint32_t collage_kernel(struct collage *collage, const char *name, int64_t from, int64_t to)
{
    struct op op = {atom_from(name), .side = SIDE_DEVICE, .role = ROLE_COMPUTE};
    return collage_slice(collage, 7, op, from, to);
}

void collage_link(struct collage *collage, uint32_t from, uint32_t to)
{
    int64_t id = (int64_t)collage->draft.launches.count + 1;
    vector_push(&collage->draft.launches, (struct correlation){id, from});
    vector_push(&collage->draft.launched, (struct correlation){id, to});
}

static struct sealed seal_as(struct collage *collage, struct run_file file)
{
    struct sealed sealed = segment_seal(&collage->draft, &file.warnings);
    draft_init(&collage->draft);
    vector_push(&file.segments, sealed);
    vector_push(&collage->run.files, file);
    return sealed;
}

struct segment *collage_tile(struct collage *collage, uint32_t worker, int64_t offset)
{
    struct run *run = &collage->run;
    struct sealed sealed = seal_as(collage, (struct run_file){.facts.rank = NO_RANK});
    uint32_t file = (uint32_t)run->files.count - 1;
    vector_push(&run->tiles, (struct tile){sealed.segment, sealed.detail, offset, file, worker});
    run->extent = span_hull(run->extent, tile_extent(vector_last(&run->tiles)));
    while (run->workers.count <= worker)
        vector_push(&run->workers, (struct worker){.rank = NO_RANK});
    return sealed.segment;
}

struct segment *collage_series(struct collage *collage, struct run_file file, uint32_t worker,
                               int64_t offset)
{
    struct run *run = &collage->run;
    struct segment *segment = seal_as(collage, file).segment;
    uint32_t index = (uint32_t)run->files.count - 1;
    vector_push(&run->series, (struct tile){segment, NULL, offset, index, worker, NO_INDEX});
    return segment;
}

const char *collage_span_text(struct span span)
{
    return text_printf("%" PRId64 "..%" PRId64, span.from, span.to);
}

static void destroy_pattern(void *pattern)
{
    pattern_destroy(pattern);
}

struct pattern *collage_pattern(const char *text)
{
    return until_test_ends(pattern_for_typing(text), destroy_pattern);
}

const char *collage_text(struct buffer *text)
{
    buffer_add(text, "");
    return until_test_ends(text->data, free);
}
