#include "../../src/formats/xplane/xprof.h"

#include "../support/fed.h"

TEST(a_plane_is_a_device_if_it_has_a_family_and_a_number)
{
    static const char *const cases[][2] = {
        {"/device:GPU:12", "GPU 12"},
        {"worker /device:NEURON:0", "NEURON 0"},
        {"/device:TPU:3 SparseCore 11", "TPU 3 SC 11"},
        {"/device:TPU:3 SparseCore Offload 1", "TPU 3 SC 1"},
        {"/device:CPU:0", ""},
        {"/device:CUSTOM:Megascale Trace", ""},
        {"/device::0", ""},
        {"/device:GPU", ""},
        {"/host:GPU:0", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_atom_is(xprof_device(cases[i][0]), cases[i][1]);
}

TEST(a_lines_meaning_depends_on_its_device)
{
    static const struct {
        const char *device, *line;
        enum line_meaning meaning;
    } cases[] = {
        {"", "Steps", HOST_THREAD},          {"GPU 0", "Steps", DEVICE_STEPS},
        {"GPU 0", "Stream #1", GPU_STREAM},  {"GPU 0", "XLA Ops", DERIVED_LINE},
        {"TPU 0", "XLA Ops", XLA_OPS},       {"TPU 0 SC 1", "Sparse Core Ops", XLA_OPS},
        {"TPU 0", "Anything", DERIVED_LINE}, {"NPU 0", "Anything", XLA_OPS},
    };
    static const char *const derived[] = {
        "XLA Modules",  "Framework Name Scope", "Framework Ops", "TensorFlow Ops",    "Source code",
        "Launch Stats", "XLA TraceMe",          "Async XLA Ops", "Sparse Core Steps", "TC Overlay"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(xprof_line_meaning(atom_from(cases[i].device), cases[i].line),
                         cases[i].meaning);
    for (size_t i = 0; i < COUNT_OF(derived); i++)
        assert_int_equal(xprof_line_meaning(atom_from("NPU 0"), derived[i]), DERIVED_LINE);
}

TEST(a_line_gives_its_track_a_kind_a_name_and_an_order)
{
    static const struct {
        const char *plane, *line, *name;
        enum track_kind kind;
        int64_t order;
    } cases[] = {
        {"/host:CPU", "python3", "python3", TRACK_THREAD, -1},
        {"/host:CPU", "main/12345678", "main/12345678", TRACK_THREAD, -1},
        {"/host:CPU", "tf/pool/123456789", "tf/pool", TRACK_THREAD, 0},
        {"/host:CPU", "pool/-12345678", "pool", TRACK_THREAD, 0},
        {"/host:CPU", "pool/x123456789", "pool/x123456789", TRACK_THREAD, 0},
        {"/host:CPU", "pool/123456789x", "pool/123456789x", TRACK_THREAD, 0},
        {"/device:GPU:0", "Stream #14(Compute)", "Compute 14", TRACK_STREAM, 0},
        {"/device:GPU:0", "Stream #14", "stream 14", TRACK_STREAM, 0},
        {"/device:GPU:0", "Steps", "Steps", TRACK_NOTES, 1},
        {"/device:TPU:0", "XLA Ops", "XLA Ops", TRACK_STREAM, 0},
        {"/device:TPU:0", "XLA Modules", "XLA Modules", TRACK_NOTES, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct track track = xprof_track(cases[i].plane, cases[i].line);
        assert_atom_is(track.name, cases[i].name);
        assert_int_equal(track.kind, cases[i].kind);
        assert_int_equal(track.thread_order, cases[i].order);
        assert_atom_is(track.process_name, cases[i].plane);
        assert_int_equal(track.device, xprof_device(cases[i].plane));
        assert_true(track.overlaps_freely);
    }
}

TEST(an_xprof_op_is_read_by_the_line_that_it_is_on)
{
    static const struct {
        const char *name;
        enum line_meaning line;
        enum track_kind kind;
        enum side side;
        enum role role;
        const char *label, *category;
    } cases[] = {
        {"$a.py:1 f", HOST_THREAD, TRACK_PYTHON, SIDE_PYTHON, ROLE_PYTHON, "a.py:1 f", ""},
        {"$array.py:1 _value", HOST_THREAD, TRACK_PYTHON, SIDE_PYTHON, ROLE_SYNC,
         "array.py:1 _value", ""},
        {"MatMul", HOST_THREAD, TRACK_THREAD, SIDE_HOST, ROLE_OPERATOR, "MatMul", ""},
        {"end: dot", HOST_THREAD, TRACK_THREAD, SIDE_NONE, ROLE_OPERATOR, "end: dot", ""},
        {"BlockHostUntilDone", HOST_THREAD, TRACK_THREAD, SIDE_HOST, ROLE_SYNC,
         "BlockHostUntilDone", ""},
        {"void add<int>(int)", GPU_STREAM, TRACK_STREAM, SIDE_DEVICE, ROLE_COMPUTE, "add",
         "kernel"},
        {"MemcpyH2D", GPU_STREAM, TRACK_STREAM, SIDE_DEVICE, ROLE_COPY, "MemcpyH2D", "copy"},
        {"$fusion", XLA_OPS, TRACK_STREAM, SIDE_DEVICE, ROLE_COMPUTE, "$fusion", ""},
        {"all-reduce", XLA_OPS, TRACK_STREAM, SIDE_DEVICE, ROLE_COMMUNICATION, "all-reduce", ""},
        {"all-reduce", DERIVED_LINE, TRACK_NOTES, SIDE_NONE, ROLE_ANNOTATION, "all-reduce", ""},
        {"copy-start", DERIVED_LINE, TRACK_NOTES, SIDE_NONE, ROLE_COPY, "copy-start", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct op op = op_named(atom_from(cases[i].name), NO_ATOM);
        assert_int_equal(xprof_interpret(&op, cases[i].line), cases[i].kind);
        assert_int_equal(op.side, cases[i].side);
        assert_int_equal(op.role, cases[i].role);
        assert_atom_is(op.label, cases[i].label);
        assert_atom_is(op.row_label, cases[i].label);
        assert_atom_is(op.category, cases[i].category);
    }
}

TEST(an_xprof_launch_takes_its_kernels_label_and_promises_no_kernel)
{
    static const struct {
        const char *name, *label;
        enum role role;
        trait_set traits;
    } cases[] = {
        {"void add<int>(int)", "add", ROLE_LAUNCH, 0},
        {"cuLaunchKernel", "cuLaunchKernel", ROLE_LAUNCH, 0},
        {"cuGraphLaunch", "cuGraphLaunch", ROLE_LAUNCH, TRAIT(STARTS_A_GRAPH)},
        {"cuMemcpyDtoH", "cuMemcpyDtoH", ROLE_SYNC, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct op op = op_named(atom_from(cases[i].name), NO_ATOM);
        xprof_make_launch(&op);
        assert_atom_is(op.label, cases[i].label);
        assert_atom_is(op.row_label, cases[i].label);
        assert_int_equal(op.side, SIDE_HOST);
        assert_int_equal(op.role, cases[i].role);
        assert_int_equal(op.traits, cases[i].traits);
    }
}

TEST(an_xprof_path_gives_the_worker_the_rank_and_the_time_of_saving)
{
    static const struct {
        const char *path, *worker;
        int64_t rank, seconds;
    } cases[] = {
        {"2001_09_09_01_46_40/a.b.xplane.pb", "a.b", NO_RANK, 1000000000},
        {"x/profile/2001_09_09_01_46_41/rank3.trace.json.gz", "rank3", 3, 1000000001},
        {"2099_12_31_23_59_59/h.xplane.trace.json", "h", NO_RANK, 4102444799},
        {"2100_01_01_00_00_00/h.pb", "", NO_RANK, 0},
        {"2000_12_31_23_59_59/h.pb", "", NO_RANK, 0},
        {"2001_09_09_01_46_xx/h.pb", "", NO_RANK, 0},
        {"2001_9_9_1_46_40/ab/h.pb", "", NO_RANK, 0},
        {"rank3/h.xplane.pb", "h", NO_RANK, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct file_facts facts = {0};
        xprof_read_path(&facts, cases[i].path);
        assert_atom_is(facts.worker, cases[i].worker);
        assert_int_equal(facts.rank, cases[i].rank);
        assert_int_equal(facts.written_ns, cases[i].seconds * NS_PER_SECOND);
        assert_false(facts.repeats_any_worker);
    }
    struct file_facts facts = {0};
    xprof_read_path(&facts, "x/perfetto_trace.json.gz");
    assert_true(facts.repeats_any_worker);
}
