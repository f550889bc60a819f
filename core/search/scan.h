/* Threads that read all stored texts in their stored order, and note those that may match. */
#ifndef CORE_SEARCH_SCAN_H
#define CORE_SEARCH_SCAN_H

#include "core/search/pattern.h"
#include "core/store/store.h"

struct text_scan;

/* Covers the ids up to `last_text`. The pattern must outlast it. NULL if no thread would start. */
struct text_scan *scan_start(const char *store_path, const struct pattern *pattern,
                             int64_t last_text);
void scan_stop(struct text_scan *scan);

/* Waits a few milliseconds at most. Returns the first id not yet judged, at least `from`. */
int64_t scan_wait(struct text_scan *scan, int64_t from);

enum scan_finding {
    TEXT_CANNOT_MATCH,
    TEXT_MAY_MATCH, /* or it could not be read */
    TEXT_IS_QUOTED, /* and was not read: if it matches, so does a reply in each run that uses it */
};

enum scan_finding scan_finding(const struct text_scan *scan, int64_t text);

#endif
