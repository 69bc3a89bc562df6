#include <proftop/model/warnings.h>

#include <proftop/base/text.h>

#include <inttypes.h>

void warnings_add(warning_list *warnings, struct warning warning)
{
    /* A file's warnings stand together, so only the last few can match. */
    for (size_t i = warnings->count; i-- > 0 && warnings->items[i].file == warning.file;) {
        struct warning *known = &warnings->items[i];
        if (known->message == warning.message) {
            known->count += warning.count;
            known->offset = MIN(known->offset, warning.offset);
            return;
        }
    }
    vector_push(warnings, warning);
}

void warn(warning_list *warnings, uint64_t offset, const char *message)
{
    warnings_add(warnings, (struct warning){NO_ATOM, atom_from(message), offset, 1});
}

void warnings_add_all(warning_list *warnings, const warning_list *more)
{
    vector_each (warning, more)
        warnings_add(warnings, *warning);
}

void warning_describe(const struct warning *warning, struct buffer *out)
{
    text_append_visible(out, atom_text(warning->file));
    buffer_add(out, warning->file ? ": " : "");
    text_append_visible(out, atom_text(warning->message));
    if (warning->count > 1)
        buffer_printf(out, ", %" PRIu64 " times", warning->count);
    if (warning->offset != NO_OFFSET)
        buffer_printf(out, " (%s byte %" PRIu64 ")", warning->count > 1 ? "first at" : "at",
                      warning->offset);
}
