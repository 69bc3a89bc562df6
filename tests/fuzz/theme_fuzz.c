/* Any bytes, as a theme and as a config: a failure names its line and changes nothing. */
#include "../../src/tui/look/theme.h"

#include <proftop/base/text.h>

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void insist(bool holds)
{
    if (!holds)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct buffer text = {0};
    struct error error;
    struct theme theme = {0};
    struct config config = {0};
    buffer_append(&text, (const char *)bytes, size);

    bool is_theme = theme_parse(&text, &theme, &error);
    insist(is_theme || starts_with(error.message, "line "));
    for (const struct ink *ink = theme.inks; ink < theme.inks + COLOUR_COUNT; ink++) {
        insist(ink->of_256 >= TERMINAL_COLOUR && ink->of_256 < 256);
        insist(ink->of_8 >= TERMINAL_COLOUR && ink->of_8 < 8);
        insist(is_theme || (!ink->of_256 && !ink->of_8));
    }

    if (config_parse(&text, &config, &error))
        insist(strlen(config.theme) < sizeof config.theme && config.glyphs <= GLYPHS_ASCII);
    else
        insist(starts_with(error.message, "line ") && !*config.theme && !config.uses_mouse);
    buffer_free(&text);
    return 0;
}
