/* The path from a command line to its output. */
#include "commands.h"

#include "../tui/ascii.h"

#include <proftop/analysis/ranks.h>
#include <proftop/analysis/window.h>
#include <proftop/base/text.h>
#include <proftop/loader/progress.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL_MS = 200, MOST_WARNINGS_PRINTED = 20, WIDTH_OFF_TERMINAL = 160 };

static struct run *load(struct loader *loader, FILE *errors)
{
    bool shown = false;
    while (!loader_wait(loader, PROGRESS_INTERVAL_MS)) {
        struct load_progress progress = loader_progress(loader);
        shown = isatty(fileno(errors));
        if (shown)
            fprintf(errors, "\r%s\033[K", describe_progress(&progress).text);
    }
    fputs(shown ? "\r\033[K" : "", errors);
    return loader_snapshot(loader);
}

static void print_warnings(const struct run *run, size_t most, FILE *errors)
{
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(run->warnings.count, most); i++) {
        const struct warning *warning = &run->warnings.items[i];
        buffer_add(&text, "proftop: warning: ");
        warning_describe(warning, &text);
        buffer_add(&text, "\n");
    }
    if (run->warnings.count > most)
        buffer_printf(&text, "proftop: and %zu more warnings; proftop info prints all\n",
                      run->warnings.count - most);
    fputs(buffer_text(&text), errors);
    buffer_free(&text);
}

static enum exit_status write_out(const struct document *document, enum output_format format,
                                  FILE *out, FILE *errors)
{
    struct buffer text = {0};
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    if (format == AS_JSON)
        write_json(document, &text);
    else if (format == AS_CSV)
        write_csv(document, &text);
    else if (format == AS_MARKDOWN)
        write_markdown(document, &text);
    else
        write_text(document, size.ws_col ? size.ws_col : WIDTH_OFF_TERMINAL, &text);
    if (document->is_ascii)
        ascii_convert(&text);
    bool written =
        fwrite(buffer_text(&text), 1, text.length, out) == text.length && fflush(out) == 0;
    if (!written && errno != EPIPE)
        fprintf(errors, "proftop: writing the output failed: %s\n", strerror(errno));
    buffer_free(&text);
    return written ? EXIT_DONE : EXIT_FAILED;
}

static bool choose_scope(const struct run *run, const struct options *options, bool *workers,
                         struct span *window, FILE *errors)
{
    struct error error;
    *window = run->extent;
    if (workers_of_ranks(run, options->ranks.items, options->ranks.count, workers, &error) &&
        (!options->window || window_parse(run, workers, options->window, window, &error)))
        return true;
    fprintf(errors, "proftop: %s\n", error.message);
    return false;
}

static bool lacks_slices(const struct run *run, struct scope scope)
{
    vector_each (part, &run->parts)
        if (!part->detail && scope_cuts_part(scope, part))
            return true;
    return false;
}

static enum exit_status answer(const struct command *command, const struct question *question,
                               FILE *out, FILE *errors)
{
    print_warnings(question->run, command == &info_command ? SIZE_MAX : MOST_WARNINGS_PRINTED,
                   errors);
    if (command->counts_slices && lacks_slices(question->run, question->scope)) {
        fputs("proftop: a file changed while it was being read; try again\n", errors);
        return EXIT_FAILED;
    }
    struct document document = {.window = question->scope.window,
                                .warnings = &question->run->warnings};
    document.is_ascii = question->options->look.ascii && is_for_people(question->options);
    command->answer(question, &document);
    enum exit_status status = write_out(&document, question->options->format, out, errors);
    document_free(&document);
    return status;
}

int run_command(const struct command *command, const struct options *options, FILE *out,
                FILE *errors)
{
    /* A file's summary answers for any window that covers it, so its slices need not be kept. */
    struct loader_options loading = options->loading;
    if (!command->counts_slices || !options->window)
        loading.max_memory = 1;
    struct loader *loader = loader_start(&loading);
    struct run *run = load(loader, errors);
    bool *workers = allocate(run->workers.count, sizeof *workers);
    struct scope scope = {.workers = workers};
    enum exit_status status = EXIT_USAGE;
    if (run_is_empty(run)) {
        struct buffer text = {0};
        explain_empty_run(run, &loading, &text);
        fprintf(errors, "proftop: %s", text.data);
        buffer_free(&text);
        status = EXIT_FAILED;
    } else if (choose_scope(run, options, workers, &scope.window, errors)) {
        if (command->counts_slices && lacks_slices(run, scope)) {
            loader_focus(loader, run, scope, NO_SPAN);
            run_destroy(run);
            run = load(loader, errors);
        }
        status = answer(command, &(struct question){options, run, scope}, out, errors);
    }
    free(workers);
    run_destroy(run);
    loader_stop(loader);
    return (int)status;
}
