#include "suggest.h"

#include "commands.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_WORD = 32, SHORTEST_PREFIX = 3 };

struct guess {
    const char *name;
    size_t distance;
};

/* An edit adds, drops or changes a letter, or swaps two neighbours. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j)
                least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                            edits[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

static void consider(struct guess *best, const char *word, const char *name)
{
    const char *typed = word + strspn(word, "-"), *meant = name + strspn(name, "-");
    size_t typed_length = strcspn(typed, "="), meant_length = strlen(meant);
    if (MAX(typed_length, meant_length) > LONGEST_WORD)
        return;
    size_t distance = count_edits(typed, typed_length, meant, meant_length);
    bool is_close = distance <= (meant_length > 5 ? 2 : 1) ||
                    (typed_length >= SHORTEST_PREFIX && strncmp(typed, meant, typed_length) == 0);
    if (is_close && (!best->name || distance < best->distance))
        *best = (struct guess){name, distance};
}

static struct guess closest_flag(const char *word)
{
    struct guess best = {0};
    struct flag_facts flag;
    for (size_t i = 0; describe_flag(i, NULL, &flag); i++)
        consider(&best, word, flag.name);
    return best;
}

struct phrase suggest_flag(const char *word)
{
    struct guess best = closest_flag(word);
    return best.name ? phrase_printf("; did you mean %s?", best.name) : (struct phrase){""};
}

bool check_for_mistyped_command(const struct options *options, struct error *error)
{
    const char *word = options->paths.count ? options->paths.items[0] : "-";
    if (options->command || *word == '-' || strpbrk(word, "/.=") || access(word, F_OK) == 0)
        return true;
    struct guess best = {0}, flag = closest_flag(word);
    for (const struct command *const *command = commands; *command; command++)
        consider(&best, word, (*command)->name);
    if (!best.name && !flag.distance)
        best = flag;
    return !best.name ||
           fail(error, "%.80s is no command, file or folder; did you mean %s?", word, best.name);
}
