#include "../../src/formats/protobuf.h"

#include "../support/fed.h"
#include "../support/wire.h"

static struct message message_of(const char *text)
{
    const struct buffer *bytes = &wire_of("%s", text)->bytes;
    return (struct message){bytes->data, bytes->data + bytes->length};
}

TEST(a_protobuf_field_is_the_first_with_its_number_or_else_empty)
{
    struct message message = message_of("1:150 2:'a' 2:'b'");
    assert_memory_equal(message.at, "\x08\x96\x01\x12\x01", 5);
    struct field text = find_field(message, 2), absent = find_field(message, 3);
    assert_int_equal(find_field(message, 1).bits, 150);
    assert_true(field_is(&text, "a"));
    assert_false(field_is(&text, "b"));
    assert_false(field_is(&text, ""));
    assert_false(field_is(&text, "a\x12"));
    assert_int_equal(absent.number, 0);
    assert_true(field_is(&absent, ""));
}

TEST(a_protobuf_number_is_read_by_its_wire_type)
{
    struct message message = message_of("1:d-0.1 2:f2.5 3:-7");
    static const double wanted[] = {-0.1, 2.5, -7};
    for (uint32_t i = 0; i < COUNT_OF(wanted); i++) {
        struct field field = find_field(message, i + 1);
        assert_near(field_real(&field), wanted[i], 0);
    }
}

TEST(protobuf_text_is_repaired_and_ends_at_a_nul)
{
    static const char *const cases[][2] = {
        {"1:'abc' 2:5", "abc"},  {"1:''", ""},          {"1:'é€'", "é€"},
        {"1:{<61ff62>}", "a�b"}, {"1:{<ff>} 2:5", "�"}, {"1:{<610062>}", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct field field = find_field(message_of(cases[i][0]), 1);
        assert_int_equal(field_atom(&field), atom_from(cases[i][1]));
    }
}

TEST(a_field_is_taken_from_a_stream_with_little_beyond_it)
{
    static const struct {
        const char *text;
        bool is_found;
        size_t taken, most_wanted;
    } cases[] = {
        {"1:'ab' 2:'0123456789012345678901234567890123456789'", true, 16, 16},
        {"1:'0123456789012345678901234567890123456789' 2:'0123456789'", true, 42, 26},
        {"1:5", true, 2, 16},
        {"", false, 0, 16},
        {"<0a056162>", false, 4, 16},
        {"<0000>", false, 2, 16},
        /* 64 MiB is tried, and a byte more is not. */
        {"<0a80808020>", false, 5, 64 << 20},
        {"<0a81808020>", false, 5, 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct buffer *bytes = &wire_of("%s", cases[i].text)->bytes;
        struct fed_stream stream = fed_stream_at(bytes, 0);
        struct buffer storage = {0};
        struct field field;
        assert_int_equal(read_field(&stream.stream, &storage, &field), cases[i].is_found);
        assert_int_equal(storage.length, cases[i].taken);
        assert_memory_equal(storage.data, bytes->data, storage.length);
        assert_int_equal(stream.most_wanted, cases[i].most_wanted);
        buffer_free(&storage);
    }
}
