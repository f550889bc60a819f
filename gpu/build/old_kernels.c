#include "gpu/build/old_kernels.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/highlight.h"

enum { LONGEST_ARGUMENT = 400 };

/* The argument before the first comma outside brackets, where `call` is the rest of a name on. */
static struct str first_argument(struct str call)
{
    while (call.len && is_word_byte(call.data[0]))
        call = str_from(call, 1);
    call = str_trim(call);
    if (!str_consume(&call, "("))
        return (struct str){0};
    int depth = 0;
    for (size_t i = 0; i < call.len && depth >= 0; i++) {
        if (call.data[i] == ',' && !depth)
            return str_trim(str_slice(call, 0, i));
        depth += (call.data[i] == '(') - (call.data[i] == ')');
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
        struct str argument = first_argument(str_slice(rest, 0, LONGEST_ARGUMENT));
        if (!str_ends_with(argument, ".type()") && !str_ends_with(argument, "->type()"))
            continue;
        if (str_ends_with(argument, "device().type()"))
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
