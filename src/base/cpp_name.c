#include <proftop/base/cpp_name.h>

#include <proftop/base/text.h>

#include <ctype.h>
#include <string.h>

static const char ANONYMOUS[] = "(anonymous namespace)::";

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

bool cpp_name_next_word(const char **cursor, struct cpp_word *word)
{
    const char *at = *cursor;
    while (*at) {
        if (starts_with(at, ANONYMOUS)) {
            at += strlen(ANONYMOUS);
        } else if (!is_word_character(*at)) {
            at++;
        } else {
            const char *start = at;
            while (is_word_character(*at))
                at++;
            if (starts_with(at, "::"))
                continue;
            *word = (struct cpp_word){start, (size_t)(at - start)};
            *cursor = at;
            return true;
        }
    }
    *cursor = at;
    return false;
}

static bool word_has(struct cpp_word word, const char *part)
{
    return memmem(word.text, word.length, part, strlen(part)) != NULL;
}

/* Functors and nested kernels say what a generic kernel does; types and wrappers do not. */
static bool is_telling(struct cpp_word word)
{
    static const char *const wrappers[] = {
        "gpu_kernel_impl",   "naryFunctor",      "BinaryFunctor",
        "ListScalarFunctor", "ListAlphaFunctor", "gpu_index_kernel",
        "launch_",           "_params",          "Params",
    };
    static const char *const hints[] = {"unctor", "_kernel", "_impl",   "_cuda",
                                        "Ops",    "gemm",    "scalar_", "Reducer"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (word_has(word, wrappers[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (word_has(word, hints[i]))
            return true;
    return false;
}

static const char *end_of_template(const char *at)
{
    for (int depth = 0; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0)
            break;
    }
    return at;
}

/* The function's own name is the first word that a '<' or '(' follows directly. */
static bool find_function(const char **cursor, struct cpp_word *function)
{
    while (cpp_name_next_word(cursor, function)) {
        const char *after = **cursor == '<' ? end_of_template(*cursor) : *cursor;
        if (starts_with(after, ">::"))
            *cursor = after;
        else if (**cursor == '<' || **cursor == '(')
            return true;
    }
    return false;
}

void cpp_name_shorten(struct buffer *out, const char *name)
{
    const char *cursor = name;
    struct cpp_word word;
    if (!find_function(&cursor, &word)) {
        buffer_add(out, name);
        return;
    }
    buffer_append(out, word.text, word.length);
    const char *end = end_of_template(cursor);
    while (cpp_name_next_word(&cursor, &word) && cursor <= end) {
        if (is_telling(word)) {
            buffer_printf(out, "<%.*s>", (int)word.length, word.text);
            return;
        }
    }
}
