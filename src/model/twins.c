#include "clock.h"

#include <proftop/base/text.h>

#include <string.h>

enum { NS_PER_US = 1000 };

/* It lies beside the original, and is of the same worker or ends alike. */
static bool repeats_xplane(const struct run_file *twin, const struct run_file *original)
{
    const char *path = atom_text(twin->path), *other = atom_text(original->path);
    if (folder_length(path) != folder_length(other) ||
        strncmp(path, other, folder_length(path)) != 0)
        return false;
    return (twin->facts.worker && twin->facts.worker == original->facts.worker) ||
           twin->facts.repeats_any_worker ||
           llabs(file_recorded(twin).to - file_recorded(original).to) < NS_PER_US;
}

/* A timeline.json has the same slices as one step's statistics, in whole microseconds. */
static bool repeats_step(const struct run_file *twin, const struct run_file *original)
{
    const struct segment *own = twin->segments.items[0].segment;
    vector_each (sealed, &original->segments)
        if (sealed->segment->slice_count == own->slice_count &&
            span_overlaps(sealed->segment->recorded, own->recorded))
            return true;
    return false;
}

static bool repeats(const struct run_file *twin, const struct run_file *original)
{
    if (twin->facts.twin == XPLANE_TWIN)
        return original->facts.twin == XPLANE_ORIGINAL && repeats_xplane(twin, original);
    return original->facts.twin == STEP_STATS_ORIGINAL && repeats_step(twin, original);
}

static void skip_for(struct run_file *file, const char *reason, const struct run_file *kept)
{
    file->status = FILE_SKIPPED;
    file->reason = atom_printf("%s %s", reason, base_name(atom_text(kept->path)));
}

/* An original that was cut off may have lost more than its twin leaves out. */
static bool holds_more(const struct run_file *twin, const struct run_file *original)
{
    return twin->facts.twin == XPLANE_TWIN && original->status == FILE_PARTIAL &&
           twin->status == FILE_READ &&
           twin->segments.items[0].segment->slice_count >
               original->segments.items[0].segment->slice_count;
}

void skip_twins(struct run *run)
{
    vector_each (twin, &run->files) {
        if (twin->facts.twin != XPLANE_TWIN && twin->facts.twin != STEP_STATS_TWIN)
            continue;
        vector_each (original, &run->files) {
            if (!file_is_used(twin) || !file_is_used(original) || !repeats(twin, original))
                continue;
            if (holds_more(twin, original)) {
                skip_for(original, "damaged, and repeated by", twin);
            } else {
                skip_for(twin, "it repeats", original);
                twin->warnings.count = 0;
            }
        }
    }
}
