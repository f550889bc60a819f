#include "core/explain/code_changes.h"

#include "core/base/units.h"

struct change_list {
    struct arena *arena;
    struct strings phrases;
};

struct kind_total {
    int64_t count;
    int64_t bits; /* the width at which most of the data moves; 0 for none */
};

static struct kind_total total_of(const struct kernel_code *kernel, enum instruction_kind kind)
{
    struct kind_total total = {0};
    double most = 0;
    VEC_EACH (entry, &kernel->mix) {
        if (entry->kind != kind || entry->count < 0 || entry->count > INT32_MAX)
            continue;
        total.count += entry->count;
        if ((double)entry->bits * (double)entry->count > most) {
            most = (double)entry->bits * (double)entry->count;
            total.bits = entry->bits;
        }
    }
    return total;
}

static void add_count(struct change_list *list, const char *noun, int64_t from, int64_t to)
{
    if (from == to || from < 0 || to < 0)
        return;
    int64_t named = from ? from : to;
    const char *things =
        arena_printf(list->arena, "%s %s%s", format_count(named).text, noun, plural(named));
    ARENA_PUSH(list->arena, &list->phrases,
               from && to ? arena_printf(list->arena, "%s became %s", things, format_count(to).text)
                          : arena_printf(list->arena, "%s %s", things, to ? "came" : "went"));
}

static void add_bytes(struct change_list *list, const char *what, int64_t from, int64_t to)
{
    if (from != to && from >= 0 && to >= 0)
        ARENA_PUSH(list->arena, &list->phrases,
                   arena_printf(list->arena, "%s of %s became %s", format_bytes(from).text, what,
                                format_bytes(to).text));
}

struct strings code_changes(const struct kernel_code *from, const struct kernel_code *to,
                            struct arena *arena)
{
    struct change_list list = {.arena = arena};
    if (!from->sass.len || !to->sass.len)
        return list.phrases;
    bool is_said[INSTRUCTION_KIND_COUNT] = {[INSTRUCTION_OTHER] = true};
    for (int kind = 0; kind < INSTRUCTION_KIND_COUNT; kind++) {
        int64_t before = total_of(from, kind).bits, after = total_of(to, kind).bits;
        if (!before || !after || before == after)
            continue;
        ARENA_PUSH(arena, &list.phrases,
                   arena_printf(arena, "%lld-bit %ss became %lld-bit", (long long)before,
                                instruction_nouns[kind], (long long)after));
        is_said[kind] = true;
    }
    add_count(&list, "register", from->registers, to->registers);
    add_bytes(&list, "local memory", from->local_bytes, to->local_bytes);
    add_bytes(&list, "spill stores", from->spill_bytes, to->spill_bytes);
    add_bytes(&list, "static shared memory", from->shared_bytes, to->shared_bytes);
    for (int kind = 0; kind < INSTRUCTION_KIND_COUNT; kind++)
        if (!is_said[kind])
            add_count(&list, instruction_nouns[kind], total_of(from, kind).count,
                      total_of(to, kind).count);
    add_count(&list, "instruction", from->instructions, to->instructions);
    return list.phrases;
}
