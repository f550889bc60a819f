/* Splits any text into its two sides, slims it as a header, and reads it as assembly and as a
 * compiler's log. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/build/diagnostics.h"
#include "gpu/build/old_kernels.h"
#include "gpu/build/own_headers.h"
#include "gpu/build/symbols.h"
#include "gpu/split/slim.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf source = {0}, out = {0};
    struct unit unit;
    struct error error = {{0}};
    struct device_symbols symbols = {0};
    buf_add(&source, (struct str){(const char *)data, size});
    if (unit_init(&unit, buf_str(&source), &error)) {
        bool is_split = split_host(&unit, &out, &error);
        is_split &= split_device(&unit, str_of("kernel<Op>"), &out, &error);
        if (!is_split && !error.message[0])
            abort(); /* a refusal must say why */
        symbols_find(&unit, buf_str(&source), &symbols, &error);
    } else if (!error.message[0]) {
        abort();
    }
    diagnostics_are_sure(buf_str(&source), &unit, str_from(buf_str(&source), size / 2));
    free(placed_error(buf_str(&source), "cuda.cu"));
    struct named_text file = {"cuda.cu", buf_str(&source)};
    missing_symbol_is_sure(file.text, &(struct extension){.sources = {&file, 1, 1}});
    struct extension extension = {.sources = {&file, 1, 1}, .headers = {&file, 1, 1}};
    own_headers_expand(&extension, &file, &out);
    lacks_header(&extension, file.text, ORIGIN_UNKNOWN, &error);
    struct arena arena = {0};
    struct str restored = with_scalar_types(file.text, &arena);
    if (restored.data && (restored.len <= size || (restored.len - size) % strlen("scalar_")))
        abort();
    arena_release(&arena);
    slim_headers(buf_str(&source), "", size % 2, size % 3, &out);
    symbols_release(&symbols);
    unit_release(&unit);
    buf_release(&source);
    buf_release(&out);
    return 0;
}
