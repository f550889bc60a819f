/* UTF-16 and UTF-32 are converted here, since small containers often lack iconv's modules. */
#include "import/decode/encoding.h"

#include <string.h>
#include <utf8proc.h>

enum { SAMPLE_UNITS = 16, LONGEST_CHARACTER = 4, REPLACEMENT = 0xfffd };

struct wide_text {
    struct input *raw;
    size_t width; /* of a code unit */
    bool big_endian;
};

static uint32_t unit_at(const struct wide_text *text, struct str bytes, size_t at)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < text->width; i++)
        unit = unit << 8 |
               (unsigned char)bytes.data[at + (text->big_endian ? i : text->width - 1 - i)];
    return unit;
}

static size_t fill_from_wide_text(struct input *input, char *out, size_t room)
{
    const struct wide_text *text = input->source;
    struct str bytes = input_pull(input, text->raw, LONGEST_CHARACTER);
    size_t at = 0, len = 0;
    while (at + text->width <= bytes.len && len + LONGEST_CHARACTER <= room) {
        uint32_t code = unit_at(text, bytes, at);
        bool is_first_half = text->width == 2 && code >> 10 == 0x36, has_next = at + 4 <= bytes.len;
        if (is_first_half && !has_next && at)
            break; /* the other half comes with the next read */
        uint32_t low = is_first_half && has_next ? unit_at(text, bytes, at + 2) : 0;
        at += text->width;
        if (low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
            at += 2;
        }
        bool valid = utf8proc_codepoint_valid((int32_t)code);
        len += (size_t)utf8proc_encode_char(valid ? (int32_t)code : REPLACEMENT,
                                            (utf8proc_uint8_t *)out + len);
    }
    input_skip(text->raw, at);
    return len;
}

/* Without a byte order mark, an encoding is recognised only if the text starts with ASCII. */
static bool fits(const struct wide_text *text, struct str head)
{
    if (head.len >= text->width && unit_at(text, head, 0) == 0xfeff)
        return true;
    if (head.len < SAMPLE_UNITS * text->width)
        return false;
    for (size_t i = 0; i < SAMPLE_UNITS; i++) {
        uint32_t unit = unit_at(text, head, i * text->width);
        if (unit < '\t' || (unit > '~' && (i < 4 || unit > 0x2fff)))
            return false;
    }
    return true;
}

struct input *input_as_utf8(struct input *raw, struct input *converted)
{
    const struct wide_text choices[] = {
        {raw, 4, false}, {raw, 4, true}, {raw, 2, false}, {raw, 2, true}};
    struct str head = input_peek(raw, SAMPLE_UNITS * LONGEST_CHARACTER);
    struct input *text = raw;
    *converted = (struct input){0};
    for (size_t i = 0; i < COUNT_OF(choices) && text == raw; i++) {
        if (fits(&choices[i], head)) {
            *converted = (struct input){.fill = fill_from_wide_text, .close = free};
            converted->source = memcpy(xmalloc(sizeof *choices), &choices[i], sizeof *choices);
            text = converted;
        }
    }
    while (str_starts_with(input_peek(text, 3), "\xef\xbb\xbf"))
        input_skip(text, 3);
    return text;
}
