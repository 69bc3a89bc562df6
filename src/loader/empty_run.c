#include <proftop/loader/loader.h>

#include <proftop/base/text.h>

enum { MOST_FILES_NAMED = 8 };

void explain_empty_run(const struct run *run, const struct loader_options *options,
                       struct buffer *out)
{
    buffer_add(out, "no profile was found in ");
    for (size_t i = 0; i < options->path_count; i++) {
        buffer_add(out, i ? ", " : "");
        text_append_visible(out, options->paths[i]);
    }
    buffer_add(out, run->files.count ? "\n" : ": there are no files\n");
    for (size_t i = 0; i < MIN(run->files.count, (size_t)MOST_FILES_NAMED); i++) {
        buffer_add(out, "  ");
        text_append_visible(out, atom_text(run->files.items[i].path));
        buffer_add(out, ": ");
        text_append_visible(out, atom_text(run->files.items[i].reason));
        buffer_add(out, "\n");
    }
    if (run->files.count > MOST_FILES_NAMED)
        buffer_printf(out, "  and %zu more\n", run->files.count - MOST_FILES_NAMED);
    buffer_printf(out,
                  "Looked for: %s.\n"
                  "To record one in PyTorch:\n"
                  "  with torch.profiler.profile() as profiler: train()\n"
                  "  profiler.export_chrome_trace(\"trace.json\")\n",
                  formats_in_words());
}
