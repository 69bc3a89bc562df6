#include <proftop/formats/format.h>

#include <string.h>

static const struct format *const formats[] = {&chrome_format};

/* A tar file holds its members' text, which a format would take for its own. */
static bool is_archive(const struct buffer *head)
{
    static const struct {
        size_t offset;
        const char *magic;
    } signatures[] = {
        {257, "ustar"}, {0, "PK\3\4"}, {0, "\x28\xb5\x2f\xfd"}, {0, "\3757zXZ"}, {0, "BZh"}};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        size_t offset = signatures[i].offset, length = strlen(signatures[i].magic);
        if (head->length >= offset + length &&
            memcmp(head->data + offset, signatures[i].magic, length) == 0)
            return true;
    }
    return false;
}

const struct format *format_detect(const struct buffer *head, atom *reason)
{
    if (!head->length || is_archive(head)) {
        *reason = atom_from(head->length ? "an archive; unpack it first" : "empty");
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->sniff(head))
            return formats[i];
    *reason = atom_from("not a known trace format");
    return NULL;
}

const char *formats_in_words(void)
{
    return "Chrome trace JSON, as PyTorch's profiler writes it, plain or gzip";
}

void reader_init(struct reader *reader, const struct format *format)
{
    *reader = (struct reader){.facts = {.format = atom_from(format->name), .rank = NO_RANK}};
    draft_init(&reader->draft);
}

void reader_free(struct reader *reader)
{
    draft_free(&reader->draft);
    vector_free(&reader->warnings);
}

void arguments_free(argument_list *arguments)
{
    vector_each (argument, arguments) {
        free(argument->key);
        free(argument->value);
    }
    vector_free(arguments);
}
