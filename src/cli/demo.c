#include "demo.h"

#include <proftop/io/embedded.h>

extern const struct embedded_file embedded_demo[];

bool use_demo(struct options *options, struct error *error)
{
    static const char path[] = "(demo)";
    if (options->paths.count)
        return fail(error, "--demo takes the place of a path; give one or the other");
    vector_push(&options->paths, path);
    options->stays_put = true;
    options->loading.sampling = SAMPLE_NEVER;
    return embedded_mount(embedded_demo, path, error);
}
