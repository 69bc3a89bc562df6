// The least that a fast JSON reader must do with a trace: load it, and read three fields.
#include <simdjson.h>

#include <cstdio>

int main(int, char **arguments)
{
    simdjson::padded_string text = simdjson::padded_string::load(arguments[1]);
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document trace = parser.iterate(text);
    double times = 0;
    size_t letters = 0;
    for (simdjson::ondemand::object event : trace["traceEvents"]) {
        for (simdjson::ondemand::field field : event) {
            if (field.key() == "ts" || field.key() == "dur")
                times += double(field.value());
            else if (field.key() == "name")
                letters += std::string_view(field.value()).size();
        }
    }
    std::printf("%g %zu\n", times, letters);
}
