#include <proftop/io/output.h>

#include "leftovers.h"

#include <proftop/base/text.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct output {
    const char *path;
    atom temporary; /* NO_ATOM for standard output */
    gzFile file;
    bool may_overwrite;
    int cause;
};

/* Named as rsync names its own, which a viewer of the folder passes over. Returns -1 on failure. */
static int create_temporary(struct output *output)
{
    const char *path = output->path;
    atom name = atom_printf("%.*s.%s.%06d", (int)folder_length(path), path, base_name(path),
                            getpid() % 1000000);
    remove_if_interrupted(name);
    int file = open(atom_text(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0)
        output->temporary = name;
    else
        remove_if_interrupted(NO_ATOM);
    return file;
}

struct output *output_open(const char *path, bool may_overwrite, struct error *error)
{
    struct output output = {path, .may_overwrite = may_overwrite};
    bool is_stdout = strcmp(path, "-") == 0;
    if (!is_stdout && !may_overwrite && access(path, F_OK) == 0) {
        fail(error, "%s exists, and is left as it is", path);
        return NULL;
    }
    int file = is_stdout ? dup(STDOUT_FILENO) : create_temporary(&output);
    if (file < 0) {
        fail(error, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    output.file = gzdopen(file, ends_with(path, ".gz") ? "w" : "wT");
    if (!output.file)
        out_of_memory();
    return duplicate(&output, 1, sizeof output);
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
    if (!output->may_overwrite && link(atom_text(output->temporary), output->path) == 0)
        return true;
    return (output->may_overwrite || errno != EEXIST) &&
           rename(atom_text(output->temporary), output->path) == 0;
}

bool output_close(struct output *output, bool keeps, struct error *error)
{
    if (gzclose(output->file) != Z_OK && !output->cause)
        output->cause = errno ? errno : EIO;
    if (output->temporary && keeps && !output->cause && !put_in_place(output))
        output->cause = errno;
    if (output->temporary) {
        unlink(atom_text(output->temporary));
        remove_if_interrupted(NO_ATOM);
    }
    bool done = !keeps || !output->cause ||
                fail(error, "cannot write %s: %s", output->path, strerror(output->cause));
    free(output);
    return done;
}
