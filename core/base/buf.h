/* A growable string that knows its length and stays terminated. Empty when zeroed. */
#ifndef CORE_BASE_BUF_H
#define CORE_BASE_BUF_H

#include <stdarg.h>

#include "core/base/memory.h"
#include "core/base/str.h"

struct buf {
    char *data; /* NULL until something is added */
    size_t len, capacity;
};

/* Makes room for `extra` more bytes and the terminator. */
void buf_reserve(struct buf *buf, size_t extra);
void buf_add(struct buf *buf, struct str bytes);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
void buf_vprintf(struct buf *buf, const char *format, va_list args);
/* Shortens the text, or claims bytes written into reserved room. */
void buf_set_len(struct buf *buf, size_t len);
void buf_clear(struct buf *buf);
void buf_release(struct buf *buf);

/* Views that are never NULL, valid until the buffer changes. */
struct str buf_str(const struct buf *buf);
const char *buf_cstr(const struct buf *buf);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buf_detach(struct buf *buf);

#endif
