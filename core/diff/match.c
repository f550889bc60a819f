#include "core/diff/match.h"

#include <stdint.h>

#include "core/base/memory.h"

enum {
    RARE_LIMIT = 32,  /* an item that recurs more often is no anchor */
    DEPTH_LIMIT = 48, /* lopsided splits would take quadratic time */
    COST_LIMIT = 256, /* edits that Myers's search looks ahead before it settles for the best */
};
#define NONE SIZE_MAX

struct matcher {
    struct match_item *left, *right;
    size_t *a, *b;        /* the items as integers, equal where their keys are */
    size_t *count, *last; /* by integer: its occurrences in the left of the region, and the last */
    size_t *previous;     /* by left position: the occurrence before it */
};

struct region {
    size_t a, a_end, b, b_end;
};

static size_t key_hash(struct str key)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < key.len; i++)
        hash = (hash ^ (unsigned char)key.data[i]) * 0x100000001b3;
    return (size_t)(hash ^ (hash >> 32));
}

/* An item's integer is its key's slot in a hash table with `slots` places. */
static void number_items(const struct match_item *items, size_t len, const struct str **table,
                         size_t slots, size_t *numbers)
{
    for (size_t i = 0; i < len; i++) {
        size_t slot = key_hash(items[i].key) % slots;
        while (table[slot] && !str_equal(*table[slot], items[i].key))
            slot = (slot + 1) % slots;
        table[slot] = &items[i].key;
        numbers[i] = slot;
    }
}

static void mark_changed(struct matcher *m, struct region r)
{
    for (size_t i = r.a; i < r.a_end; i++)
        m->left[i].changed = true;
    for (size_t i = r.b; i < r.b_end; i++)
        m->right[i].changed = true;
}

/*
 * Myers's search keeps a triangle: at (cost, inserted), how far into the left a path gets with
 * that many edits, of which `inserted` are insertions; NONE if it would leave the region.
 */
static size_t *reach_at(size_t *reach, size_t cost, size_t inserted)
{
    return &reach[cost * (cost + 1) / 2 + inserted];
}

static size_t right_position(struct region r, size_t a, size_t cost, size_t inserted)
{
    return r.b + (a - r.a) + 2 * inserted - cost;
}

/* Where the last edit of the best path to (cost, inserted) ends, and which kind it is. */
static size_t last_edit(size_t *reach, struct region r, size_t cost, size_t inserted, bool *inserts)
{
    size_t by_delete = inserted < cost ? *reach_at(reach, cost - 1, inserted) : NONE;
    size_t by_insert = inserted ? *reach_at(reach, cost - 1, inserted - 1) : NONE;
    by_delete = by_delete < r.a_end ? by_delete + 1 : NONE;
    if (by_insert != NONE && right_position(r, by_insert, cost, inserted) > r.b_end)
        by_insert = NONE;
    *inserts = by_delete == NONE || (by_insert != NONE && by_insert >= by_delete);
    return *inserts ? by_insert : by_delete;
}

static void mark_path(struct matcher *m, size_t *reach, struct region r, size_t cost,
                      size_t inserted)
{
    for (; cost; cost--) {
        bool inserts;
        size_t a = last_edit(reach, r, cost, inserted, &inserts);
        if (inserts)
            m->right[right_position(r, a, cost, inserted--) - 1].changed = true;
        else
            m->left[a - 1].changed = true;
    }
}

/* Marks the path that gets furthest within the cost limit. Returns what is left of the region. */
static struct region myers_advance(struct matcher *m, size_t *reach, struct region r)
{
    struct region rest = r;
    size_t best_cost = 0, best_inserted = 0;
    for (size_t cost = 0; cost <= COST_LIMIT && (rest.a < r.a_end || rest.b < r.b_end); cost++) {
        for (size_t inserted = 0; inserted <= cost; inserted++) {
            bool inserts;
            size_t a = cost ? last_edit(reach, r, cost, inserted, &inserts) : r.a;
            if (a != NONE) {
                size_t b = right_position(r, a, cost, inserted);
                while (a < r.a_end && b < r.b_end && m->a[a] == m->b[b])
                    a++, b++;
                if (a + b > rest.a + rest.b)
                    rest.a = a, rest.b = b, best_cost = cost, best_inserted = inserted;
            }
            *reach_at(reach, cost, inserted) = a;
        }
    }
    mark_path(m, reach, r, best_cost, best_inserted);
    return rest;
}

static void myers(struct matcher *m, struct region r)
{
    size_t *reach = xreallocarray(NULL, (COST_LIMIT + 1) * (COST_LIMIT + 2) / 2, sizeof *reach);
    while (r.a < r.a_end && r.b < r.b_end)
        r = myers_advance(m, reach, r);
    mark_changed(m, r);
    free(reach);
}

struct anchor {
    struct region run; /* equal on both sides */
    size_t rarity;     /* the count of its rarest item; NONE if the sides share nothing */
};

static struct anchor grow_anchor(const struct matcher *m, struct region r, size_t a, size_t b)
{
    struct region run = {a, a, b, b};
    size_t rarity = NONE;
    while (run.a > r.a && run.b > r.b && m->a[run.a - 1] == m->b[run.b - 1])
        run.a--, run.b--;
    while (run.a_end < r.a_end && run.b_end < r.b_end && m->a[run.a_end] == m->b[run.b_end])
        run.a_end++, run.b_end++;
    for (size_t i = run.a; i < run.a_end; i++)
        rarity = MIN(rarity, m->count[m->a[i]]);
    return (struct anchor){run, rarity};
}

static size_t distance(size_t x, size_t y)
{
    return x > y ? x - y : y - x;
}

static size_t off_centre(struct region run, struct region r)
{
    return distance(2 * run.a, r.a + r.a_end) + distance(2 * run.b, r.b + r.b_end);
}

static bool is_better(struct anchor new, struct anchor old, struct region r)
{
    size_t new_len = new.run.a_end - new.run.a, old_len = old.run.a_end - old.run.a;
    if (new.rarity != old.rarity)
        return new.rarity < old.rarity;
    return new_len != old_len ? new_len > old_len : off_centre(new.run, r) < off_centre(old.run, r);
}

static struct anchor find_anchor(struct matcher *m, struct region r)
{
    for (size_t a = r.a; a < r.a_end; a++) {
        m->previous[a] = m->count[m->a[a]]++ ? m->last[m->a[a]] : NONE;
        m->last[m->a[a]] = a;
    }
    struct anchor best = {.rarity = NONE};
    for (size_t b = r.b, next; b < r.b_end; b = next) {
        size_t count = m->count[m->b[b]];
        next = b + 1;
        if (count > RARE_LIMIT)
            best.rarity = MIN(best.rarity, count);
        if (!count || count > MIN(best.rarity, RARE_LIMIT))
            continue;
        for (size_t a = m->last[m->b[b]]; a != NONE; a = m->previous[a]) {
            struct anchor anchor = grow_anchor(m, r, a, b);
            if (is_better(anchor, best, r))
                best = anchor;
            next = MAX(next, anchor.run.b_end);
        }
    }
    for (size_t a = r.a; a < r.a_end; a++)
        m->count[m->a[a]] = 0;
    return best;
}

static void histogram(struct matcher *m, struct region r, int depth)
{
    while (r.a < r.a_end && r.b < r.b_end && m->a[r.a] == m->b[r.b])
        r.a++, r.b++;
    while (r.a < r.a_end && r.b < r.b_end && m->a[r.a_end - 1] == m->b[r.b_end - 1])
        r.a_end--, r.b_end--;
    struct anchor anchor = find_anchor(m, r);
    if (anchor.rarity == NONE) {
        mark_changed(m, r);
    } else if (anchor.rarity > RARE_LIMIT || depth == DEPTH_LIMIT) {
        myers(m, r);
    } else {
        histogram(m, (struct region){r.a, anchor.run.a, r.b, anchor.run.b}, depth + 1);
        histogram(m, (struct region){anchor.run.a_end, r.a_end, anchor.run.b_end, r.b_end},
                  depth + 1);
    }
}

/* Moves each pure insertion as far down as it goes, so an added function ends with its own brace.
 */
static void slide_down(struct match_item *items, size_t len, const struct match_item *other,
                       size_t other_len)
{
    for (size_t start = 0, at = 0; start < len; start++, at++) {
        size_t end = start;
        while (end < len && items[end].changed)
            end++;
        while (start < end && end < len && !other[at].changed &&
               str_equal(items[start].key, items[end].key)) {
            items[start++].changed = false;
            items[end].changed = true;
            at++;
            while (end < len && items[end].changed)
                end++;
        }
        start = end;
        while (at < other_len && other[at].changed)
            at++;
    }
}

void match_sequences(struct match_item *left, size_t left_len, struct match_item *right,
                     size_t right_len)
{
    size_t slots = 2 * (left_len + right_len) + 1;
    size_t *memory = xcalloc(2 * slots + 2 * left_len + right_len, sizeof *memory);
    struct matcher m = {.left = left, .right = right, .count = memory, .last = memory + slots};
    m.previous = m.last + slots;
    m.a = m.previous + left_len;
    m.b = m.a + left_len;

    const struct str **table = xcalloc(slots, sizeof *table);
    number_items(left, left_len, table, slots, m.a);
    number_items(right, right_len, table, slots, m.b);
    free(table);

    histogram(&m, (struct region){0, left_len, 0, right_len}, 0);
    free(memory);
    slide_down(left, left_len, right, right_len);
    slide_down(right, right_len, left, left_len);
}
