#include "core/base/scan.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct str text_after(struct str text, const char *mark)
{
    size_t at = str_find(text, mark);
    return at == STR_NOT_FOUND ? (struct str){0} : str_from(text, at + strlen(mark));
}

struct str text_before(struct str text, const char *mark)
{
    return str_slice(text, 0, str_find(text, mark));
}

static bool digit_at(struct str text, size_t at)
{
    return at < text.len && isdigit((unsigned char)text.data[at]);
}

static bool char_at(struct str text, size_t at, const char *any)
{
    return at < text.len && text.data[at] && strchr(any, text.data[at]);
}

static bool groups_thousands(struct str text, size_t at)
{
    return char_at(text, at, ",") && digit_at(text, at + 1) && digit_at(text, at + 2) &&
           digit_at(text, at + 3) && !digit_at(text, at + 4);
}

struct figure figure_at(struct str text)
{
    text = str_trim(text);
    char digits[64];
    size_t at = char_at(text, 0, "-"), len = 0, most = sizeof digits - 12;
    int decimals = 0, exponent = 0;
    if (!digit_at(text, at))
        return (struct figure){NAN, NAN, text};
    for (; len < most && (digit_at(text, at) || groups_thousands(text, at)); at++)
        if (text.data[at] != ',')
            digits[len++] = text.data[at];
    if (char_at(text, at, ".") && digit_at(text, at + 1))
        for (at++; len < most && digit_at(text, at); at++, decimals++)
            digits[len++] = text.data[at];
    size_t sign = char_at(text, at + 1, "+-");
    if (char_at(text, at, "eE") && digit_at(text, at + 1 + sign)) {
        bool negative = text.data[at + 1] == '-';
        for (at += 1 + sign; exponent < 1000 && digit_at(text, at); at++)
            exponent = exponent * 10 + text.data[at] - '0';
        exponent = negative ? -exponent : exponent;
    }
    snprintf(digits + len, sizeof digits - len, "e%d", exponent - decimals);
    double value = strtod(digits, NULL);
    return (struct figure){!isfinite(value)      ? NAN
                           : text.data[0] == '-' ? -value
                                                 : value,
                           0.5 * pow(10, exponent - decimals), str_from(text, at)};
}

int64_t count_at(struct str text)
{
    double value = figure_at(text).value;
    return value >= 0 && value < 0x1p53 ? (int64_t)value : -1;
}
