#include "import/decode/input.h"

#include <string.h>

#include "import/limits.h"

enum { READ_SIZE = 128 * 1024 };

static size_t fill_from_bytes(struct input *input, char *out, size_t room)
{
    struct str *bytes = input->source;
    size_t count = MIN(room, bytes->len);
    if (count)
        memcpy(out, bytes->data, count);
    *bytes = str_from(*bytes, count);
    return count;
}

struct input input_of_bytes(struct str *bytes)
{
    return (struct input){.fill = fill_from_bytes, .source = bytes};
}

void input_release(struct input *input)
{
    if (input->close)
        input->close(input->source);
    buf_release(&input->window);
}

size_t input_fail(struct input *input, const char *format, ...)
{
    if (!input->failed) {
        struct buf reason = {0};
        va_list args;
        va_start(args, format);
        buf_vprintf(&reason, format, args);
        va_end(args);
        error_set(&input->error, "%s", buf_cstr(&reason));
        buf_release(&reason);
    }
    input->failed = input->ended = true;
    return 0;
}

struct str input_peek(struct input *input, size_t wanted)
{
    struct buf *window = &input->window;
    while (!input->ended && window->len - input->at < wanted) {
        if (input->at) {
            memmove(window->data, window->data + input->at, window->len - input->at);
            buf_set_len(window, window->len - input->at);
            input->at = 0;
        }
        buf_reserve(window, READ_SIZE);
        size_t got = input->fill(input, window->data + window->len, READ_SIZE);
        buf_set_len(window, window->len + got);
        input->ended |= !got;
    }
    return str_from(buf_str(window), input->at);
}

static struct str give_up(struct input *input, const char *what)
{
    input_fail(input, "%s is larger than the limit of %d MB", what, MAX_RECORD_BYTES / MEGABYTE);
    input->at = input->window.len;
    return str_of("");
}

struct str input_peek_line(struct input *input)
{
    for (size_t searched = 0; searched <= MAX_RECORD_BYTES;) {
        struct str rest = input_peek(input, searched + 1);
        const char *newline = memchr(rest.data + searched, '\n', rest.len - searched);
        if (newline)
            return str_slice(rest, 0, (size_t)(newline - rest.data) + 1);
        if (rest.len == searched)
            return rest;
        searched = rest.len;
    }
    return give_up(input, "a line");
}

struct str input_peek_all(struct input *input)
{
    struct str all = input_peek(input, (size_t)MAX_RECORD_BYTES + 1);
    return all.len > MAX_RECORD_BYTES ? give_up(input, "the text") : all;
}

void input_skip(struct input *input, size_t count)
{
    input->at = MIN(input->at + count, input->window.len);
}

struct str input_pull(struct input *input, struct input *inner, size_t wanted)
{
    struct str bytes = input_peek(inner, wanted);
    if (bytes.len < wanted && inner->failed)
        input_fail(input, "%s", inner->error.message);
    return bytes;
}
