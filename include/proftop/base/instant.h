/* Reading durations, dates and times of day. Each call moves `*cursor` past what it read. */
#pragma once

#include <proftop/base/span.h>

/* "250ms", "1.5s", "1m30s", in lower case. */
bool parse_duration(const char **cursor, int64_t *ns);

struct civil_time {
    bool has_date, has_zone;
    int year, month, day, hour, minute, second;
    int64_t fraction_ns;
    int zone_minutes;
};

/* "14:02", "14:02:10.5", "2026-03-01T14:02:10Z", "2026/03/01 14:02:10+01:00" */
bool parse_civil_time(const char **cursor, struct civil_time *time);
/* Local unless it has a zone. Without a date, on the day that holds `near_ns`. */
int64_t civil_time_to_epoch(struct civil_time time, int64_t near_ns);
