#include <proftop/base/cpp_name.h>

#include "cpp_outline.h"

#include <proftop/base/limits.h>
#include <proftop/base/text.h>

#include <setjmp.h>
#include <string.h>

#ifdef HAVE_DEMANGLER

/* What __cxa_demangle is built on, in GCC's libsupc++. That function cannot be stopped, and
 * back-references let 200 bytes stand for gigabytes. This one hands over its text in pieces and
 * allocates nothing, so it is safe to jump out of. It returns 0 on success. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __gcclibcxx_demangle_callback(const char *mangled,
                                  void (*take)(const char *text, size_t length, void *context),
                                  void *context);

enum {
    LONGEST_MANGLED = 1024, /* the library works on the stack, and refuses more itself */
    MOST_DOUBLINGS = 10,
};

static const char *const mishandled_codes[] = {
    "DF16", /* GCC 12 takes the 16-bit floats for fixed-point types */
    "sr",   /* and never returns if the qualified name after this is malformed */
};

/* On these the library works without printing, so a limit on its output does not stop it. */
static const char *const silent_codes[] = {
    "Dp", "sp", /* expanding a pack */
    "sZ", "sP", /* counting one */
    "JE", "IE", /* an empty one */
    "cv",       /* a conversion, which it may parse twice */
};

static bool is_back_reference(const char *at)
{
    return (*at == 'S' || *at == 'T') &&
           at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
}

/* Each silent code or back-reference can double the work. Letters inside identifiers are counted
 * too, since only a full parse could tell them from codes. */
static bool may_take_long(const char *mangled)
{
    size_t silent = 0, references = 0;
    for (const char *at = mangled; *at; at++) {
        references += is_back_reference(at);
        for (size_t i = 0; i < COUNT_OF(silent_codes); i++)
            silent += starts_with(at, silent_codes[i]);
    }
    return silent && silent + references > MOST_DOUBLINGS;
}

static bool suits_library(const char *mangled)
{
    for (size_t i = 0; i < COUNT_OF(mishandled_codes); i++)
        if (strstr(mangled, mishandled_codes[i]))
            return false;
    return strlen(mangled) <= LONGEST_MANGLED && !may_take_long(mangled);
}

struct sink {
    struct buffer *out;
    size_t limit;
    jmp_buf when_full;
};

static void take_piece(const char *text, size_t length, void *context)
{
    struct sink *sink = context;
    if (sink->out->length + length > sink->limit)
        longjmp(sink->when_full, 1);
    buffer_append(sink->out, text, length);
}

static bool run_library(struct sink *sink, const char *mangled)
{
    if (setjmp(sink->when_full))
        return false;
    return __gcclibcxx_demangle_callback(mangled, take_piece, sink) == 0;
}

static bool demangle_fully(struct buffer *out, const char *mangled)
{
    size_t start = out->length;
    struct sink sink = {.out = out, .limit = start + LONGEST_NAME};
    if (suits_library(mangled) && run_library(&sink, mangled))
        return true;
    buffer_resize(out, start);
    return false;
}

#else

static bool demangle_fully(struct buffer *out, const char *mangled)
{
    (void)out;
    (void)mangled;
    return false;
}

#endif

void cpp_name_demangle(struct buffer *out, const char *name)
{
    if (!starts_with(name, "_Z")) {
        buffer_add(out, name);
        return;
    }
    struct buffer mangled = {0};
    buffer_append(&mangled, name, strcspn(name, ". "));
    if (!demangle_fully(out, mangled.data) && !cpp_outline(out, mangled.data))
        buffer_add(out, name);
    buffer_free(&mangled);
}
