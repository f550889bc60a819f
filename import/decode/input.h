/* A stream of bytes with look-ahead. Everything that import reads comes through one. */
#ifndef IMPORT_DECODE_INPUT_H
#define IMPORT_DECODE_INPUT_H

#include "core/base/buf.h"
#include "core/base/error.h"

struct input {
    /* Writes up to `room` bytes. Returns 0 at the end, and after input_fail. */
    size_t (*fill)(struct input *input, char *out, size_t room);
    void (*close)(void *source); /* or NULL */
    void *source;
    struct buf window;
    size_t at; /* the first unread byte of the window */
    bool ended, failed;
    struct error error;
};

/* Reads *bytes, which must outlast the input. */
struct input input_of_bytes(struct str *bytes);
void input_release(struct input *input);

/* The unread bytes at hand: at least `wanted`, unless the stream ends. Valid to the next peek. */
struct str input_peek(struct input *input, size_t wanted);
/* The next line with its "\n", still unread. Empty at the end. Fails past MAX_RECORD_BYTES. */
struct str input_peek_line(struct input *input);
/* All that is left, still unread. Fails past MAX_RECORD_BYTES. */
struct str input_peek_all(struct input *input);
void input_skip(struct input *input, size_t count);

/* For a `fill` that reads `inner`: its next bytes. If it has failed, `input` fails too. */
struct str input_pull(struct input *input, struct input *inner, size_t wanted);

/* Ends the stream. The first reason sticks. Returns 0, for `fill`. */
size_t input_fail(struct input *input, const char *format, ...) PRINTF_LIKE(2);

#endif
