/* The scalars in an event's summary: plain floats, and tensors of one element. */
#include "event_file.h"

#include <math.h>

enum { SUMMARY_VALUE = 1 };
enum { VALUE_TAG = 1, VALUE_SIMPLE, VALUE_TENSOR = 8, VALUE_METADATA };
enum { METADATA_PLUGIN = 1, METADATA_DATA_CLASS = 4, PLUGIN_NAME = 1, SCALAR_CLASS = 1 };
enum { TENSOR_TYPE = 1, TENSOR_CONTENT = 4 };

enum encoding { SINGLE, DOUBLE, HALF, BRAIN_HALF, SIGNED, UNSIGNED };

static const struct element_type {
    uint8_t code, size, list_field;
    enum encoding encoding;
} element_types[] = {
    {1, 4, 5, SINGLE},       {2, 8, 6, DOUBLE},    {3, 4, 7, SIGNED},  {4, 1, 7, UNSIGNED},
    {5, 2, 7, SIGNED},       {6, 1, 7, SIGNED},    {9, 8, 10, SIGNED}, {10, 1, 11, UNSIGNED},
    {14, 2, 13, BRAIN_HALF}, {17, 2, 7, UNSIGNED}, {19, 2, 13, HALF},  {22, 4, 16, UNSIGNED},
    {23, 8, 17, UNSIGNED},
};

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    double fraction = (double)(bits & 0x3ff);
    double size;
    if (exponent == 0x1f)
        size = fraction > 0 ? NAN : INFINITY;
    else if (exponent == 0)
        size = ldexp(fraction, -24);
    else
        size = ldexp(fraction + 0x400, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

static double decode(const struct element_type *type, uint64_t bits)
{
    unsigned unused = 64 - 8U * type->size;
    switch (type->encoding) {
    case SINGLE:
    case BRAIN_HALF:
        return field_real(&(struct field){.type = WIRE_32_BITS, .bits = bits << (unused - 32)});
    case DOUBLE:
        return field_real(&(struct field){.type = WIRE_64_BITS, .bits = bits});
    case HALF:
        return from_half(bits);
    case SIGNED:
        return (double)((int64_t)(bits << unused) >> unused);
    default:
        return (double)bits;
    }
}

/* A tensor with no value at all is zero. */
static bool read_tensor(struct message tensor, double *value)
{
    uint64_t code = find_field(tensor, TENSOR_TYPE).bits;
    const struct element_type *type = element_types;
    while (type->code != code)
        if (++type == element_types + COUNT_OF(element_types))
            return false;
    struct field content = find_field(tensor, TENSOR_CONTENT),
                 list = find_field(tensor, type->list_field);
    uint64_t bits = list.type == WIRE_BYTES ? 0 : list.bits;
    if (message_length(content.bytes) == type->size)
        memcpy(&bits, content.bytes.at, type->size);
    else if (message_length(content.bytes) ||
             (list.type == WIRE_BYTES &&
              !(type->encoding <= DOUBLE ? take_fixed(&list.bytes, type->size, &bits)
                                         : take_varint(&list.bytes, &bits))))
        return false;
    *value = decode(type, bits);
    return !message_length(list.bytes);
}

static bool declares_scalar(struct message metadata)
{
    struct field plugin = find_field(find_field(metadata, METADATA_PLUGIN).bytes, PLUGIN_NAME);
    return field_is(&plugin, "scalars") ||
           find_field(metadata, METADATA_DATA_CLASS).bits == SCALAR_CLASS;
}

static void add_point(struct event_file_reader *self, struct tag_notes *notes,
                      struct scalar_point point)
{
    struct draft *draft = &self->reader.draft;
    if (notes->log == NO_INDEX) {
        notes->log = (uint32_t)draft->scalars.count;
        vector_push(&draft->scalars, (struct scalar_log){.tag = notes->tag});
        note_system_scalar(&self->reader, notes);
    }
    if (notes->counter != NO_INDEX)
        draft_add_reading(draft, notes->counter,
                          (struct reading){point.time, point.value * notes->counter_scale});
    vector_push(&draft->scalars.items[notes->log].points, point);
}

static void add_value(struct event_file_reader *self, struct message value,
                      struct scalar_point point)
{
    struct field field, data = {0}, metadata = {0};
    atom tag = NO_ATOM;
    while (next_field(&value, &field)) {
        if (field.number == VALUE_TAG)
            tag = field_atom(&field);
        else if (field.number == VALUE_METADATA)
            metadata = field;
        else if (field.number == VALUE_SIMPLE || field.number == VALUE_TENSOR)
            data = field;
    }
    struct tag_notes *notes = keyed_item(&self->tags, &self->tag_index, (struct map_key){.a = tag},
                                         (struct tag_notes){tag, false, NO_INDEX, NO_INDEX, 1});
    if (metadata.number)
        notes->is_scalar = declares_scalar(metadata.bytes);
    point.value = field_real(&data);
    if (data.number == VALUE_SIMPLE ||
        (data.number && notes->is_scalar && read_tensor(data.bytes, &point.value)))
        add_point(self, notes, point);
    else
        self->reader.facts.skipped_events++;
}

void add_summary(struct event_file_reader *self, struct message summary, struct scalar_point point)
{
    for (struct field field; next_field(&summary, &field);)
        if (field.number == SUMMARY_VALUE)
            add_value(self, field.bytes, point);
}
