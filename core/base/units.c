#include "core/base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "core/base/memory.h"

static const struct label unknown = {"-"};

struct label label_of(const char *format, ...)
{
    struct label label;
    va_list args;
    va_start(args, format);
    vsnprintf(label.text, sizeof label.text, format, args);
    va_end(args);
    return label;
}

static struct label three_digits(double value, const char *unit)
{
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    return label_of("%.*f%s", decimals, value, unit);
}

struct label format_time(double microseconds)
{
    if (!isfinite(microseconds))
        return unknown;
    if (microseconds < 999.5)
        return three_digits(microseconds, " us");
    if (microseconds < 999.5e3)
        return three_digits(microseconds / 1e3, " ms");
    return three_digits(microseconds / 1e6, " s");
}

bool is_coarse(double microseconds, double rounding)
{
    return rounding > 0.02 * microseconds && microseconds < 999.5;
}

struct label format_logged_time(double microseconds, double rounding)
{
    if (is_coarse(microseconds, rounding))
        return microseconds > 0 ? label_of("~%.0f us", microseconds) : label_of("<%g us", rounding);
    return format_time(microseconds);
}

struct label format_duration(double seconds)
{
    if (!isfinite(seconds))
        return unknown;
    if (seconds < 99.95)
        return label_of("%.1fs", seconds);
    double minutes = round(seconds / 60);
    if (minutes < 100)
        return label_of("%.0fm", minutes);
    return label_of("%.0fh%02.0fm", floor(minutes / 60), fmod(minutes, 60));
}

struct label format_speedup(double ratio)
{
    return isfinite(ratio) ? three_digits(ratio, "x") : unknown;
}

struct label format_rough_speedup(double ratio)
{
    return label_of(ratio < 9.95 ? "~%.2gx" : "~%.0fx", ratio);
}

struct label format_share(double share)
{
    if (!isfinite(share))
        return unknown;
    if ((share > 0 && share <= 0.005) || (share < 1 && share >= 0.995))
        return label_of(share < 0.5 ? "<1%%" : ">99%%");
    return label_of("%.0f%%", 100 * share);
}

struct label format_instant(double seconds)
{
    struct label label = {""};
    if (seconds > 0 && seconds < 1e11)
        strftime(label.text, sizeof label.text, "%Y-%m-%dT%H:%M:%SZ",
                 gmtime_r(&(time_t){(time_t)seconds}, &(struct tm){0}));
    return label;
}

struct label format_count(int64_t count)
{
    if (count < 0)
        return unknown;
    if (count < 1000)
        return label_of("%" PRId64, count);
    return label_of("%s,%03d", format_count(count / 1000).text, (int)(count % 1000));
}

struct label format_short_count(int64_t count)
{
    if (count < 1000)
        return format_count(count);
    double value = (double)count / 1000;
    const char *suffix = "kMGT";
    for (; value >= 999.5 && suffix[1]; suffix++)
        value /= 1000;
    return label_of("%.*f%c", value < 9.95, value, *suffix);
}

struct label format_bytes(int64_t bytes)
{
    static const char *const units[] = {" kB", " MB", " GB", " TB"};
    if (bytes < 1000)
        return bytes < 0 ? unknown : label_of("%" PRId64 " B", bytes);
    double value = (double)bytes / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return three_digits(value, units[unit]);
}

struct label format_mebibytes(double bytes)
{
    return bytes >= 0 ? label_of("%.*f MiB", bytes < 1e9 ? 2 : 0, bytes / 0x1p20) : unknown;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
