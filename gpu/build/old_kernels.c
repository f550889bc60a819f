#include "gpu/build/old_kernels.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/highlight.h"

enum { LONGEST_CALL = 400 };

/* `call` starts inside a macro's name. The type follows any extra types, as in ..._AND(kHalf, ...).
 */
static struct str type_argument(struct str call)
{
    size_t name = 0;
    while (name < call.len && is_word_byte(call.data[name]))
        name++;
    bool has_extras = str_contains(str_slice(call, 0, name), "_AND");
    call = str_trim(str_from(call, name));
    int depth = str_consume(&call, "(") ? 0 : -1;
    for (size_t i = 0, start = 0; i < call.len && depth >= 0 && call.data[i] != '"'; i++) {
        depth += (call.data[i] == '(') - (call.data[i] == ')');
        if (call.data[i] != ',' || depth)
            continue;
        struct str argument = str_trim(str_slice(call, start, i));
        if ((str_ends_with(argument, ".type()") || str_ends_with(argument, "->type()")) &&
            !str_ends_with(argument, "device().type()"))
            return argument;
        if (!has_extras)
            break;
        start = i + 1;
    }
    return (struct str){0};
}

struct str with_scalar_types(struct str source, struct arena *arena)
{
    struct buf out = {0};
    struct str rest = source;
    const char *copied = source.data;
    for (size_t at; (at = str_find(rest, "DISPATCH")) != STR_NOT_FOUND;) {
        rest = str_from(rest, at + 1);
        struct str argument = type_argument(str_slice(rest, 0, LONGEST_CALL));
        if (!argument.len)
            continue;
        const char *name = argument.data + argument.len - strlen("type()");
        buf_add(&out, (struct str){copied, (size_t)(name - copied)});
        buf_puts(&out, "scalar_");
        rest = str_from(source, (size_t)(name - source.data));
        copied = name;
    }
    struct str restored = {0};
    if (out.len) {
        buf_add(&out, str_from(source, (size_t)(copied - source.data)));
        restored = arena_copy(arena, buf_str(&out));
    }
    buf_release(&out);
    return restored;
}
