#include "commands.h"

#include <proftop/session/export.h>

#include <signal.h>

static int write_export(const struct question *question, FILE *errors)
{
    const struct options *options = question->options;
    struct export_request request = {question->scope, options->output, options->may_overwrite};
    struct error error;
    uint64_t slice_count;
    if (export_window(question->loader, question->run, &request, &slice_count, &error))
        return EXIT_DONE;
    fprintf(errors, "proftop: %s\n", error.message);
    return EXIT_FAILED;
}

static int run(const struct options *options, FILE *out, FILE *errors)
{
    (void)out;
    signal(SIGXFSZ, SIG_IGN);
    struct session *session = session_create(options->loading.max_memory, 1);
    struct question question;
    int status = open_question(session, &export_command, options, &question, errors);
    if (status == EXIT_DONE)
        status = write_export(&question, errors);
    session_destroy(session);
    return status;
}

const struct command export_command = {
    .name = "export",
    .operands = "PATH... -o FILE",
    .summary = "the window as a Chrome trace",
    .examples = "  proftop export runs/resnet50 --window step:8 -o step8.json.gz\n",
    .basis = FROM_ALL_SLICES,
    .run = run,
};
