/* The file is one unframed message. A plane is decoded once all of it has come. */
#include "xplane.h"

#include <proftop/base/text.h>

struct xplane_reader {
    struct reader reader;
    struct buffer pending;
    uint64_t offset; /* of `pending` */
};

static bool sniff(const struct file_head *head)
{
    struct message space = {head->text->data, head->text->data + head->text->length};
    struct field plane, name;
    if (!next_field(&space, &plane) || plane.number != SPACE_PLANE ||
        !next_field(&plane.bytes, &name))
        return false;
    if (name.number == PLANE_ID && name.type == WIRE_VARINT && !next_field(&plane.bytes, &name))
        return false;
    return name.number == PLANE_NAME && message_length(name.bytes) > strlen("/host:") &&
           (starts_with(name.bytes.at, "/host:") || starts_with(name.bytes.at, "/device:") ||
            field_is(&name, "Task Environment") || field_is(&name, "Host Threads") ||
            ends_with(head->path, ".xplane.pb"));
}

static struct reader *create(const char *path)
{
    struct reader *reader = reader_create(&xplane_format, sizeof(struct xplane_reader));
    xprof_read_path(&reader->facts, path);
    reader->facts.twin = XPLANE_ORIGINAL;
    return reader;
}

static void add_field(struct xplane_reader *self, const struct field *field)
{
    struct reader *reader = &self->reader;
    uintptr_t origin = (uintptr_t)self->pending.data - self->offset;
    if (field->number == SPACE_PLANE) {
        add_plane(reader, field->bytes, origin);
    } else if (field->number == SPACE_HOSTNAME) {
        reader->facts.host = field_atom(field);
        reader->facts.worker = reader->facts.worker ? reader->facts.worker : reader->facts.host;
    } else if (field->number == SPACE_ERROR || field->number == SPACE_WARNING) {
        warn(&reader->warnings, (uintptr_t)field->start - origin,
             atom_text(atom_printf("the profiler says: %.300s", atom_text(field_atom(field)))));
    }
}

static void read_fields(struct xplane_reader *self, bool finishing)
{
    struct message rest = {self->pending.data, self->pending.data + self->pending.length};
    const char *done = rest.at;
    for (struct field field; next_field(&rest, &field) && (finishing || field_is_whole(&field));) {
        add_field(self, &field);
        done = field_is_whole(&field) ? rest.at : field.start;
    }
    self->offset += (uint64_t)(done - self->pending.data);
    buffer_drop_front(&self->pending, (size_t)(done - self->pending.data));
}

static void feed(struct reader *reader, const struct buffer *block, const void *prescan)
{
    struct xplane_reader *self = (struct xplane_reader *)reader;
    (void)prescan;
    buffer_append(&self->pending, block->data, block->length);
    read_fields(self, false);
}

/* Current files end with the plane that holds their start time. */
static enum reader_place place(const struct reader *reader)
{
    const struct xplane_reader *self = (const struct xplane_reader *)reader;
    return self->pending.length     ? INSIDE_A_RECORD
           : reader->facts.has_base ? AFTER_THE_END
                                    : BETWEEN_RECORDS;
}

static void finish(struct reader *reader)
{
    struct xplane_reader *self = (struct xplane_reader *)reader;
    read_fields(self, true);
    if (self->pending.length)
        reader_lose(reader, self->offset, "the file is cut off or damaged from here on");
    buffer_free(&self->pending);
}

static void destroy(struct reader *reader)
{
    buffer_free(&((struct xplane_reader *)reader)->pending);
    reader_destroy(reader);
}

const struct format xplane_format = {
    .name = "xplane",
    .sniff = sniff,
    .create = create,
    .feed = feed,
    .place = place,
    .finish = finish,
    .destroy = destroy,
    .read_arguments = read_xevent_arguments,
};
