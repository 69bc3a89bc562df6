#include <proftop/base/pattern.h>

#include <proftop/base/map.h>

#include <regex.h>
#include <string.h>

struct pattern {
    char *text;
    bool ignores_case, has_regex, is_literal_too;
    regex_t regex;
    struct map answers;
};

static struct pattern *create(const char *text, int *status)
{
    struct pattern *pattern = allocate_zeroed(1, sizeof *pattern);
    pattern->text = duplicate_string(text);
    pattern->ignores_case = !strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    *status = regcomp(&pattern->regex, text,
                      REG_EXTENDED | REG_NOSUB | (pattern->ignores_case ? REG_ICASE : 0));
    pattern->has_regex = *status == 0;
    return pattern;
}

struct pattern *pattern_compile(const char *text, struct error *error)
{
    int status;
    struct pattern *pattern = create(text, &status);
    if (pattern->has_regex)
        return pattern;
    regerror(status, &pattern->regex, error->message, sizeof error->message);
    pattern_destroy(pattern);
    return NULL;
}

struct pattern *pattern_for_typing(const char *text)
{
    int status;
    struct pattern *pattern = create(text, &status);
    pattern->is_literal_too = true;
    return pattern;
}

void pattern_retype(struct pattern **pattern, const char *text)
{
    pattern_destroy(*pattern);
    *pattern = *text ? pattern_for_typing(text) : NULL;
}

bool pattern_matches(struct pattern *pattern, atom name)
{
    struct map_key key = {.a = name};
    uint32_t answer = map_get(&pattern->answers, key);
    if (answer == NO_INDEX) {
        const char *text = atom_text(name);
        answer =
            (pattern->is_literal_too && (pattern->ignores_case ? strcasestr(text, pattern->text)
                                                               : strstr(text, pattern->text))) ||
            (pattern->has_regex && regexec(&pattern->regex, text, 0, NULL, 0) == 0);
        map_put(&pattern->answers, key, answer);
    }
    return answer;
}

const char *pattern_text(const struct pattern *pattern)
{
    return pattern->text;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    if (pattern->has_regex)
        regfree(&pattern->regex);
    map_free(&pattern->answers);
    free(pattern->text);
    free(pattern);
}
