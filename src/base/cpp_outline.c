/* The codes are those of the Itanium C++ ABI. Back-references are not followed, so there is no
 * recursion and a name that is cut short reads as well as a whole one. */
#include "cpp_outline.h"

#include <proftop/base/limits.h>
#include <proftop/base/text.h>

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum group_kind { TOP, QUALIFIED, ARGUMENTS, TYPES, LITERAL, EXPRESSION, LOCAL, LAMBDA };

/* What opens with a code and closes with 'E'. */
static const struct group {
    const char *code;
    enum group_kind kind;
    const char *opening, *separator, *closing;
} groups[] = {
    {"N", QUALIFIED, "", "::", ""},
    {"I", ARGUMENTS, "<", ", ", ">"},
    {"J", TYPES, "", ", ", ""},
    {"F", TYPES, "(", ", ", ")"},
    {"L_Z", TYPES, "(", ", ", ")"},
    {"L", LITERAL, "(", " ", ")"},
    {"X", EXPRESSION, "(", " ", ")"},
    {"Dt", EXPRESSION, "(", " ", ")"},
    {"DT", EXPRESSION, "(", " ", ")"},
    {"Z", LOCAL, "", ", ", ")"},
    {"Ul", LAMBDA, "{lambda(", ", ", ")"},
};

static const struct {
    const char *code, *text;
} built_in[] = {
    {"v", "void"},
    {"b", "bool"},
    {"c", "char"},
    {"a", "signed char"},
    {"h", "unsigned char"},
    {"s", "short"},
    {"t", "unsigned short"},
    {"i", "int"},
    {"j", "unsigned int"},
    {"l", "long"},
    {"m", "unsigned long"},
    {"x", "long long"},
    {"y", "unsigned long long"},
    {"f", "float"},
    {"d", "double"},
    {"Dh", "half"},
    {"DF16_", "_Float16"},
    {"DF16b", "std::bfloat16_t"},
    {"Dn", "decltype(nullptr)"},
    {"Lb0E", "false"},
    {"Lb1E", "true"},
};

struct level {
    const struct group *group;
    size_t items;
};

struct outline {
    struct buffer *out;
    const char *at;
    bool has_name;
    size_t depth;
    struct level levels[DEEPEST_NESTING];
};

static enum group_kind current_kind(const struct outline *outline)
{
    return outline->levels[outline->depth].group->kind;
}

static void begin_item(struct outline *outline)
{
    struct level *level = &outline->levels[outline->depth];
    if (level->group->kind == LOCAL && level->items == 1)
        buffer_add(outline->out, "("); /* the enclosing function's parameters */
    else if (level->items)
        buffer_add(outline->out, level->group->separator);
    level->items++;
}

static void add_item(struct outline *outline, const char *text, size_t length)
{
    begin_item(outline);
    buffer_append(outline->out, text, length);
}

static bool take(struct outline *outline, const char *code)
{
    if (!starts_with(outline->at, code))
        return false;
    outline->at += strlen(code);
    return true;
}

static size_t take_number(struct outline *outline)
{
    size_t number = 0;
    for (; isdigit((unsigned char)*outline->at); outline->at++)
        number = MIN(number * 10 + (size_t)(*outline->at - '0'), LONGEST_NAME);
    return number;
}

static void append_identifier(struct outline *outline)
{
    size_t length = take_number(outline);
    length = strnlen(outline->at, length);
    if (starts_with(outline->at, "_GLOBAL__N"))
        buffer_add(outline->out, "(anonymous namespace)");
    else
        buffer_append(outline->out, outline->at, length);
    outline->at += length;
    outline->has_name |= length > 0;
}

static bool read_identifier(struct outline *outline)
{
    if (!isdigit((unsigned char)*outline->at))
        return false;
    begin_item(outline);
    append_identifier(outline);
    return true;
}

/* Either a whole integer, as in "Li8E", or the value that follows an enum's name. */
static bool read_value(struct outline *outline)
{
    const char *at = outline->at;
    bool is_whole = at[0] == 'L' && islower((unsigned char)at[1]);
    if (is_whole)
        at += 2;
    else if (current_kind(outline) != LITERAL || !outline->levels[outline->depth].items)
        return false;
    bool is_negative = *at == 'n';
    at += is_negative;
    size_t length = strspn(at, DIGITS);
    if (!length || at[length] != 'E')
        return false;
    add_item(outline, "-", is_negative);
    buffer_append(outline->out, at, length);
    outline->at = at + length + is_whole;
    return true;
}

static bool read_built_in(struct outline *outline)
{
    enum group_kind kind = current_kind(outline);
    /* There, small letters stand for operators. */
    if ((kind == QUALIFIED || kind == EXPRESSION) && islower((unsigned char)*outline->at))
        return false;
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (take(outline, built_in[i].code)) {
            add_item(outline, built_in[i].text, strlen(built_in[i].text));
            return true;
        }
    }
    return false;
}

static bool read_reference(struct outline *outline)
{
    const char *at = outline->at;
    if (*at != 'S' && *at != 'T')
        return false;
    if (take(outline, "St")) {
        add_item(outline, "std::", 5);
        append_identifier(outline);
        return true;
    }
    at += 1 + strspn(at + 1, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    outline->at = *at ? at + 1 : at;
    add_item(outline, "?", 1);
    return true;
}

static bool open_group(struct outline *outline)
{
    enum group_kind kind = current_kind(outline);
    if ((kind == TOP || kind == QUALIFIED || kind == LOCAL) && take(outline, "L"))
        return true; /* there it only marks a static function */
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (!take(outline, groups[i].code))
            continue;
        if (groups[i].kind != ARGUMENTS)
            begin_item(outline);
        buffer_add(outline->out, groups[i].opening);
        outline->levels[++outline->depth] = (struct level){&groups[i], 0};
        return true;
    }
    return false;
}

static void close_group(struct outline *outline)
{
    struct level level = outline->levels[outline->depth--];
    if (level.group->kind != LOCAL || level.items > 1)
        buffer_add(outline->out, level.group->closing);
    if (level.group->kind == LAMBDA) {
        size_t number = isdigit((unsigned char)*outline->at) ? take_number(outline) + 2 : 1;
        buffer_printf(outline->out, "#%zu}", number);
    }
}

/* Pointers, qualifiers and operators are left out. Some carry a number that is no length. */
static void skip_code(struct outline *outline)
{
    if (take(outline, "A") || take(outline, "Dv") || take(outline, "Ut") || take(outline, "C") ||
        take(outline, "_"))
        take_number(outline);
    else
        outline->at += outline->at[0] == 'D' && outline->at[1] ? 2 : 1;
}

static void read_code(struct outline *outline)
{
    if (outline->depth && take(outline, "E"))
        close_group(outline);
    else if (!read_built_in(outline) && !read_value(outline) && !read_identifier(outline) &&
             !read_reference(outline) && !open_group(outline))
        skip_code(outline);
}

/* The return type and the parameters come after the name and its template arguments. */
static bool is_finished(const struct outline *outline)
{
    return !*outline->at || (!outline->depth && outline->levels[0].items && *outline->at != 'I');
}

bool cpp_outline(struct buffer *out, const char *mangled)
{
    static const struct group top = {"_Z", TOP, "", "", ""};
    struct outline outline = {out, mangled + strlen(top.code), .levels = {{&top, 0}}};
    if (!strspn(outline.at, DIGITS "NLSZ"))
        return false;
    size_t start = out->length;
    while (!is_finished(&outline) && outline.depth + 1 < DEEPEST_NESTING &&
           out->length - start < LONGEST_NAME)
        read_code(&outline);
    while (outline.depth)
        close_group(&outline);
    if (outline.has_name)
        buffer_add(out, "(...)");
    else
        buffer_resize(out, start);
    return outline.has_name;
}
