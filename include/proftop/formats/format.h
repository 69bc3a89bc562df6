/* A format turns bytes, cut at any point, into a draft. A new one is a file and a row in format.c.
 */
#pragma once

#include <proftop/base/buffer.h>
#include <proftop/base/error.h>
#include <proftop/io/stream.h>
#include <proftop/model/run.h>

struct reader {
    struct draft draft;
    struct file_facts facts;
    warning_list warnings;
    atom loss;    /* why some of the file could not be used */
    atom refusal; /* why it turned out not to be this format */
};

struct argument {
    char *key, *value;
};

typedef VECTOR(struct argument) argument_list;

struct format {
    const char *name;
    bool (*sniff)(const struct buffer *head);
    struct reader *(*create)(const char *path);
    /* Optional. Does what it can with a block alone, on any thread and in any order. */
    void *(*prescan)(const struct buffer *block, uint64_t offset);
    void (*free_prescan)(void *prescan);
    /* Blocks come in order. `prescan` may be NULL, and never changes the outcome. */
    void (*feed)(struct reader *reader, const struct buffer *block, const void *prescan);
    void (*finish)(struct reader *reader);
    /* Names the tracks of the reader's draft, or of a copy or piece of it, before it is sealed. */
    void (*describe)(const struct reader *reader, struct draft *draft);
    void (*destroy)(struct reader *reader);
    /* Adds the args of the event that `stream` starts with. */
    bool (*read_arguments)(struct stream *stream, argument_list *arguments, struct error *error);
};

extern const struct format chrome_format;

/* Returns NULL, and says what the bytes seem to be, when no format reads them. */
const struct format *format_detect(const struct buffer *head, atom *reason);
/* What format_detect accepts, for messages. */
const char *formats_in_words(void);

void reader_init(struct reader *reader, const struct format *format);
void reader_free(struct reader *reader);
void arguments_free(argument_list *arguments);
