#include "xprof.h"

#include <proftop/base/text.h>

#include <string.h>
#include <time.h>

atom xprof_device(const char *plane)
{
    const char *family = strstr(plane, "/device:");
    family = family ? family + strlen("/device:") : "";
    if (!starts_with(family, "GPU:") && !starts_with(family, "TPU:"))
        return NO_ATOM;
    const char *sparse = strstr(family, " SparseCore ");
    long number = strtol(family + strlen("GPU:"), NULL, 10);
    if (sparse)
        return atom_printf("TPU %ld SC %ld", number,
                           strtol(sparse + strlen(" SparseCore "), NULL, 10));
    return atom_printf("%.3s %ld", family, number);
}

enum line_meaning xprof_line_meaning(atom device, const char *line)
{
    if (!device)
        return HOST_THREAD;
    if (strcmp(line, "Steps") == 0)
        return DEVICE_STEPS;
    if (starts_with(atom_text(device), "GPU"))
        return starts_with(line, "Stream #") ? GPU_STREAM : DERIVED_LINE;
    return strcmp(line, "XLA Ops") == 0 || strcmp(line, "Sparse Core Ops") == 0 ? XLA_OPS
                                                                                : DERIVED_LINE;
}

/* "14(Compute)" */
static atom stream_name(const char *text)
{
    int digits = (int)strcspn(text, "(");
    const char *use = text + digits + (text[digits] == '(');
    return *use ? atom_printf("%.*s %.*s", (int)strcspn(use, ")"), use, digits, text)
                : atom_printf("stream %s", text);
}

struct track xprof_track(const char *plane, const char *line)
{
    struct track track = {
        .process_name = atom_from(plane), .device = xprof_device(plane), .overlaps_freely = true};
    enum line_meaning meaning = xprof_line_meaning(track.device, line);
    const char *id = strrchr(line, '/');
    bool has_long_id = id && strlen(id) > 9 && strspn(id + 1, "-0123456789") == strlen(id + 1);
    track.kind = meaning == HOST_THREAD ? TRACK_THREAD
                 : meaning <= XLA_OPS   ? TRACK_STREAM
                                        : TRACK_NOTES;
    track.name = meaning == GPU_STREAM
                     ? stream_name(line + strlen("Stream #"))
                     : atom_from_bytes(line, has_long_id ? (size_t)(id - line) : strlen(line));
    /* The thread that runs the program goes first, and real work before what is derived from it. */
    track.thread_order =
        starts_with(line, "python") || starts_with(line, "main") ? -1 : track.kind == TRACK_NOTES;
    return track;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static enum role role_of_hlo(const char *kind)
{
    static const char *const collectives[] = {"all-reduce",     "all-gather",  "all-to-all",
                                              "reduce-scatter", "collective-", "ragged-all-to-all",
                                              "send",           "recv",        "psum",
                                              "ppermute",       NULL};
    static const char *const copies[] = {"copy-start", "copy-done", "infeed", "outfeed",
                                         "host send",  "host recv", NULL};
    static const char *const control[] = {"while", "conditional", "call", NULL};
    return starts_with_any(kind, collectives) ? ROLE_COMMUNICATION
           : starts_with_any(kind, copies)    ? ROLE_COPY
           : starts_with_any(kind, control)   ? ROLE_CONTROL
                                              : ROLE_COMPUTE;
}

static void interpret_host_op(struct op *op, const char *name)
{
    static const char *const compiling[] = {
        "backend_compile",     "xla_compile",    "XlaCompile", "XLA::TPU run",
        "PJRT_Client_Compile", "HLO Transforms", "Autotun",    NULL};
    static const char *const waits[] = {"BlockHostUntil", "cuStreamSynchronize", "cuCtxSynchronize",
                                        "hipStreamSynchronize", NULL};
    op->is_warm_up = starts_with_any(name, compiling) || ends_with(name, "::Compile");
    if (starts_with(name, "IteratorGetNext") && ends_with(name, "::DoCompute")) {
        op->role = ROLE_INPUT;
        op->stalls_every_thread = true;
    } else if (starts_with(name, "end: ")) {
        op->side = SIDE_NONE;
    } else if (starts_with_any(name, waits)) {
        op->role = ROLE_SYNC;
    }
}

enum track_kind xprof_interpret(struct op *op, enum line_meaning line)
{
    const char *name = atom_text(op->name);
    if (line == HOST_THREAD && *name == '$') {
        op->side = SIDE_PYTHON;
        op->role = ROLE_PYTHON;
        op->label = op->row_label = atom_from(name + 1);
        return TRACK_PYTHON;
    }
    if (line == HOST_THREAD) {
        interpret_host_op(op, name);
        return TRACK_THREAD;
    }
    if (line == GPU_STREAM) {
        op_make_kernel(op);
        if (starts_with(name, "Memcpy") || starts_with(name, "Memset") ||
            starts_with(name, "__amd_rocclr_"))
            op->role = ROLE_COPY;
        op->category = atom_from(op->role == ROLE_COPY ? "copy" : "kernel");
        return TRACK_STREAM;
    }
    op->side = line == XLA_OPS ? SIDE_DEVICE : SIDE_NONE;
    op->role = role_of_hlo(op->category ? atom_text(op->category) : name);
    if (line != XLA_OPS && op->role != ROLE_COPY)
        op->role = ROLE_ANNOTATION;
    return line == XLA_OPS ? TRACK_STREAM : TRACK_NOTES;
}

bool xprof_is_plumbing(const char *name)
{
    return starts_with(name, "ThreadpoolListener::");
}

void xprof_read_path(struct file_facts *facts, const char *path)
{
    static const char DATE[] = "2020_08_05_13_37_44/";
    const char *name = base_name(path), *suffix = strstr(name, ".xplane.");
    struct tm saved = {.tm_isdst = -1};
    suffix = suffix ? suffix : strstr(name, ".trace.json");
    if (suffix)
        facts->worker = atom_from_bytes(name, (size_t)(suffix - name));
    if (folder_length(path) >= strlen(DATE) &&
        strptime(name - strlen(DATE), "%Y_%m_%d_%H_%M_%S/", &saved) == name &&
        saved.tm_year > 100 && saved.tm_year < 200)
        facts->written_ns = mktime(&saved) * NS_PER_SECOND;
}
