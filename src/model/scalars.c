#include <proftop/model/scalars.h>

void scalar_logs_free(scalar_log_list *logs)
{
    vector_each (log, logs)
        vector_free(&log->points);
    vector_free(logs);
}

void scalar_log_drop_from(struct scalar_log *log, int64_t step)
{
    size_t kept = 0;
    vector_each (point, &log->points)
        if (point->step < step)
            log->points.items[kept++] = *point;
    log->points.count = kept;
}
