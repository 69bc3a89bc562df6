/* An export on a thread and a snapshot of its own, for a caller that must not wait for a disk. */
#pragma once

#include <proftop/session/experiment.h>

struct background_export;

struct export_outcome {
    atom path;
    bool was_written;
    uint64_t slice_count;
    struct error error; /* unless it was written */
};

/* Exports every worker's window to a file that must not exist. Finish it before the session is
 * destroyed. */
struct background_export *background_export_start(const struct experiment *experiment,
                                                  struct span window, const char *path);
bool background_export_has_ended(const struct background_export *export);
/* Waits for its end, and frees it. */
struct export_outcome background_export_finish(struct background_export *export);
