/* Text as editors and shells save it, turned into UTF-8. */
#ifndef IMPORT_DECODE_ENCODING_H
#define IMPORT_DECODE_ENCODING_H

#include "import/decode/input.h"

/*
 * Drops a byte order mark. For UTF-16 or UTF-32, marked or not, it returns `converted`, which then
 * reads `raw`; else `raw` itself. The caller releases `converted` in both cases.
 */
struct input *input_as_utf8(struct input *raw, struct input *converted);

#endif
