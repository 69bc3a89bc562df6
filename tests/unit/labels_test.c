#include "../support/testing.h"

#include <proftop/base/cpp_name.h>
#include <proftop/base/limits.h>

struct example {
    const char *name, *wanted;
};

typedef void rewriter(struct buffer *out, const char *name);

/* Text is there first, since these functions append, and take back what they could not finish. */
static const char *rewritten(rewriter *rewrite, const char *name)
{
    struct buffer text = {0};
    buffer_add(&text, "=");
    rewrite(&text, name);
    until_test_ends(text.data, free);
    assert_int_equal(text.data[0], '=');
    return text.data + 1;
}

static void check_examples(rewriter *rewrite, const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(rewritten(rewrite, examples[i].name), examples[i].wanted);
}

static const char *repeated(const char *text, size_t times)
{
    struct buffer all = {0};
    for (size_t i = 0; i < times; i++)
        buffer_add(&all, text);
    return until_test_ends(all.data, free);
}

TEST(labels_skip_the_return_type)
{
    static const struct example examples[] = {
        {"std::enable_if<((2)>(1))&&lib::fits<int>::value, void>::type lib::blur<int, 2>(int*)",
         "blur"},
        {"std::enable_if<lib::size<(4), void>::type (anonymous namespace)::blur<4>(int*)", "blur"},
        {"std::__1::enable_if<is<std::decay<int>::type const>::value, void>::type blur<int>()",
         "blur"},
        {"lib::only_if<(2)<(4), void>::type lib::blur<2>(int*)", "blur"},
        {"lib::only_if<4 >= 2 && 2 < 4, void>::type lib::blur<2>(int*)", "blur"},
        {"decltype(auto) lib::blur<decltype(nullptr)>(int*)", "blur"},
        {"lib::Result<int> lib::blur(int*) [clone .kd]", "blur"},
    };
    check_examples(cpp_name_shorten, examples, COUNT_OF(examples));
}

TEST(labels_name_the_kernel_inside_a_wrapper)
{
    static const struct example examples[] = {
        {"void cutlass::Kernel2<tiny_gemm_8x8>(tiny_gemm_8x8::Params)", "tiny_gemm_8x8"},
        {"void cutlass::device_kernel<lib::enable_sm80_to_sm89<lib::Blur<int> > >(Args)", "Blur"},
        {"void ck_tile::kentry<ck_tile::gfx11_t, 4, (lib::Mode)1, lib::Blur<int>, Args>(Args)",
         "Blur"},
        {"void rocprim::trampoline_kernel<sort_config<int>, sort_impl<int>(int*)::{lambda()#1}>()",
         "sort_impl"},
        {"void _kernel_agent<EachAgent<lib::fill_functor<int>, long> >(long)",
         "EachAgent<fill_functor>"},
        {"void kernel<float, Blur>(float*)", "Blur"},
        {"void kernel<float, 4>(float*)", "kernel"},
    };
    check_examples(cpp_name_shorten, examples, COUNT_OF(examples));
}

TEST(labels_keep_the_scope_of_a_vague_name)
{
    static const struct example examples[] = {
        {"void lib::blur::kernel<int, lib::Layout>(int*)", "blur::kernel"},
        {"lib::blur::detail::kernel(int*)", "blur::kernel"},
        {"void lib::Blur<lib::Tile<4> >::run<int>(int*)", "Blur::run"},
        {"void cutlass::Kernel<lib::Blur<int>::Kernel>(Args)", "Blur::Kernel"},
    };
    check_examples(cpp_name_shorten, examples, COUNT_OF(examples));
}

TEST(labels_are_found_in_other_spellings_and_in_cut_names)
{
    static const struct example examples[] = {
        {"void lib::<unnamed>::each<(int)4, <unnamed>::Tag, <unnamed>::AddFunctor>(T1)",
         "each<AddFunctor>"},
        {"void each<4, lib::Soften(lib::Iterator&)::{lambda(float)#1}>(int)", "each<Soften>"},
        {"lib::blur<float, 4>", "blur"},
        {"void cutlass::device_kernel<lib::Blur<lib::Til", "Blur"},
        {"Copy (Host -> Device)", "Copy (Host -> Device)"},
        {"lib::blur_bf16", "lib::blur_bf16"},
        {"_Zebra", "_Zebra"},
        {"", ""},
    };
    check_examples(cpp_name_shorten, examples, COUNT_OF(examples));
}

TEST(labels_of_mangled_names_are_demangled)
{
    static const struct example examples[] = {
        {"_Z4blurPfi", "blur"},
        {"_ZL4blurPfi.kd", "blur"},
        {"_ZN3lib12_GLOBAL__N_14blurIfLi4EEEvPT_", "blur"},
        {"_ZN3lib4blur6kernelIDF16bEEvPT_", "blur::kernel"},
        {"_ZN7ck_tile6kentryILi2ENS_4BlurIDF16_EEJiEEEvDpT1_", "Blur"},
        {"_Z4eachILi4EZN3lib6SoftenEiEUlfE_EvT0_", "each<Soften>"},
        {"_ZN7cutlass13device_kernelIN3lib4BlurINS1_4Ti", "Blur"},
        {"_ZN3lib12blur_r", "blur_r"},
    };
    check_examples(cpp_name_shorten, examples, COUNT_OF(examples));
    const char *very_long = text_printf("_ZN3lib4blurI%sEEvv", repeated("Li1E", 5000));
    assert_string_equal(rewritten(cpp_name_shorten, very_long), "blur");
}

TEST(labels_come_from_an_outline_where_the_demangler_fails)
{
    static const struct example examples[] = {
#ifdef HAVE_DEMANGLER
        {"_ZN3lib4blurIfLi4EEEvPT_.kd", "void lib::blur<float, 4>(float*)"},
#else
        {"_ZN3lib4blurIfLi4EEEvPT_.kd", "lib::blur<float, 4>(...)"},
#endif
        {"_ZN3lib4blurIDF16bLin4ELb1ELNS_4ModeE2ESt5arrayIS1_Lm3EEEEvPT_",
         "lib::blur<std::bfloat16_t, -4, true, (?::Mode 2), std::array<?, 3>>(...)"},
        {"_ZN3lib4blurINS_4TileILi8E", "lib::blur<?::Tile<8>>(...)"},
        {"_ZN", "_ZN"},
        {"void blur(int)", "void blur(int)"},
    };
    check_examples(cpp_name_demangle, examples, COUNT_OF(examples));
}

/* A type whose every level holds the one below twice. */
static const char *doubling_type(int levels)
{
    const char *type = text_printf("1P%sIiiE", repeated("IS_", (size_t)levels));
    for (int i = 0; i < levels; i++)
        type = text_printf("%sS%s%c_E", type, i < 36 ? "" : "1",
                           "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i % 36]);
    return type;
}

TEST(labels_of_explosive_names_take_no_time)
{
    const char *const names[] = {
        text_printf("_Z4blur%s", doubling_type(60)),
        text_printf("_Z4blurDp%s", doubling_type(60)),
        text_printf("_Z4blurI%s", repeated("NcvT_I", 150)),
        "_Z4blurIXsr1aD",
        text_printf("_Z4blur%si", repeated("P", 1000)),
        text_printf("_Z4blur%s", repeated("I1a", 20000)),
        text_printf("_Z4blurI%s", repeated("y", 60000)),
        text_printf("%s{ blur()", repeated("a::", 20000)),
        text_printf("blur%s", repeated("<(", 30000)),
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(rewritten(cpp_name_shorten, names[i]), "blur");
        assert_in_range(strlen(rewritten(cpp_name_demangle, names[i])), 1, 2 * LONGEST_NAME);
    }
    assert_string_equal(rewritten(cpp_name_shorten, repeated("Kernel<", 9000)), "Kernel");
}

TEST(labels_that_are_equal_gain_the_words_that_differ)
{
    static const struct example examples[] = {
        {"_ZN3lib4blurIfLi4EEEvPT_", "blur [float 4]"},
        {"_ZN3lib4blurIfLi8EEEvPT_", "blur [float 8]"},
        {"_ZN3lib4blurIDF16bLi8EEEvPT_", "blur [bfloat16_t]"},
        {"std::enable_if<true, void>::type lib::blur<int, 8>(int*)", "blur [int]"},
        {"_Z7sharpenPf", "sharpen"},
    };
    const char *events = "";
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        events = text_printf("%s%s{'ph':'X','cat':'kernel','name':'%s','pid':0,'tid':7,'ts':%zu,"
                             "'dur':1,'args':{'device':0,'stream':7}}",
                             events, i ? "," : "", examples[i].name, 10 + i);
    write_json_file("trace.json", text_printf("{'schemaVersion':1,'traceEvents':[%s]}", events));
    const char *table = proftop("ops trace.json").out;
    const cJSON *json = proftop_json("ops trace.json");
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_contains(table, examples[i].wanted);
        json_row(json, "ops", "name", examples[i].name);
    }
}
