/* A document is read with or without types alike, and a refusal names its line. */
#include "core/base/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = {(const char *)data, size};
    struct error error = {{0}}, ignored;
    json_t *typed = yaml_parse(text, &error), *plain = yaml_parse_as_text(text, &ignored);
    if (typed ? !plain || json_object_size(typed) != json_object_size(plain) ||
                    json_array_size(typed) != json_array_size(plain)
              : !str_starts_with(str_of(error.message), "line "))
        abort();
    json_decref(typed);
    json_decref(plain);
    return 0;
}
