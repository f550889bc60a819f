#include "tui/keys.h"

#include <string.h>

const struct binding bindings[REQUEST_COUNT] = {
#define X(name, keys, hint, help) [REQUEST_##name] = {keys, hint, help},
    REQUESTS(X)
#undef X
};

const enum request common_requests[] = {
    REQUEST_DOWN,          REQUEST_UP,       REQUEST_PAGE_DOWN, REQUEST_PAGE_UP, REQUEST_HALF_DOWN,
    REQUEST_HALF_UP,       REQUEST_TOP,      REQUEST_BOTTOM,    REQUEST_FIND,    REQUEST_FIND_NEXT,
    REQUEST_FIND_PREVIOUS, REQUEST_SEARCH,   REQUEST_COPY,      REQUEST_LAYOUT,  REQUEST_MOUSE,
    REQUEST_THEME,         REQUEST_WARNINGS, REQUEST_REDRAW,    REQUEST_SUSPEND, REQUEST_HELP,
    REQUEST_BACK,          REQUEST_ESCAPE,   REQUEST_QUIT,      REQUEST_NONE,
};

bool request_has_key(enum request request, const char *key)
{
    size_t len = strlen(key);
    for (const char *name = bindings[request].keys; name && *name;) {
        size_t name_len = strcspn(name, " ");
        if (name_len == len && strncmp(name, key, len) == 0)
            return true;
        name += name_len + (name[name_len] == ' ');
    }
    return false;
}
