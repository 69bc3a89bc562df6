#include <proftop/io/output.h>

#include <proftop/base/text.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct output {
    const char *path;
    struct buffer temporary; /* empty for standard output */
    gzFile file;
    bool may_overwrite;
    int cause;
};

struct output *output_open(const char *path, bool may_overwrite, struct error *error)
{
    struct output output = {path, .may_overwrite = may_overwrite};
    bool is_stdout = strcmp(path, "-") == 0;
    if (!is_stdout && !may_overwrite && access(path, F_OK) == 0) {
        fail(error, "%s exists, and is left as it is", path);
        return NULL;
    }
    /* Named as rsync names its own, which a viewer of the folder passes over. */
    if (!is_stdout)
        buffer_printf(&output.temporary, "%.*s.%s.%06d", (int)folder_length(path), path,
                      base_name(path), getpid() % 1000000);
    int file = is_stdout
                   ? dup(STDOUT_FILENO)
                   : open(output.temporary.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    output.file = file < 0 ? NULL : gzdopen(file, ends_with(path, ".gz") ? "w" : "wT");
    if (output.file)
        return duplicate(&output, 1, sizeof output);
    fail(error, "cannot write %s: %s", path, strerror(errno));
    buffer_free(&output.temporary);
    return NULL;
}

void output_write(struct output *output, struct buffer *text)
{
    if (!output->cause && text->length && !gzfwrite(text->data, text->length, 1, output->file))
        output->cause = errno ? errno : EIO;
    buffer_resize(text, 0);
}

/* A link fails if the name has been taken meanwhile. Some file systems have none. */
static bool put_in_place(const struct output *output)
{
    if (!output->may_overwrite && link(output->temporary.data, output->path) == 0)
        return true;
    return (output->may_overwrite || errno != EEXIST) &&
           rename(output->temporary.data, output->path) == 0;
}

bool output_close(struct output *output, bool keeps, struct error *error)
{
    if (gzclose(output->file) != Z_OK && !output->cause)
        output->cause = errno ? errno : EIO;
    if (output->temporary.length && keeps && !output->cause && !put_in_place(output))
        output->cause = errno;
    if (output->temporary.length)
        unlink(output->temporary.data);
    bool done = !keeps || !output->cause ||
                fail(error, "cannot write %s: %s", output->path, strerror(output->cause));
    buffer_free(&output->temporary);
    free(output);
    return done;
}
