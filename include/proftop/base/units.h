/* Quantities as people read them. Results are returned by value, for use inside a printf call. */
#pragma once

#include <proftop/base/memory.h>

#include <stdbool.h>
#include <stdint.h>

struct phrase {
    char text[96];
};

/* What does not fit is cut between characters, and ends in an ellipsis. */
struct phrase phrase_printf(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Three significant digits and a unit: "59.0 ms". */
struct phrase format_duration(int64_t ns);
/* An offset with enough digits to tell apart two that are `resolution_ns` apart, in the unit that
 * suits `scale_ns`. */
struct phrase format_offset(int64_t ns, int64_t scale_ns, int64_t resolution_ns);
/* Local time of day, with decimals down to `resolution_ns`. */
struct phrase format_time_of_day(int64_t epoch_ns, int64_t resolution_ns);
struct phrase format_date_and_time(int64_t epoch_ns);
struct phrase format_bytes(double bytes);
/* "812", "61.2k", "3.20M" */
struct phrase format_amount(double amount);
/* "1 step", "6 steps", "61.2k slices" */
struct phrase format_count_of(uint64_t count, const char *noun);
/* Never rounds to 0 % or 100 % unless it is exactly that. */
struct phrase format_percent(int64_t part, int64_t whole);

/* "512M", "1.5GiB": powers of 1024. */
bool parse_byte_size(const char *text, uint64_t *bytes);
