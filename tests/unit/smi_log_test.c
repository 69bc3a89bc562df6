/* Logs of nvidia-smi, and through them what all formats of lines share. */
#include "../support/fed.h"

#include <proftop/base/limits.h>

#define AT(seconds) "1970/01/01 00:00:" seconds
#define HEADER "timestamp, power.draw [W]\n"
#define ROW AT("01") ", 5 W\n"

static const char CUT_ROW[] = "the file is cut off inside a row";

static struct reader *read_log(const char *text)
{
    return fed_file(&nvidia_smi_format, "log", fed_text(text));
}

static const char *readings_of(const struct reader *reader)
{
    return fed_readings(&reader->draft, NS_PER_SECOND);
}

static const char *sound_readings(const char *text)
{
    struct reader *reader = read_log(text);
    assert_string_equal(fed_warnings(reader), "");
    assert_atom_is(reader->refusal, "");
    return readings_of(reader);
}

static bool looks_like_a_log(const char *text)
{
    return fed_sniff(&nvidia_smi_format, "log", fed_text(text));
}

TEST(an_smi_log_is_told_by_a_column_or_by_the_units_in_its_first_row)
{
    static const char *const logs[] = {"utilization.gpu",    "utilization.memory",
                                       "a\nMemory.Used",     "memory.free",
                                       "power.draw",         "temperature.gpu",
                                       "0, 12 MiB\n",        "sep=;\npower.draw",
                                       "2026/01/01, 5 %, 3", "\xef\xbb\xbf'sep=;'\npower.draw"};
    static const char *const others[] = {"nvidia-smi --query-gpu power.draw",
                                         "{'power.draw': 1}",
                                         "columns=power.draw",
                                         "12345sep=;\npower.draw",
                                         "sep=;\npower.draw=1",
                                         "+-----+\npower.draw",
                                         "a, 12 MiB",
                                         "0 12 MiB",
                                         "0, 12\n1, 12 MiB",
                                         "0, 12 %"};
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_true(looks_like_a_log(logs[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(looks_like_a_log(others[i]));
    assert_true(looks_like_a_log(text_printf("%4095s=", "power.draw")));
    assert_false(looks_like_a_log(text_printf("%4096s", "power.draw")));
}

TEST(an_smi_columns_title_gives_its_name_and_unit)
{
    static const char *const cases[][2] = {
        {"utilization.gpu [%]", "gpu.0.util[%] 1=2\n"},
        {"Utilization.GPU", "gpu.0.util[%] 1=2\n"},
        {"memory.used [MiB]", "gpu.0.mem[B] 1=2097152\n"},
        {"bar1[mib]", "gpu.0.bar1[B] 1=2097152\n"},
        {"memory.total", "gpu.0.memory.total[B] 1=2097152\n"},
        {"memory.free [GB]", "gpu.0.memory.free[GB] 1=2\n"},
        {"temperature.gpu", "gpu.0.temperature.gpu[C] 1=2\n"},
        {"clocks.sm [MHz]", "gpu.0.clocks.sm[MHz] 1=2\n"},
        {"count", "gpu.0.count[] 1=2\n"},
        {"", ""},
        {"driver_version", ""},
        {"serial", ""},
        {"pci.bus", ""},
        {"inforom.oem", ""},
        {"uuid", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(sound_readings(text_printf(
                                "timestamp, %s, power.draw\n" AT("01") ", 2, 5\n", cases[i][0])),
                            text_printf("%sgpu.0.power[W] 1=5\n", cases[i][1]));
    assert_true(read_log(HEADER ROW)->draft.counters.items[0].periodic);
}

TEST(smi_logs_survive_what_spreadsheets_do_to_them)
{
    static const char *const logs[] = {
        "timestamp\tpower.draw [a;b]\ntimestamp\tpower.draw\n" AT("01") "\t1,5\n",
        "timestamp;power.draw\r\n" AT("01") ";1,5;;\r\n;;\r\n \t,\r\n",
        "power.draw|timestamp\r1.5|" AT("01") "\r",
        "\xef\xbb\xbftimestamp,power.draw\n" AT("01") ",1.5",
        "'timestamp','power.draw'\n  '  " AT("01") "  ' ,'1,5'\n",
        "sep=;\ntimestamp;power.draw\n01.01.1970 00:00:01  ;1,5\xc2\xa0Watts\n",
        "timestamp;power.draw\n1970-01-01\xe2\x80\xaf"
        "00:00:01;1,5\xe2\x80\xafWatts\n",
        "timestamp;power.draw\n1970-01-01\xc2\xa0"
        "00:00:01;'1,5\n",
        "index, power.draw\ntimestamp, power.draw\n" AT("01") ", 1.5\n",
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_string_equal(sound_readings(logs[i]), "gpu.0.power[W] 1=1.5\n");
}

TEST(an_smi_cell_is_a_number_with_at_most_a_unit)
{
    static const char *const sound[][2] = {
        {"819 Watts", "819"}, {"-2.5", "-2.5"}, {"1,234.5 W", "1234.5"},
        {"7%busy", "7"},      {"7MHz", "7"},    {"[N/A]", "nan"},
        {"n/a", "nan"},       {"NaN", "nan"},   {"", "nan"}};
    static const char *const damaged[] = {"0x10", "0:3B", "7Watt", "7 8", "1.2.3", "W", "1-2"};
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        assert_string_equal(
            sound_readings(text_printf("timestamp;power.draw\n" AT("01") ";%s\n", sound[i][0])),
            text_printf("gpu.0.power[W] 1=%s\n", sound[i][1]));
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        struct reader *reader = read_log(text_printf(HEADER AT("01") ", %s\n", damaged[i]));
        assert_only_loss(reader, "a cell that holds no number counts as unknown", strlen(HEADER),
                         1);
        assert_string_equal(readings_of(reader), "gpu.0.power[W] 1=nan\n");
    }
    assert_string_equal(sound_readings("timestamp, name, power.draw\n" AT("01") ", Tesla, 5\n"),
                        "gpu.0.name[] 1=nan\ngpu.0.power[W] 1=5\n");
}

TEST(an_smi_timestamp_must_leave_no_doubt_about_its_date)
{
    static const char DOUBTFUL[] =
        "a row whose date could be day first or month first was skipped; write it as YYYY/MM/DD";
    static const char UNREAD[] = "a row whose timestamp is not YYYY/MM/DD HH:MM:SS was skipped";
    static const char *const cases[][2] = {
        {"01/02/1970 00:00:01", DOUBTFUL}, {"1/2/1970 00:00:01", DOUBTFUL},
        {"01-02-1970 00:00:01", UNREAD},   {"01.02/1970 00:00:01", DOUBTFUL},
        {"197/01/02 00:00:01", UNREAD},    {"00:00:01", UNREAD},
        {AT("01") " sharp", UNREAD},       {"01.02.1970", UNREAD},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reader *reader = read_log(text_printf(HEADER "%s, 6 W\n" ROW, cases[i][0]));
        assert_only_loss(reader, cases[i][1], strlen(HEADER), 1);
        assert_string_equal(readings_of(reader), "gpu.0.power[W] 1=5\n");
    }
    /* 33 days after the epoch. */
    assert_string_equal(sound_readings(HEADER "03.02.1970 00:00:00.5, 6\n"),
                        "gpu.0.power[W] 2851200.5=6\n");
}

TEST(an_smi_rows_gpu_is_its_index_else_its_identity_else_its_place)
{
    assert_string_equal(sound_readings("uuid, timestamp, power.draw, index\n"
                                       "a, 1970/01/01 00:00:01, 1, 12\n"
                                       "b, 1970/01/01 00:00:01, 2, [N/A]\n"),
                        "gpu.12.power[W] 1=1\ngpu.0.power[W] 1=2\n");
    static const char *const identities[] = {"uuid", "pci.bus_id"};
    for (size_t i = 0; i < COUNT_OF(identities); i++)
        assert_string_equal(sound_readings(text_printf("timestamp, power.draw, %s\n"
                                                       "1970/01/01 00:00:01, 1, a\n"
                                                       "1970/01/01 00:00:02, 2, b\n"
                                                       "1970/01/01 00:00:03, 3, a\n",
                                                       identities[i])),
                            "gpu.0.power[W] 1=1 3=3\ngpu.1.power[W] 2=2\n");
    assert_string_equal(sound_readings(HEADER "1970/01/01 00:00:01.000, 1\n"
                                              "1970/01/01 00:00:01.040, 2\n"
                                              "1970/01/01 00:00:01.080, 3\n"
                                              "1970/01/01 00:00:01.121, 4\n"
                                              "1970/01/01 00:00:00.500, 5\n"),
                        "gpu.0.power[W] 1=1 1.121=4 0.5=5\n"
                        "gpu.1.power[W] 1.04=2\n"
                        "gpu.2.power[W] 1.08=3\n");
}

TEST(an_smi_log_needs_a_header_with_a_timestamp)
{
    static const char *const cases[][2] = {
        {ROW, "an nvidia-smi log with no header; log with: nvidia-smi --query-gpu=timestamp,"},
        {"index, power.draw\n0, 5 W\n", "an nvidia-smi log with no timestamp column; log with"},
        {"index, power.draw", "an nvidia-smi log with no timestamp column; log with"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reader *reader = read_log(cases[i][0]);
        assert_contains(atom_text(reader->refusal), cases[i][1]);
        assert_string_equal(readings_of(reader), "");
        assert_string_equal(fed_warnings(reader), "");
    }
}

TEST(an_smi_row_that_is_cut_or_misshapen_is_skipped)
{
    static const char MISSHAPEN[] = "a row with more or fewer cells than the header was skipped";
    static const char *const cases[][2] = {
        {AT("02") "\n", MISSHAPEN}, {AT("02") ", 6, 7\n", MISSHAPEN},   {AT("02"), CUT_ROW},
        {AT("02") ", 25", CUT_ROW}, {"timestamp, power.draw", CUT_ROW},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reader *reader = read_log(text_printf(HEADER ROW "%s", cases[i][0]));
        assert_only_loss(reader, cases[i][1], strlen(HEADER ROW), 1);
        assert_string_equal(readings_of(reader), "gpu.0.power[W] 1=5\n");
    }
    assert_string_equal(sound_readings(HEADER AT("02") ", 25 W"), "gpu.0.power[W] 2=25\n");
    assert_only_loss(read_log("power.draw, timestamp\n5, " AT("01")), CUT_ROW, 22, 1);
}

TEST(a_run_of_nuls_ends_a_line_and_is_one_loss)
{
    static const char GAP[] = "NUL bytes stand where text was lost";
    struct reader *reader = read_log(HEADER ROW "~~~" ROW "~" ROW "\n~~");
    assert_only_loss(reader, GAP, strlen(HEADER ROW), 3);
    assert_string_equal(readings_of(reader),
                        "gpu.0.power[W] 1=5\ngpu.1.power[W] 1=5\ngpu.2.power[W] 1=5\n");
    assert_string_equal(fed_warnings(read_log(HEADER AT("01") ", 2~~\n")),
                        text_printf("%s (at byte 26)\n%s (at byte 48)\n", CUT_ROW, GAP));
}

TEST(a_byte_order_mark_counts_only_at_the_start_of_a_log)
{
    assert_only_loss(read_log(HEADER "\xef\xbb\xbf" ROW),
                     "a row whose date could be day first or month first was skipped; write it as "
                     "YYYY/MM/DD",
                     strlen(HEADER), 1);
}

static void feed_log(struct reader *reader, const char *text)
{
    fed_bytes(&nvidia_smi_format, reader, text, strlen(text));
}

TEST(a_line_waits_for_its_end_unless_it_passes_a_mebibyte)
{
    const char *longest = text_printf("%*s", LONGEST_LINE, "x");
    struct reader *reader = fed_start(&nvidia_smi_format, "log");
    feed_log(reader, HEADER);
    assert_int_equal(nvidia_smi_format.place(reader), BETWEEN_RECORDS);
    feed_log(reader, longest);
    assert_int_equal(nvidia_smi_format.place(reader), INSIDE_A_RECORD);
    assert_string_equal(fed_warnings(reader), "");

    reader = fed_start(&nvidia_smi_format, "log");
    feed_log(reader, HEADER);
    feed_log(reader, text_printf("\n%sx", longest));
    assert_int_equal(nvidia_smi_format.place(reader), BETWEEN_RECORDS);
    feed_log(reader, text_printf("%sx", longest));
    feed_log(reader, AT("09") ", 9 W\n" ROW);
    assert_only_loss(reader, "a line of over 1 MiB was skipped", strlen(HEADER) + 1, 1);
    assert_string_equal(readings_of(reader), "gpu.0.power[W] 1=5\n");
}
