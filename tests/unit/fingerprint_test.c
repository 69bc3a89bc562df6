/* A file that is rewritten in place keeps its inode, so only its bytes can give it away. */
#include "../support/stepped_loader.h"

enum { SIZE = 4000 };

static void release_source(void *source)
{
    source_release(source);
}

static struct source *source_changed_at(size_t offset, size_t new_size)
{
    static const atomic_bool cancel;
    char bytes[SIZE + 1];
    struct error error;
    memset(bytes, 'a', sizeof bytes);
    write_bytes("file", bytes, SIZE);
    set_file_time("file", MINUTE);
    struct source *source = source_create("file", &(struct source_options){0});
    stream_close(source_open(source, &cancel, &error));
    bytes[offset] = 'b';
    write_bytes("file", bytes, new_size);
    set_file_time("file", 2 * MINUTE);
    return until_test_ends(source, release_source);
}

TEST(a_rewritten_file_is_told_by_a_kibibyte_at_each_end_without_the_last_byte)
{
    static const struct {
        size_t offset;
        bool is_noticed;
    } changes[] = {{0, true},           {1023, true},     {1024, false},    {SIZE - 1026, false},
                   {SIZE - 1025, true}, {SIZE - 2, true}, {SIZE - 1, false}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        size_t offset = changes[i].offset;
        bool is_noticed = changes[i].is_noticed;
        struct error error;
        assert_int_equal(source_check(source_changed_at(offset, SIZE)),
                         is_noticed ? SOURCE_REPLACED : SOURCE_TOUCHED);
        assert_int_equal(source_check(source_changed_at(offset, SIZE + 1)),
                         is_noticed ? SOURCE_REPLACED : SOURCE_GREW);
        assert_int_equal(source_is_intact(source_changed_at(offset, SIZE + 1), &error),
                         !is_noticed);
    }
}

TEST(a_followed_file_that_is_rewritten_longer_is_not_taken_to_have_grown)
{
    write_open_trace("t.json", 2);
    struct loader *loader = stepped_load("t.json", (struct loader_options){.follows = true});
    write_json_file("t.json", text_printf("[%s", numbered_events(5, 3)));
    catch_up(loader);
    assert_int_equal(loader->entries.count, 2);
    assert_true(is_gone(loader->entries.items[0]));
    const struct entry *entry = entry_of(loader, "t.json");
    assert_int_equal(slices_in(entry), 3);
    assert_span_is(entry->file.segments.items[0].segment->extent, 1050 * US, 1075 * US);
}
