/* Numbers as people read them. An unknown value is "-". */
#ifndef CORE_BASE_UNITS_H
#define CORE_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

/* Returned by value, so `format_time(t).text` lasts to the end of the statement. */
struct label {
    char text[48];
};

/* Cut to fit. */
struct label label_of(const char *format, ...) PRINTF_LIKE(1);

struct label format_time(double microseconds);                         /* 8.74 us, 34.1 ms */
struct label format_logged_time(double microseconds, double rounding); /* ~10 us if coarse */
struct label format_duration(double seconds);                          /* 7.6s, 3m, 2h05m */
struct label format_speedup(double ratio);                             /* 6.19x */
struct label format_rough_speedup(double ratio);                       /* ~8x */
struct label format_share(double share);                               /* 32%, <1% */
struct label format_count(int64_t count);                              /* 61,219 */
struct label format_short_count(int64_t count);                        /* 74k */
struct label format_bytes(int64_t bytes);                              /* 407 MB */
struct label format_mebibytes(double bytes);                           /* 41.05 MiB */

/* Seconds since 1970 as 2026-05-11T11:59:46Z; empty if that is no date. */
struct label format_instant(double seconds);
/* Whether a time that may be off by `rounding` is to be shown as rounded. */
bool is_coarse(double microseconds, double rounding);

/* The ending of a plural. */
const char *plural(int64_t count);

#endif
