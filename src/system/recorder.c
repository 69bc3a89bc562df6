#include <proftop/system/recorder.h>

#include <proftop/base/buffer.h>
#include <proftop/base/units.h>
#include <proftop/model/counter.h>

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* One write each, so that a killed recorder leaves whole samples. */
static bool append(struct recorder *recorder, struct buffer *text, struct error *error)
{
    ssize_t written = pwrite(recorder->file, buffer_text(text), text->length, recorder->size);
    int cause = written < 0 ? errno : ENOSPC;
    bool is_whole = written == (ssize_t)text->length;
    buffer_free(text);
    if (is_whole)
        recorder->size += written;
    else if (ftruncate(recorder->file, recorder->size) != 0)
        cause = errno;
    return is_whole ||
           fail(error, "cannot write %s: %s", atom_text(recorder->path), strerror(cause));
}

static void make_folders(const char *folder)
{
    char *path = duplicate_string(folder);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0777);
    free(path);
}

static void create_file(struct recorder *recorder, const char *folder,
                        const struct recording_header *header)
{
    char date[32];
    struct tm fields;
    strftime(date, sizeof date, "%Y%m%dT%H%M%SZ",
             gmtime_r(&(time_t){header->start_ns / NS_PER_SECOND}, &fields));
    struct phrase rank =
        header->rank < 0 ? (struct phrase){""} : phrase_printf(".rank%" PRId64, header->rank);
    for (int attempt = 1; attempt == 1 || (recorder->file < 0 && errno == EEXIST); attempt++) {
        recorder->path =
            atom_printf("%s/proftop.%s.%s%s%s.json", folder, atom_text(header->host), date,
                        rank.text, attempt == 1 ? "" : phrase_printf("-%d", attempt).text);
        recorder->file =
            open(atom_text(recorder->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
}

bool recorder_open(struct recorder *recorder, const char *folder,
                   const struct recording_header *header, struct error *error)
{
    *recorder = (struct recorder){.job = header->job};
    make_folders(folder);
    create_file(recorder, folder, header);
    if (recorder->file < 0)
        return fail(error, "cannot create %s: %s", atom_text(recorder->path), strerror(errno));
    cJSON *host = cJSON_CreateString(atom_text(header->host));
    char *quoted = cJSON_PrintUnformatted(host);
    if (!quoted)
        out_of_memory();
    struct buffer text = {0};
    buffer_printf(&text,
                  "[\n{\"ph\":\"M\",\"name\":\"proftop_recording\",\"pid\":%d,\"args\":{"
                  "\"version\":%d,\"host\":%s,"
                  "\"rank\":%" PRId64 ",\"interval_ns\":%" PRId64 ",\"core_interval_ns\":%" PRId64
                  "}},\n"
                  "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":%s}},\n",
                  header->job, RECORDING_VERSION, quoted, header->rank, header->interval_ns,
                  (CORE_INTERVAL_NS * 9 / 10 / header->interval_ns + 1) * header->interval_ns,
                  header->job, quoted);
    cJSON_free(quoted);
    cJSON_Delete(host);
    if (append(recorder, &text, error))
        return true;
    close(recorder->file);
    unlink(atom_text(recorder->path));
    return false;
}

static size_t group_length(const struct sample *sample)
{
    return strcspn(atom_text(sample->name), ".");
}

static bool share_an_event(const struct sample *a, const struct sample *b)
{
    return a->time == b->time &&
           strncmp(atom_text(a->name), atom_text(b->name), group_length(a) + 1) == 0;
}

/* "cpu.3.util" is the arg "3.util" of the counter "cpu". */
bool recorder_append(struct recorder *recorder, const sample_list *samples, struct error *error)
{
    struct buffer text = {0};
    vector_each (sample, samples) {
        const char *name = atom_text(sample->name);
        bool continues = sample > samples->items && share_an_event(sample - 1, sample);
        if (!continues)
            buffer_printf(
                &text, "{\"ph\":\"C\",\"name\":\"%.*s\",\"pid\":%d,\"ts\":%" PRId64 ",\"args\":{",
                (int)group_length(sample), name, recorder->job, sample->time / 1000);
        buffer_printf(&text, fabs(sample->value) < 1e4 ? "%s\"%s\":%.4g" : "%s\"%s\":%.0f",
                      continues ? "," : "", name + group_length(sample) + 1, sample->value);
        if (sample == vector_last(samples) || !share_an_event(sample, sample + 1))
            buffer_add(&text, "}},\n");
    }
    return append(recorder, &text, error);
}

void recorder_close(struct recorder *recorder, int64_t end_ns)
{
    struct buffer text = {0};
    buffer_printf(
        &text,
        "{\"ph\":\"i\",\"name\":\"recording ended\",\"s\":\"p\",\"pid\":%d,\"ts\":%" PRId64
        "}\n]\n",
        recorder->job, end_ns / 1000);
    append(recorder, &text, &(struct error){""});
    close(recorder->file);
}
