/* gzip and zstd. Not through libarchive, which lets a wrong gzip checksum pass. */
#include "import/decode/unpack.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>
#include <zstd.h>

enum { GZIP_ONLY = 16 + MAX_WBITS };

struct decompressor {
    struct unpacking *unpacking;
    struct input *packed;
    bool in_frame; /* the data may not end here */
    z_stream zlib;
    ZSTD_DStream *zstd;
};

static size_t fail_as_corrupt(struct input *input, const char *kind, const char *cause)
{
    struct decompressor *state = input->source;
    state->unpacking->corrupt = true;
    return input_fail(input, "the %s data is damaged: %s", kind, cause ? cause : "unreadable");
}

static size_t fill_from_gzip(struct input *input, char *out, size_t room)
{
    struct decompressor *state = input->source;
    z_stream *zlib = &state->zlib;
    zlib->next_out = (Bytef *)out;
    zlib->avail_out = (uInt)room;
    while (zlib->avail_out == room) {
        struct str packed = str_slice(input_pull(input, state->packed, 1), 0, UINT_MAX);
        if (!state->in_frame && !str_starts_with(packed, "\x1f"))
            return 0; /* the end, or padding after it */
        zlib->next_in = (const Bytef *)packed.data;
        zlib->avail_in = (uInt)packed.len;
        int status = inflate(zlib, Z_NO_FLUSH);
        input_skip(state->packed, packed.len - zlib->avail_in);
        state->in_frame = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(zlib);
        else if (status == Z_BUF_ERROR)
            return input_fail(input, "the gzip data is cut off");
        else if (status != Z_OK)
            return fail_as_corrupt(input, "gzip", zlib->msg);
    }
    return unpack_count(state->unpacking, input, room - zlib->avail_out);
}

static size_t fill_from_zstd(struct input *input, char *out, size_t room)
{
    struct decompressor *state = input->source;
    ZSTD_outBuffer to = {out, room, 0};
    while (!to.pos) {
        struct str packed = input_pull(input, state->packed, 1);
        if (!state->in_frame && !packed.len)
            return 0;
        ZSTD_inBuffer from = {packed.data, packed.len, 0};
        size_t status = ZSTD_decompressStream(state->zstd, &to, &from);
        input_skip(state->packed, from.pos);
        if (ZSTD_isError(status))
            return fail_as_corrupt(input, "zstd", ZSTD_getErrorName(status));
        state->in_frame = status != 0;
        if (!packed.len && !to.pos && state->in_frame)
            return input_fail(input, "the zstd data is cut off");
    }
    return unpack_count(state->unpacking, input, to.pos);
}

static void close_decompressor(void *source)
{
    struct decompressor *state = source;
    if (state->zstd)
        ZSTD_freeDStream(state->zstd);
    else
        inflateEnd(&state->zlib);
    free(state);
}

static struct decompressor *decompressor_new(struct unpacking *unpacking, struct input *packed)
{
    struct decompressor *state = xcalloc(1, sizeof *state);
    state->unpacking = unpacking;
    state->packed = packed;
    return state;
}

struct input input_of_gzip(struct unpacking *unpacking, struct input *packed)
{
    struct decompressor *state = decompressor_new(unpacking, packed);
    if (inflateInit2(&state->zlib, GZIP_ONLY) != Z_OK)
        fatal("out of memory");
    return (struct input){.fill = fill_from_gzip, .close = close_decompressor, .source = state};
}

struct input input_of_zstd(struct unpacking *unpacking, struct input *packed)
{
    struct decompressor *state = decompressor_new(unpacking, packed);
    if (!(state->zstd = ZSTD_createDStream()))
        fatal("out of memory");
    return (struct input){.fill = fill_from_zstd, .close = close_decompressor, .source = state};
}
