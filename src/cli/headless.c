/* The path from a command line to its output. */
#include "commands.h"

#include "../tui/look/ascii.h"

#include <proftop/analysis/ranks.h>
#include <proftop/analysis/stragglers.h>
#include <proftop/analysis/window.h>
#include <proftop/base/text.h>
#include <proftop/base/units.h>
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

void print_warnings(const warning_list *warnings, size_t most, FILE *errors)
{
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(warnings->count, most); i++) {
        const struct warning *warning = &warnings->items[i];
        buffer_add(&text, "proftop: warning: ");
        warning_describe(warning, &text);
        buffer_add(&text, "\n");
    }
    if (warnings->count > most)
        buffer_printf(&text, "proftop: and %zu more warnings; proftop info prints all\n",
                      warnings->count - most);
    fputs(buffer_text(&text), errors);
    buffer_free(&text);
}

int write_document(const struct document *document, const struct options *options, FILE *out,
                   FILE *errors)
{
    struct buffer text = {0};
    enum output_format format = options->format;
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
    if (options->look.ascii && is_for_people(options))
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

static struct run *load_aligned(struct loader *loader, const struct options *options, FILE *errors)
{
    struct run *run = load(loader, errors);
    if (options->aligns_clocks)
        align_clocks(run);
    return run;
}

/* False, with a message, if the scope needs a file that does not fit. */
static bool fit_in_memory(struct session *session, const struct options *options, FILE *errors)
{
    if (options->window && loader_clip(session->loader, session->run, session->scope.window)) {
        run_destroy(session->run);
        session->run = load_aligned(session->loader, options, errors);
    }
    const struct run *run = session->run;
    vector_each (part, &run->parts) {
        const struct run_file *file = &run->files.items[part->file];
        if (!file->is_oversize || !scope_has_part(session->scope, part))
            continue;
        struct buffer path = {0};
        text_append_visible(&path, atom_text(file->path));
        fprintf(
            errors,
            "proftop: %s: %s.\nThe run lasts %s. Load a part with --window, as in --window %s\n",
            buffer_text(&path), atom_text(file->reason),
            format_duration(span_length(run->extent)).text,
            part->segment->steps.count
                ? phrase_printf("step:%" PRId64, part->segment->steps.items[0].number).text
                : "0s..100ms");
        buffer_free(&path);
        return false;
    }
    return true;
}

static void bring_back_slices(struct session *session, const struct command *command,
                              const struct options *options, FILE *errors)
{
    if (command->copies_slices) {
        run_destroy(session->run);
        session->run = loader_snapshot_whole(session->loader, session->scope.window);
        if (options->aligns_clocks)
            align_clocks(session->run);
    } else if (command->counts_slices && lacks_slices(session->run, session->scope)) {
        loader_focus(session->loader, session->run, session->scope, NO_SPAN);
        run_destroy(session->run);
        session->run = load_aligned(session->loader, options, errors);
    }
}

int session_open(struct session *session, const struct command *command,
                 const struct options *options, FILE *errors)
{
    struct loader_options loading = options->loading;
    loading.rereads_pipes = command->copies_slices;
    /* A file's summary answers for any window that covers it, so its slices need not be kept. */
    loading.keeps_only_summaries =
        !command->copies_slices && (!command->counts_slices || !options->window);
    *session = (struct session){loader_start(&loading)};
    session->run = load_aligned(session->loader, options, errors);
    session->scope.workers = session->workers =
        allocate(session->run->workers.count, sizeof *session->workers);
    if (run_is_empty(session->run)) {
        struct buffer text = {0};
        explain_empty_run(session->run, &loading, &text);
        fprintf(errors, "proftop: %s", text.data);
        buffer_free(&text);
        return EXIT_FAILED;
    }
    if (!choose_scope(session->run, options, session->workers, &session->scope.window, errors))
        return EXIT_USAGE;
    if (!fit_in_memory(session, options, errors))
        return EXIT_FAILED;
    bring_back_slices(session, command, options, errors);
    warn_of_flags_that_cannot_apply(session->run, options);
    print_warnings(&session->run->warnings,
                   command == &info_command ? SIZE_MAX : MOST_WARNINGS_PRINTED, errors);
    if (!command->counts_slices || !lacks_slices(session->run, session->scope))
        return EXIT_DONE;
    fputs("proftop: a file changed while it was being read; try again\n", errors);
    return EXIT_FAILED;
}

void session_close(struct session *session)
{
    free(session->workers);
    run_destroy(session->run);
    if (session->loader)
        loader_stop(session->loader);
}

int run_command(const struct command *command, const struct options *options, FILE *out,
                FILE *errors)
{
    if (command->run)
        return command->run(options, out, errors);
    struct session session;
    int status = session_open(&session, command, options, errors);
    if (!status) {
        struct document document = {session.scope.window, &session.run->warnings};
        command->answer(&(struct question){options, session.run, session.scope}, &document);
        status = write_document(&document, options, out, errors);
        document_free(&document);
    }
    session_close(&session);
    return status;
}
