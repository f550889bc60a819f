#include "core/base/scan.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/base/memory.h"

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

/* Takes one of `marks`, if any are given, and a number from `low` to `high`. */
static bool take_part(const char **text, const char *marks, int low, int high, int *part)
{
    const char *at = *text;
    int number = 0;
    if (*marks && !(*at && strchr(marks, *at++)))
        return false;
    const char *first = at;
    while (is_digit(*at) && at - first < (high > 99 ? 4 : 2))
        number = 10 * number + *at++ - '0';
    if (at == first || number < low || number > high)
        return false;
    *text = at;
    *part = number;
    return true;
}

/* timegm is too slow for every event of a log. Years start in March, to put the leap day last. */
static double seconds_at(const int *parts)
{
    int year = parts[0] + (parts[1] - 1) / 12, month = (parts[1] - 1) % 12 + 1;
    year -= month < 3;
    int days = 365 * year + year / 4 - year / 100 + year / 400 +
               (153 * ((month + 9) % 12) + 2) / 5 + parts[2] - 719469;
    return 86400.0 * days + 3600 * parts[3] + 60 * parts[4] + parts[5];
}

struct period period_of(const char *text)
{
    static const struct {
        const char *marks;
        int low, high;
    } fields[] = {{"", 1000, 9999}, {"-/", 1, 12}, {"-/", 1, 31},
                  {"Tt _", 0, 23},  {":", 0, 59},  {":", 0, 60}};
    int parts[COUNT_OF(fields)] = {0, 1, 1};
    size_t count = 0;
    while (
        text && count < COUNT_OF(fields) &&
        take_part(&text, fields[count].marks, fields[count].low, fields[count].high, &parts[count]))
        count++;
    if (!count)
        return (struct period){NAN, NAN};
    double start = seconds_at(parts), scale = 0.1;
    parts[count - 1]++;
    double length = seconds_at(parts) - start;
    if (count == COUNT_OF(fields) && (*text == '.' || *text == ','))
        for (text++; is_digit(*text); text++, scale /= 10)
            start += (*text - '0') * scale;
    struct tm zone = {0};
    const char *end = count > 3 && *text && strcmp(text, " UTC") != 0 ? strptime(text, "%z", &zone)
                      : count > 3                                     ? ""
                                                                      : text;
    if (!end || *end)
        return (struct period){NAN, NAN};
    return (struct period){start - (double)zone.tm_gmtoff, start - (double)zone.tm_gmtoff + length};
}
