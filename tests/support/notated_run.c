#include "notated_run.h"

static void destroy_run(void *run)
{
    run_destroy(run);
}

struct run *new_run(void)
{
    struct run *run = until_test_ends(allocate_zeroed(1, sizeof *run), destroy_run);
    /* So that pointers to files stay valid. */
    vector_reserve(&run->files, 16);
    return run;
}

struct segment *add_segment(struct run_file *file, struct notation *notation)
{
    seal_notation(notation);
    vector_push(&file->segments,
                sealed_retain((struct sealed){notation->segment, notation->detail}));
    return notation->segment;
}

struct run_file *add_file(struct run *run, const char *path, int rank, const char *text)
{
    vector_push(&run->files, (struct run_file){atom_from(path), .size = 100, .status = FILE_READ,
                                               .facts.rank = rank});
    if (text)
        add_segment(vector_last(&run->files), notation_of(text));
    return vector_last(&run->files);
}

struct run_file *with_base(struct run_file *file, int64_t base)
{
    file->facts.has_base = true;
    file->facts.base_ns = base;
    return file;
}

struct run_file *add_dated_file(struct run *run, const char *path, int rank, int64_t from)
{
    struct notation *notation = notation_of("T1: op@0-10");
    /* The notation gives only the op and the track. */
    notation->draft.count = 0;
    draft_add_slice(&notation->draft, 0, 0, (struct span){from, from + 10 * US}, 1);
    struct run_file *file = add_file(run, path, rank, NULL);
    add_segment(file, notation);
    return file;
}

struct notation *with_reading(const char *text, int64_t time)
{
    struct notation *notation = notation_of(text);
    vector_push(&notation->draft.counters,
                sampled_counter(atom_from("cpu.util"), NO_ATOM, 10 * US));
    draft_add_reading(&notation->draft, 0, (struct reading){time, 1});
    return notation;
}

const char *assembled(struct run *run)
{
    struct notation *words = notation_of("");
    run_assemble(run);
    vector_each (file, &run->files)
        if (file->status == FILE_SKIPPED)
            say(words, "%s is skipped: %s", atom_text(file->path), atom_text(file->reason));
    vector_each (tile, &run->tiles)
        say(words, "%s of %s in %u", atom_text(run->files.items[tile->file].path),
            atom_text(run->workers.items[tile->worker].name), tile->capture);
    return buffer_text(&words->said);
}
