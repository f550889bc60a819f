/* A literal or a regular expression to look for, line by line, in any bytes. */
#ifndef CORE_SEARCH_PATTERN_H
#define CORE_SEARCH_PATTERN_H

#include <regex.h>

#include "core/base/buf.h"
#include "core/base/error.h"

struct pattern {
    struct buf literal; /* what every match holds; in lower case if case is ignored */
    struct str seldom_escaped, never_escaped; /* its longest such parts, in JSON */
    bool ignore_case, uses_regex;
    regex_t regex;
    struct buf scratch;
};

bool pattern_init(struct pattern *pattern, const char *text, bool is_regex, bool ignore_case,
                  struct error *error);
void pattern_release(struct pattern *pattern);

/* The first match, pointing into `text`; absent if there is none. `text` starts a line. */
struct str pattern_find(struct pattern *pattern, struct str text);

/* False only if nothing matches, even once the strings of a JSON object are unescaped.
 * Several threads may ask at once. */
bool pattern_may_be_in(const struct pattern *pattern, struct str text);

#endif
