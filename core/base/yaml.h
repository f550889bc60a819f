/* One YAML document as JSON values, through libyaml. */
#ifndef CORE_BASE_YAML_H
#define CORE_BASE_YAML_H

#include "core/base/error.h"
#include "core/base/json.h"

enum {
    YAML_MOST_DEPTH = 100,
    YAML_MOST_REPEATED = 1 << 20, /* values and bytes of text that aliases may stand for */
};

/*
 * A new reference, or NULL with the line and the cause. Scalars are typed as by PyYAML's safe_load,
 * except that keys and dates stay text, infinity and NaN are null, and an integer beyond 64 bits is
 * a real. An alias shares its anchor's value.
 */
json_t *yaml_parse(struct str text, struct error *error);
/* The same, but every scalar other than null stays text, as it was written. */
json_t *yaml_parse_as_text(struct str text, struct error *error);

#endif
