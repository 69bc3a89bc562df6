#include <proftop/base/cpp_name.h>

#include <proftop/base/text.h>

#include <ctype.h>
#include <string.h>

/* In these tables, a '*' at either end of a row stands for any text. */

/* They only run the kernel that a template argument names. */
static const char *const wrappers[] = {
    "device_kernel",       /* CUTLASS 3 */
    "Kernel",              /* CUTLASS 2, also inside cuBLAS and cuDNN */
    "Kernel2",             /* the same */
    "enable_sm*",          /* guards on the architecture, in FlashAttention and vLLM */
    "kentry*",             /* Composable Kernel */
    "trampoline_kernel",   /* rocPRIM */
    "_kernel_agent",       /* Thrust */
    "*_parallel_launch_*", /* Kokkos */
    "launch_global",       /* AMReX */
    "kernel_wrapper",
    "kernel_entry",
};

/* They say nothing without their namespace or class. */
static const char *const vague_names[] = {
    "kernel",   "Kernel", "_kernel", "globalKernel", "kernel_impl", "kernel_func",
    "operator", "run",    "apply",   "invoke",       "launch",
};

static const char *const vague_scopes[] = {
    "detail", "details", "impl", "internal", "device", "kernel", "kernels", "cuda", "native",
};

/* A wrapper's arguments that are not its kernel. */
static const char *const settings[] = {
    "true",     "false",  "void",   "bool",     "char",     "short",   "int",     "long",  "signed",
    "unsigned", "float",  "double", "*half",    "Half",     "*loat16", "*_t",     "const", "auto",
    "decltype", "lambda", "gfx*",   "*_config", "*_traits", "*Traits", "*Params",
};

/* Among a generic kernel's arguments, these say what it does... */
static const char *const telling_words[] = {
    "*unctor*",
    "*_kernel*",
    "*_impl*",
    "*_cuda*",
    "*Ops*",
    "*gemm*",
    "*scalar_*",
    "*Reducer*",
    "TensorBroadcastingOp",
    "TensorConversionOp",
    "TensorShufflingOp",
    "TensorSlicingOp",
};

/* ...unless they are one of these. */
static const char *const plumbing[] = {
    "gpu_kernel_impl*",
    "gpu_index_kernel*",
    "*naryFunctor*",
    "*ListScalarFunctor*",
    "*ListAlphaFunctor*",
    "*launch_kernel*",
    "*_params*",
    "*Params*",
    "*_traits",
    "scalar_left",
    "scalar_right",
    "operator",
    "lambda",
    "decltype",
};

/* As GCC's and LLVM's demanglers, NVIDIA's, and GCC's messages spell it. */
static const char *const anonymous_namespaces[] = {
    "(anonymous namespace)::",
    "<unnamed>::",
    "{anonymous}::",
};

enum { MOST_WRAPPERS = 8 };

static bool matches(struct cpp_word word, const char *pattern)
{
    bool any_start = *pattern == '*', any_end = ends_with(pattern, "*");
    const char *literal = pattern + any_start;
    size_t length = strlen(literal) - any_end;
    if (any_start && any_end)
        return memmem(word.text, word.length, literal, length) != NULL;
    if (word.length < length || (word.length > length && !any_start && !any_end))
        return false;
    return memcmp(word.text + (any_start ? word.length - length : 0), literal, length) == 0;
}

static bool matches_any(struct cpp_word word, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches(word, patterns[i]))
            return true;
    return false;
}

#define IS_AMONG(word, table) matches_any(word, table, COUNT_OF(table))

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *end_of(struct cpp_word word)
{
    return word.text + word.length;
}

/* Empty if no word starts there. */
static struct cpp_word word_at(const char *at)
{
    struct cpp_word word = {at, 0};
    while (is_word_character(at[word.length]))
        word.length++;
    return word;
}

static const char *skip_anonymous(const char *at)
{
    for (size_t i = 0; i < COUNT_OF(anonymous_namespaces); i++)
        if (*at == *anonymous_namespaces[i] && starts_with(at, anonymous_namespaces[i]))
            return at + strlen(anonymous_namespaces[i]);
    return at;
}

bool cpp_name_next_word(const char **cursor, struct cpp_word *word)
{
    while (*(*cursor = skip_anonymous(*cursor))) {
        struct cpp_word next = word_at(*cursor);
        *cursor += MAX(next.length, 1);
        if (next.length && !starts_with(*cursor, "::")) {
            *word = next;
            return true;
        }
    }
    return false;
}

/* These two take the opening bracket. They return what follows the closing one, or the end of a
 * name that was cut short. */
static const char *skip_parentheses(const char *at)
{
    size_t depth = 0;
    do {
        depth += *at == '(';
        depth -= *at == ')';
        at++;
    } while (depth && *at);
    return at;
}

static const char *skip_template(const char *at)
{
    size_t depth = 0;
    do {
        /* Comparisons and shifts, as in "(8)<(16)" or "8 >= 4", are no brackets. */
        if (starts_with(at, "<=") || starts_with(at, ">=") || starts_with(at, "< ")) {
            at += 2;
        } else if (*at == '(') {
            at = skip_parentheses(at);
            if (starts_with(at, "<(") || starts_with(at, "<<("))
                at += strspn(at, "<");
        } else {
            depth += *at == '<';
            depth -= *at == '>';
            at++;
        }
    } while (depth && *at);
    return at;
}

struct qualified_name {
    struct cpp_word own, scope; /* the nearest scope that says something, if any does */
    const char *end;            /* after any template arguments */
};

static struct qualified_name read_qualified_name(const char *at)
{
    struct qualified_name name = {.end = at};
    for (struct cpp_word word; (word = word_at(skip_anonymous(at))).length; at = name.end + 2) {
        if (name.own.length && !IS_AMONG(name.own, vague_scopes))
            name.scope = name.own;
        name.own = word;
        name.end = *end_of(word) == '<' ? skip_template(end_of(word)) : end_of(word);
        if (!starts_with(name.end, "::"))
            break;
    }
    return name;
}

/* Steps `*cursor` past the next name that is outside parentheses and template arguments. */
static bool next_name(const char **cursor, const char *end, struct qualified_name *name)
{
    while (*cursor < end) {
        *name = read_qualified_name(*cursor);
        if (name->own.length) {
            *cursor = name->end;
            return true;
        }
        *cursor = **cursor == '(' ? skip_parentheses(*cursor) : *cursor + 1;
    }
    return false;
}

static bool has_arguments(const struct qualified_name *name)
{
    return *end_of(name->own) == '<';
}

/* The condition of an enable_if may hold any operator, so its brackets cannot be counted. */
static const char *skip_enable_if(const char *text)
{
    static const char ending[] = ">::type ";
    const char *at = text;
    struct cpp_word first;
    if (!cpp_name_next_word(&at, &first) || !matches(first, "enable_if"))
        return text;
    while ((at = strstr(at, ending))) {
        at += strlen(ending);
        struct cpp_word next = word_at(skip_anonymous(at));
        if (next.length && !matches(next, "const"))
            return at;
    }
    return text + strlen(text);
}

static bool is_function(const struct qualified_name *name)
{
    if (*name->end == '(')
        return !matches(name->own, "decltype");
    /* Some profilers leave out the parameters. */
    return has_arguments(name) &&
           (!*name->end || *name->end == '.' || starts_with(name->end, " ["));
}

static bool find_function(const char *text, struct qualified_name *function)
{
    const char *cursor = skip_enable_if(text), *end = cursor + strlen(cursor);
    while (next_name(&cursor, end, function))
        if (is_function(function))
            return true;
    return false;
}

const char *cpp_name_skip_to_function(const char *text)
{
    struct qualified_name function;
    return find_function(text, &function) ? function.own.text : text;
}

static bool is_wrapper(const struct qualified_name *name)
{
    return has_arguments(name) && (IS_AMONG(name->own, wrappers) ||
                                   (IS_AMONG(name->own, vague_names) && !name->scope.length));
}

/* Replaces a wrapper by its first argument that can be a kernel. False if it has none. */
static bool unwrap(struct qualified_name *name)
{
    const char *cursor = end_of(name->own) + 1;
    struct qualified_name argument;
    while (next_name(&cursor, name->end, &argument)) {
        if (!isdigit((unsigned char)*argument.own.text) && !IS_AMONG(argument.own, settings)) {
            *name = argument;
            return true;
        }
    }
    return false;
}

/* A function among template arguments is the one in which the kernel's lambda was written. */
static bool is_telling(struct cpp_word word)
{
    return (*end_of(word) == '(' || IS_AMONG(word, telling_words)) && !IS_AMONG(word, plumbing);
}

static void append_label(struct buffer *out, const struct qualified_name *name)
{
    if (name->scope.length && IS_AMONG(name->own, vague_names))
        buffer_printf(out, "%.*s::", (int)name->scope.length, name->scope.text);
    buffer_append(out, name->own.text, name->own.length);
    const char *cursor = end_of(name->own);
    struct cpp_word word;
    while (cpp_name_next_word(&cursor, &word) && cursor <= name->end) {
        if (is_telling(word)) {
            buffer_printf(out, "<%.*s>", (int)word.length, word.text);
            return;
        }
    }
}

void cpp_name_shorten(struct buffer *out, const char *name)
{
    struct buffer text = {0};
    cpp_name_demangle(&text, name);
    struct qualified_name kernel;
    if (find_function(text.data, &kernel)) {
        for (int i = 0; i < MOST_WRAPPERS; i++)
            if (!is_wrapper(&kernel) || !unwrap(&kernel))
                break;
        append_label(out, &kernel);
    } else {
        buffer_add(out, text.data);
    }
    buffer_free(&text);
}
