#include "../support/fed.h"

#define CORE(node, time, value)                                                     \
    "{'Type':'cpu','Name':'cpu0','Dimension':'CPUUtilization','NodeId':'" node "'," \
    "'Timestamp':" time ",'Value':" value "}\n"

static struct reader *read_metrics(const char *text)
{
    return fed_file(&sagemaker_system_format, "log", fed_text(text));
}

TEST(a_sagemaker_system_file_is_told_by_three_keys)
{
    static const char *const others[] = {"'NodeId' 'Timestamp'", "'Dimension' 'Timestamp'",
                                         "'Dimension' 'NodeId'",
                                         "'Dimension' 'NodeId' 'Timestamp' 'ph'"};
    assert_true(fed_sniff(&sagemaker_system_format, "log", fed_text(CORE("a", "1", "1"))));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(fed_sniff(&sagemaker_system_format, "log", fed_text(others[i])));
}

TEST(sagemakers_metrics_get_the_standard_names)
{
    static const char *const cases[][4] = {
        {"memory", "MemoryUsedPercent", "", "mem.util[%]"},
        {"i/o", "ReadThroughputInBytesPerSecond", "", "disk.read[B/s]"},
        {"i/o", "WriteThroughputInBytesPerSecond", "", "disk.write[B/s]"},
        {"i/o", "IOPS", "", "disk.ops[/s]"},
        {"network", "ReceiveBytesPerSecond", "Algorithm", "net.rx[B/s]"},
        {"network", "TransmitBytesPerSecond", "Algorithm", "net.tx[B/s]"},
        {"network", "TransmitBytesPerSecond", "Platform", "net.platform.tx[B/s]"},
        {"cpu", "", "CPUUtilization", "cpu.util[%]"},
        {"cpu", "cpu12", "CPUUtilization", "cpu.util[%] 1.5=7\ncpu.12.util[%]"},
        {"cpu", "cpu12", "I/OWaitPercentage", "cpu.iowait[%]"},
        {"gpu", "gpu3", "GPUUtilization", "gpu.3.util[%]"},
        {"gpu", "gpu3", "GPUMemoryUtilization", "gpu.3.mem.util[%]"},
        {"gpu", "", "GPUMemoryUtilization", "gpu.0.mem.util[%]"},
        {"a", "b", "c", "a.b.c[]"},
        {"a", "", "c", "a.c[]"},
        {"a", "b", "", "a.b[]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reader *reader = read_metrics(text_printf(
            " \t{'Type':'%s','Name':'%s','Dimension':'%s','NodeId':'n','Timestamp':1.5,'Value':7}",
            cases[i][0], cases[i][1], cases[i][2]));
        assert_string_equal(fed_readings(&reader->draft, NS_PER_SECOND),
                            text_printf("%s 1.5=7\n", cases[i][3]));
        assert_string_equal(fed_warnings(reader), "");
        assert_atom_is(reader->facts.host, "n");
        vector_each (counter, &reader->draft.counters)
            assert_atom_is(counter->host, "n");
    }
}

TEST(the_cores_of_one_sample_and_node_are_averaged)
{
    static const char *const lines[] = {CORE("a", "0.01", "10"), CORE("b", "0.01", "1"),
                                        CORE("a", "0.03", "20"), CORE("a", "0.04", "null"),
                                        CORE("a", "0.06", "60"), CORE("a", "0.061", "5"),
                                        CORE("a", "0.07", "7"),  CORE("a", "0.001", "100")};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        text = text_printf("%s%s", text, lines[i]);
    assert_string_equal(fed_readings(&read_metrics(text)->draft, MS),
                        "cpu.util[%] 10=30 61=6 1=100\n"
                        "cpu.0.util[%] 10=10 30=20 40=nan 60=60 61=5 70=7 1=100\n"
                        "cpu.util[%] 10=1\n"
                        "cpu.0.util[%] 10=1\n");
}

TEST(a_bad_line_of_sagemakers_metrics_costs_that_line)
{
    static const char NO_OBJECT[] = "a line that is not one JSON object was skipped",
                      NO_TIME[] = "a line whose Timestamp is not Unix seconds was skipped";
    static const char *const cases[][2] = {
        {"[1]\n", NO_OBJECT},
        {"{'Timestamp':1,\n", NO_OBJECT},
        {"{'Timestamp':1,", "the file is cut off inside a line"},
        {"{'Value':1}\n", NO_TIME},
        {"{'Timestamp':'noon'}\n", NO_TIME},
        {"{'Timestamp':4500000000}\n", NO_TIME},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reader *reader = read_metrics(text_printf(CORE("a", "1", "2") "%s", cases[i][0]));
        assert_only_loss(reader, cases[i][1], strlen(CORE("a", "1", "2")), 1);
        assert_string_equal(fed_readings(&reader->draft, NS_PER_SECOND),
                            "cpu.util[%] 1=2\ncpu.0.util[%] 1=2\n");
    }
}
