#include <proftop/io/embedded.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct {
    const char *path;
    FILE *file;
} mounted;

bool path_is_embedded(const char *path)
{
    return mounted.path && strcmp(path, mounted.path) == 0;
}

/* In memory where the kernel can, since a container may have nowhere to write. */
static FILE *nameless_file(void)
{
#ifdef __NR_memfd_create
    int descriptor = (int)syscall(__NR_memfd_create, "proftop", 0);
    if (descriptor >= 0)
        return fdopen(descriptor, "w+");
#endif
    return tmpfile();
}

bool embedded_mount(const struct embedded_file *file, const char *path, struct error *error)
{
    if (path_is_embedded(path))
        return true;
    FILE *copy = nameless_file();
    if (!copy || fwrite(file->bytes, 1, file->size, copy) != file->size || fflush(copy) != 0) {
        fail(error, "cannot make room for %s: %s", path, strerror(errno));
        if (copy)
            fclose(copy);
        return false;
    }
    mounted.path = path;
    mounted.file = copy;
    return true;
}

int path_status(const char *path, struct stat *status)
{
    return path_is_embedded(path) ? fstat(fileno(mounted.file), status) : stat(path, status);
}

int path_open(const char *path, int flags)
{
    return path_is_embedded(path) ? fcntl(fileno(mounted.file), F_DUPFD_CLOEXEC, 0)
                                  : open(path, flags);
}
