#include "testing.h"

#include <glob.h>
#include <sys/stat.h>
#include <zlib.h>

static void make_folders_for(const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(text_printf("%.*s", (int)(slash - path), path), 0777);
}

static void put_bytes(const char *path, const char *mode, const char *bytes, size_t length)
{
    make_folders_for(path);
    FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_int_equal(fwrite(length ? bytes : "", 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void write_bytes(const char *path, const char *bytes, size_t length)
{
    put_bytes(path, "w", bytes, length);
}

void append_bytes(const char *path, const char *bytes, size_t length)
{
    put_bytes(path, "a", bytes, length);
}

void write_json_file(const char *path, const char *text)
{
    char *json = until_test_ends(duplicate_string(text), free);
    for (char *quote = strchr(json, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    write_bytes(path, json, strlen(json));
}

void write_gzip(const char *path, const char *bytes, size_t length)
{
    make_folders_for(path);
    gzFile file = gzopen(path, "w1");
    assert_int_equal(gzwrite(file, bytes, (unsigned)length), length);
    assert_int_equal(gzclose(file), Z_OK);
}

static void destroy_buffer(void *buffer)
{
    buffer_free(buffer);
    free(buffer);
}

const struct buffer *read_file(const char *path)
{
    enum { STRIDE = 1 << 16 };
    struct buffer *text = until_test_ends(allocate_zeroed(1, sizeof *text), destroy_buffer);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    while (!feof(file) && !ferror(file))
        buffer_resize(text, text->length + fread(buffer_room(text, STRIDE), 1, STRIDE, file));
    fclose(file);
    return text;
}

const char *only_match(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    const char *path = text_printf("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}
