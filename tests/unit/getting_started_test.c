#include "../support/testing.h"

TEST(demo_is_the_run_in_testdata)
{
    static const char *const commands[] = {"ops", "ops --window step:70", "stats"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct outcome demo = proftop(text_printf("%s --demo --format csv", commands[i]));
        assert_int_equal(demo.status, 0);
        assert_string_equal(demo.errors, "");
        assert_string_equal(demo.out,
                            proftop(text_printf("%s testdata/demo --format csv", commands[i])).out);
    }
    assert_contains(proftop("scalars --demo").out, "loss");
    assert_contains(proftop("ops --demo testdata").errors, "one or the other");
}

TEST(typos_get_a_suggestion)
{
    static const char *const cases[][2] = {
        {"ops --widnow 1s..", "--window"},
        {"ops --fromat=json", "--format"},
        {"-theme dark", "--theme"},
        {"--max", "--max-memory"},
        {"--licenses", "--licences"},
        {"opz testdata --sort self", "ops"},
        {"scalar", "scalars"},
        {"INFO", "info"},
        {"help", "--help"},
        {"demo", "--demo"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = proftop(cases[i][0]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.errors, text_printf("did you mean %s?", cases[i][1]));
    }
}

TEST(paths_and_strange_flags_get_no_suggestion)
{
    write_json_file("opz", "[{'ph':'X','name':'a','ts':0,'dur':5,'pid':1,'tid':1}]");
    assert_int_equal(proftop("opz").status, 0);
    assert_int_equal(proftop("./scalar").status, 1);
    assert_string_equal(proftop("--xyzzy").errors, "unknown flag --xyzzy");
}
