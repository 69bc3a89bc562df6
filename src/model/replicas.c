#include "clock.h"

#include <proftop/base/text.h>

#include <string.h>

enum { NS_PER_US = 1000 };

/* It lies beside the original, and is of the same worker or ends alike. */
static bool repeats_xplane(const struct run_file *replica, const struct run_file *original)
{
    const char *path = atom_text(replica->path), *other = atom_text(original->path);
    if (folder_length(path) != folder_length(other) ||
        strncmp(path, other, folder_length(path)) != 0)
        return false;
    return (replica->facts.worker && replica->facts.worker == original->facts.worker) ||
           replica->facts.repeats_any_worker ||
           llabs(file_recorded(replica).to - file_recorded(original).to) < NS_PER_US;
}

/* A timeline.json has the same slices as one step's statistics, in whole microseconds. */
static bool repeats_step(const struct run_file *replica, const struct run_file *original)
{
    const struct segment *own = replica->segments.items[0].segment;
    vector_each (sealed, &original->segments)
        if (sealed->segment->slice_count == own->slice_count &&
            span_overlaps(sealed->segment->recorded, own->recorded))
            return true;
    return false;
}

static bool repeats(const struct run_file *replica, const struct run_file *original)
{
    if (replica->facts.replica == XPLANE_REPLICA)
        return original->facts.replica == XPLANE_ORIGINAL && repeats_xplane(replica, original);
    return original->facts.replica == STEP_STATS_ORIGINAL && repeats_step(replica, original);
}

static void skip_for(struct run_file *file, const char *reason, const struct run_file *kept)
{
    file->status = FILE_SKIPPED;
    file->reason = atom_printf("%s %s", reason, base_name(atom_text(kept->path)));
}

/* An original that was cut off may have lost more than its replica leaves out. */
static bool holds_more(const struct run_file *replica, const struct run_file *original)
{
    return replica->facts.replica == XPLANE_REPLICA && original->status == FILE_PARTIAL &&
           replica->status == FILE_READ &&
           replica->segments.items[0].segment->slice_count >
               original->segments.items[0].segment->slice_count;
}

void skip_replicas(struct run *run)
{
    vector_each (replica, &run->files) {
        if (replica->facts.replica != XPLANE_REPLICA &&
            replica->facts.replica != STEP_STATS_REPLICA)
            continue;
        vector_each (original, &run->files) {
            if (!file_is_used(replica) || !file_is_used(original) || !repeats(replica, original))
                continue;
            if (holds_more(replica, original)) {
                skip_for(original, "damaged, and repeated by", replica);
            } else {
                skip_for(replica, "it repeats", original);
                replica->warnings.count = 0;
            }
        }
    }
}
