#include <proftop/base/instant.h>

#include <proftop/base/decimal.h>
#include <proftop/base/text.h>

#include <ctype.h>
#include <string.h>
#include <time.h>

static const char DIGITS[] = "0123456789";

static bool parse_quantity(const char **cursor, int64_t *ns)
{
    static const struct {
        const char *name;
        int shift;
        int64_t factor;
    } units[] = {{"ns", 0, 1},   {"us", 3, 1}, {"µs", 3, 1}, {"μs", 3, 1},   {"ms", 6, 1},
                 {"min", 9, 60}, {"s", 9, 1},  {"m", 9, 60}, {"h", 9, 3600}, {"d", 9, 86400}};
    size_t length = strspn(*cursor, ".0123456789");
    for (size_t i = 0; length && i < COUNT_OF(units); i++) {
        if (starts_with(*cursor + length, units[i].name)) {
            bool fits = decimal_to_integer(*cursor, length, units[i].shift, ns) &&
                        !__builtin_mul_overflow(*ns, units[i].factor, ns);
            *cursor += length + strlen(units[i].name);
            return fits;
        }
    }
    return false;
}

bool parse_duration(const char **cursor, int64_t *ns)
{
    *ns = 0;
    do {
        int64_t term;
        if (!parse_quantity(cursor, &term))
            return false;
        *ns = add_durations(*ns, term);
    } while (isdigit((unsigned char)**cursor));
    return time_is_valid(*ns);
}

static bool take_number(const char **cursor, size_t most_digits, int low, int high, int *number)
{
    size_t digits = MIN(strspn(*cursor, DIGITS), most_digits);
    for (*number = 0; digits > 0; digits--, most_digits = 0)
        *number = *number * 10 + (*(*cursor)++ - '0');
    return most_digits == 0 && *number >= low && *number <= high;
}

static bool take_one_of(const char **cursor, const char *characters)
{
    bool found = **cursor && strchr(characters, **cursor);
    *cursor += found;
    return found;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && year != 2100);
}

static bool parse_date(const char **cursor, struct civil_time *time)
{
    time->has_date = true;
    return take_number(cursor, 4, 1970, 2111, &time->year) && take_one_of(cursor, "-/") &&
           take_number(cursor, 2, 1, 12, &time->month) && take_one_of(cursor, "-/") &&
           take_number(cursor, 2, 1, days_in_month(time->year, time->month), &time->day);
}

static bool parse_time_of_day(const char **cursor, struct civil_time *time)
{
    if (!take_number(cursor, 2, 0, 24, &time->hour) || !take_one_of(cursor, ":") ||
        !take_number(cursor, 2, 0, 59, &time->minute))
        return false;
    if (!take_one_of(cursor, ":"))
        return true;
    if (!take_number(cursor, 2, 0, 60, &time->second))
        return false;
    if (take_one_of(cursor, ".,"))
        for (int64_t place = NS_PER_SECOND / 10; isdigit((unsigned char)**cursor); place /= 10)
            time->fraction_ns += (*(*cursor)++ - '0') * place;
    return true;
}

static bool parse_zone(const char **cursor, struct civil_time *time)
{
    int sign = **cursor == '-' ? -1 : 1, hours, minutes = 0;
    if (starts_with(*cursor, "utc")) {
        *cursor += strlen("utc");
        time->has_zone = true;
        return true;
    }
    time->has_zone = take_one_of(cursor, "zZ");
    if (time->has_zone || !take_one_of(cursor, "+-"))
        return true;
    if (!take_number(cursor, 2, 0, 14, &hours))
        return false;
    if ((take_one_of(cursor, ":") || isdigit((unsigned char)**cursor)) &&
        !take_number(cursor, 2, 0, 59, &minutes))
        return false;
    time->has_zone = true;
    time->zone_minutes = sign * (hours * 60 + minutes);
    return true;
}

bool parse_civil_time(const char **cursor, struct civil_time *time)
{
    *time = (struct civil_time){0};
    if (strspn(*cursor, DIGITS) == 4) {
        if (!parse_date(cursor, time))
            return false;
        if (!take_one_of(cursor, "tT _") && !isdigit((unsigned char)**cursor))
            return true;
    }
    return parse_time_of_day(cursor, time) && parse_zone(cursor, time);
}

int64_t civil_time_to_epoch(struct civil_time time, int64_t near_ns)
{
    time_t zone_seconds = (time_t)time.zone_minutes * 60;
    time_t near = (time_t)(near_ns / NS_PER_SECOND) + zone_seconds;
    struct tm fields = {.tm_year = time.year - 1900, .tm_mon = time.month - 1, .tm_mday = time.day};
    if (!time.has_date)
        (time.has_zone ? gmtime_r : localtime_r)(&near, &fields);
    fields.tm_hour = time.hour;
    fields.tm_min = time.minute;
    fields.tm_sec = time.second;
    fields.tm_isdst = -1;
    time_t seconds = time.has_zone ? timegm(&fields) - zone_seconds : mktime(&fields);
    return seconds * NS_PER_SECOND + time.fraction_ns;
}
