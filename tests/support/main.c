/* Runs every TEST, or in turn those whose names match each argument, as in "*window*". */
#include "testing.h"

#include <proftop/base/text.h>

#include <ftw.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

struct cleanup {
    void *memory;
    void (*destroy)(void *memory);
};

static VECTOR(struct CMUnitTest) tests;
static VECTOR(struct cleanup) cleanups;
static char *testdata, *scratch;

void *until_test_ends(void *memory, void (*destroy)(void *memory))
{
    vector_push(&cleanups, (struct cleanup){memory, destroy});
    return memory;
}

const char *text_printf(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    assert_true(vasprintf(&text, pattern, arguments) >= 0);
    va_end(arguments);
    return until_test_ends(text, free);
}

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) != wanted) {
        fprintf(stderr, "\"%s\" is %s:\n%s\n", part, wanted ? "missing from" : "in", text);
        _fail(file, line);
    }
}

void check_near(double value, double wanted, double within, const char *file, int line)
{
    if (!(fabs(value - wanted) <= within)) {
        fprintf(stderr, "%.17g is not within %g of %.17g\n", value, within, wanted);
        _fail(file, line);
    }
}

static int enter_scratch(void **state)
{
    (void)state;
    const char *folder = getenv("TMPDIR");
    if (asprintf(&scratch, "%s/proftop-test-XXXXXX", folder ? folder : "/tmp") < 0)
        return -1;
    return !mkdtemp(scratch) || chdir(scratch) != 0 || symlink(testdata, "testdata") != 0 ? -1 : 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int leave_scratch(void **state)
{
    (void)state;
    while (cleanups.count) {
        struct cleanup cleanup = cleanups.items[--cleanups.count];
        cleanup.destroy(cleanup.memory);
    }
    int status = chdir("/") || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch);
    return status;
}

void register_test(const char *name, CMUnitTestFunction function)
{
    vector_push(&tests, (struct CMUnitTest){name, function, enter_scratch, leave_scratch, NULL});
}

int main(int argc, char **argv)
{
    testdata = realpath(getenv("TESTDATA") ? getenv("TESTDATA") : "testdata", NULL);
    if (!testdata) {
        fputs("Run this from the source folder, or set TESTDATA.\n", stderr);
        return 1;
    }
    setenv("TZ", "UTC", 1);
    tzset();
    text_use_utf8_locale();
    int failures = 0;
    for (int i = 1; i < MAX(argc, 2); i++) {
        cmocka_set_test_filter(argv[i]);
        failures += _cmocka_run_group_tests("proftop", tests.items, tests.count, NULL, NULL);
    }
    return failures != 0;
}
