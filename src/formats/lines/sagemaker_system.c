/* SageMaker Debugger's system metrics: a JSON object on each line. */
#include "lines.h"

#include <proftop/base/decimal.h>
#include <proftop/base/text.h>
#include <proftop/formats/json.h>

#include <math.h>
#include <string.h>

#define SAME_SAMPLE_NS (NS_PER_SECOND / 20)

/* The mean over the cores of one sample, which grows as they come. */
struct core_mean {
    int64_t time;
    double sum;
    int count;
};

struct system_reader {
    struct line_reader lines;
    struct map mean_index;
    VECTOR(struct core_mean) means;
};

static bool sniff(const struct file_head *head)
{
    const char *text = head->text->data;
    return strstr(text, "\"Dimension\"") && strstr(text, "\"NodeId\"") &&
           strstr(text, "\"Timestamp\"") && !strstr(text, "\"ph\"");
}

static void add_sample(struct reader *reader, atom name, atom host, struct reading reading)
{
    draft_add_reading(&reader->draft, reader_counter(reader, sampled_counter(name, host, 0)),
                      reading);
}

static void add_to_mean(struct system_reader *self, const char *name, atom host,
                        struct reading reading)
{
    struct reader *reader = &self->lines.reader;
    uint32_t index = reader_counter(reader, sampled_counter(atom_from(name), host, 0));
    struct counter *counter = &reader->draft.counters.items[index];
    struct core_mean *mean = keyed_item(&self->means, &self->mean_index,
                                        (struct map_key){.a = index}, (struct core_mean){0});
    if (!counter->readings.count || llabs(reading.time - mean->time) > SAME_SAMPLE_NS) {
        *mean = (struct core_mean){.time = reading.time};
        vector_push(&counter->readings, reading);
    }
    mean->sum += reading.value;
    vector_last(&counter->readings)->value = mean->sum / ++mean->count;
}

static atom standard_name(const char *type, const char *name, const char *dimension)
{
    static const char *const names[][2] = {{"MemoryUsedPercent", "mem.util"},
                                           {"ReadThroughputInBytesPerSecond", "disk.read"},
                                           {"IOPS", "disk.ops"},
                                           {"ReceiveBytesPerSecond", "net.rx"},
                                           {"WriteThroughputInBytesPerSecond", "disk.write"},
                                           {"TransmitBytesPerSecond", "net.tx"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i][0]) == 0)
            return strcmp(dimension, "Platform") == 0
                       ? atom_printf("net.platform%s", strchr(names[i][1], '.'))
                       : atom_from(names[i][1]);
    const char *number = name + strcspn(name, "0123456789");
    if (strcmp(dimension, "CPUUtilization") == 0 || strcmp(dimension, "GPUUtilization") == 0)
        return atom_printf("%s%s%s.util", type, *number ? "." : "", number);
    if (strcmp(dimension, "GPUMemoryUtilization") == 0)
        return atom_printf("gpu.%s.mem.util", *number ? number : "0");
    return atom_printf("%s%s%s%s%s", type, *name ? "." : "", name, *dimension ? "." : "",
                       dimension);
}

static void take_line(struct line_reader *lines, char *line, uint64_t offset, bool is_whole)
{
    struct reader *reader = &lines->reader;
    struct json_value object = {0};
    struct reading reading = {.value = NAN};
    line += strspn(line, " \t");
    bool is_object =
        *line == '{' && json_read_container(line, line + strlen(line), &object) == SCAN_DONE;
    struct json_value time = json_member(object, "Timestamp");
    if (!is_object) {
        reader_lose(reader, offset,
                    is_whole ? "a line that is not one JSON object was skipped"
                             : "the file is cut off inside a line");
        return;
    }
    if (!decimal_to_integer(time.text, time.length, 9, &reading.time) ||
        !time_is_valid(reading.time)) {
        reader_lose(reader, offset, "a line whose Timestamp is not Unix seconds was skipped");
        return;
    }
    json_number(json_member(object, "Value"), &reading.value);
    const char *name = atom_text(json_atom(json_member(object, "Name")));
    const char *dimension = atom_text(json_atom(json_member(object, "Dimension")));
    atom host = reader->facts.host = json_atom(json_member(object, "NodeId"));
    bool is_iowait = strcmp(dimension, "I/OWaitPercentage") == 0;
    if ((is_iowait || (strcmp(dimension, "CPUUtilization") == 0 && *name)) &&
        isfinite(reading.value))
        add_to_mean((struct system_reader *)lines, is_iowait ? "cpu.iowait" : "cpu.util", host,
                    reading);
    if (!is_iowait)
        add_sample(
            reader,
            standard_name(atom_text(json_atom(json_member(object, "Type"))), name, dimension), host,
            reading);
}

static struct reader *create(const char *path)
{
    struct line_reader *lines =
        reader_create(&sagemaker_system_format, sizeof(struct system_reader));
    (void)path;
    lines->take_line = take_line;
    return &lines->reader;
}

static void destroy(struct reader *reader)
{
    struct system_reader *self = (struct system_reader *)reader;
    map_free(&self->mean_index);
    vector_free(&self->means);
    lines_destroy(reader);
}

const struct format sagemaker_system_format = {
    .name = "sagemaker-system",
    .sniff = sniff,
    .create = create,
    .feed = lines_feed,
    .place = lines_place,
    .finish = lines_finish,
    .destroy = destroy,
};
