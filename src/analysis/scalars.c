#include <proftop/analysis/scalars.h>

#include <proftop/base/sort.h>
#include <proftop/base/text.h>

#include <math.h>

static bool series_before(const struct scalar_series *a, const struct scalar_series *b,
                          const void *context)
{
    (void)context;
    return a->tag != b->tag ? atom_compare(a->tag, b->tag) < 0 : atom_compare(a->run, b->run) < 0;
}

DEFINE_SORT(sort_series, struct scalar_series, series_before)

static struct scalar_piece piece_before_step(const struct scalar_log *log, int64_t offset,
                                             int64_t step)
{
    struct scalar_piece piece = {log->points.items, log->points.count, offset, NULL};
    if (log->highest_step < step)
        return piece;
    struct scalar_log copy;
    vector_copy(&copy.points, &log->points);
    scalar_log_drop_from(&copy, step);
    return (struct scalar_piece){copy.points.items, copy.points.count, offset, copy.points.items};
}

static atom folder_of(const struct run_file *file)
{
    return atom_from_bytes(atom_text(file->path), folder_length(atom_text(file->path)));
}

/* Folders under different PATHs can have the same name below them, and then go by their paths. */
static bool names_clash(const struct run *run)
{
    struct map folders = {0};
    bool clash = false;
    vector_each (tile, &run->series) {
        const struct run_file *file = &run->files.items[tile->file];
        if (tile->segment->scalars.count)
            clash |= map_get_or_put(&folders, (struct map_key){.a = file->folder},
                                    folder_of(file)) != folder_of(file);
    }
    map_free(&folders);
    return clash;
}

/* For each of run->series, the lowest step at which its folder restarts later on. */
static int64_t *find_restarts(const struct run *run)
{
    int64_t *steps = allocate(run->series.count, sizeof *steps);
    struct map lowest = {0};
    VECTOR(int64_t) of_folder = {0};
    for (size_t i = run->series.count; i-- > 0;) {
        const struct tile *tile = &run->series.items[i];
        int64_t *step =
            keyed_item(&of_folder, &lowest,
                       (struct map_key){.a = folder_of(&run->files.items[tile->file])}, NO_RESTART);
        steps[i] = *step;
        *step = MIN(*step, tile->segment->restart_step);
    }
    map_free(&lowest);
    vector_free(&of_folder);
    return steps;
}

scalar_list run_scalars(const struct run *run)
{
    scalar_list scalars = {0};
    struct map known = {0};
    int64_t *restarts = find_restarts(run);
    bool by_path = names_clash(run);
    vector_each (tile, &run->series) {
        const struct run_file *file = &run->files.items[tile->file];
        size_t length = folder_length(atom_text(file->path));
        atom name = by_path && length > 1 ? atom_from_bytes(atom_text(file->path), length - 1)
                                          : file->folder;
        vector_each (log, &tile->segment->scalars) {
            struct scalar_piece piece =
                piece_before_step(log, tile->offset, restarts[tile - run->series.items]);
            if (!piece.count) {
                free(piece.own);
                continue;
            }
            struct scalar_series *series =
                keyed_item(&scalars, &known, ((struct map_key){name, log->tag, 0}),
                           (struct scalar_series){name, log->tag});
            vector_push(&series->pieces, piece);
        }
    }
    free(restarts);
    map_free(&known);
    sort_series(scalars.items, scalars.count, NULL);
    return scalars;
}

void scalars_free(scalar_list *scalars)
{
    vector_each (series, scalars) {
        vector_each (piece, &series->pieces)
            free(piece->own);
        vector_free(&series->pieces);
    }
    vector_free(scalars);
}

struct scalar_figures scalar_figures_in(const struct scalar_series *series, struct span window)
{
    struct scalar_figures figures = {
        .last.value = NAN, .min = NAN, .max = NAN, .steps = {INT64_MAX, INT64_MIN}};
    struct scalar_point point;
    for (struct scalar_walk walk = {series}; next_scalar(&walk, &point);) {
        if (!span_holds(window, point.time))
            continue;
        figures.count++;
        figures.last = point;
        figures.steps = span_hull(figures.steps, (struct span){point.step, point.step});
        if (!isfinite(point.value)) {
            figures.non_finite++;
            continue;
        }
        figures.min = fmin(figures.min, point.value);
        figures.max = fmax(figures.max, point.value);
    }
    return figures;
}

struct scalar_point scalar_at(const struct scalar_series *series, int64_t time)
{
    struct scalar_point point, best = {0};
    struct scalar_walk walk = {series};
    next_scalar(&walk, &best);
    while (next_scalar(&walk, &point))
        if (point.time <= time && (point.time >= best.time || best.time > time))
            best = point;
    return best;
}

struct phrase format_scalar(double value)
{
    if (isnan(value))
        return (struct phrase){"NaN"};
    return phrase_printf(fabs(value) >= 1e4 && fabs(value) < 1e7 ? "%.0f" : "%.4g", value);
}
