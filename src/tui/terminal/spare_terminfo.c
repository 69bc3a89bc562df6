/* The layout is the compiled one of term(5). Keys are left to sequences.c. */
#include "spare_terminfo.h"

#include <stdbool.h>
#include <string.h>

enum { MAGIC = 0432, ABSENT = 0xffff };

/* A capability's place in its section is fixed by the format. */
static const bool switches[] = {[1] = true /* am */, [4] = true /* xenl */, [14] = true /* msgr */};

static const size_t numbers[] = {
    [0] = 80 /* cols */, [2] = 24 /* lines */, [13] = 256 /* colors */, [14] = 256 /* pairs */};

static const char *const strings[] = {
    [2] = "\r",                   /* cr */
    [5] = "\033[H\033[2J",        /* clear */
    [6] = "\033[K",               /* el */
    [7] = "\033[J",               /* ed */
    [10] = "\033[%i%p1%d;%p2%dH", /* cup */
    [13] = "\033[?25l",           /* civis */
    [16] = "\033[?25h",           /* cnorm */
    [27] = "\033[1m",             /* bold */
    [28] = "\033[?1049h",         /* smcup */
    [30] = "\033[2m",             /* dim */
    [34] = "\033[7m",             /* rev */
    [36] = "\033[4m",             /* smul */
    [39] = "\033[m",              /* sgr0 */
    [40] = "\033[?1049l",         /* rmcup */
    [44] = "\033[24m",            /* rmul */
    [112] = "\033[%p1%dC",        /* cuf */
    [297] = "\033[39;49m",        /* op */
    [359] = "\033[38;5;%p1%dm",   /* setaf */
    [360] = "\033[48;5;%p1%dm",   /* setab */
};

static void add_byte(struct buffer *out, size_t byte)
{
    buffer_printf(out, "%02zx", byte & 0xff);
}

static void add_short(struct buffer *out, size_t value)
{
    add_byte(out, value);
    add_byte(out, value >> 8);
}

static void add_string(struct buffer *out, const char *text)
{
    for (size_t i = 0; i <= strlen(text); i++)
        add_byte(out, (size_t)text[i]);
}

void spare_terminfo(struct buffer *out)
{
    size_t text_size = 0, offset = 0;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        text_size += strings[i] ? strlen(strings[i]) + 1 : 0;
    const size_t header[] = {
        MAGIC,    sizeof SPARE_TERMINAL, COUNT_OF(switches), COUNT_OF(numbers), COUNT_OF(strings),
        text_size};
    buffer_add(out, "hex:");
    for (size_t i = 0; i < COUNT_OF(header); i++)
        add_short(out, header[i]);
    add_string(out, SPARE_TERMINAL);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        add_byte(out, switches[i]);
    if ((sizeof SPARE_TERMINAL + COUNT_OF(switches)) % 2)
        add_byte(out, 0);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        add_short(out, numbers[i] ? numbers[i] : ABSENT);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        add_short(out, strings[i] ? offset : ABSENT);
        offset += strings[i] ? strlen(strings[i]) + 1 : 0;
    }
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (strings[i])
            add_string(out, strings[i]);
}
