/* Any text unpacks to safe paths, and any texts, parted by 0x01, come back from being packed. */
#include "core/lex/bundle.h"
#include "core/lex/sidecars.h"
#include "core/lex/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(struct arena *arena, const struct bundle *files)
{
    struct str packed = bundle_pack(arena, files);
    struct bundle back = bundle_unpack(arena, packed, NULL);
    size_t lines = 0;
    if (back.len != files->len)
        abort();
    VEC_EACH (file, files) {
        if (!bundle_path_is_safe(str_of(file->path)) ||
            !str_equal(bundle_find(&back, file->path), file->text))
            abort();
        for (struct str rest = file->text, line; str_next_line(&rest, &line);)
            lines++;
    }
    if (lines != count_source_lines(packed))
        abort();
    source_traits(packed, source_is_cuda(NULL, packed));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct str text = {(const char *)data, size};
    struct bundle files = bundle_unpack(&arena, text, "a.py"), parts = {0};
    check_round_trip(&arena, &files);
    struct bundle published = sidecars_split(&arena, text);
    if (published.len)
        check_round_trip(&arena, &published);
    do {
        struct str part = str_slice(text, 0, str_find(text, "\x01"));
        bundle_add(&arena, &parts, arena_printf(&arena, "%zu.cu", parts.len), part);
        text = str_from(text, part.len + 1);
    } while (text.len);
    check_round_trip(&arena, &parts);
    arena_release(&arena);
    return 0;
}
