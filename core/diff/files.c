/* Two bundles are compared file by file: which file goes with which. */
#include <string.h>

#include "core/diff/parts.h"
#include "core/lex/bundle.h"

static struct str last_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return str_of(slash ? slash + 1 : path);
}

/* A plain source stands for the other side's file of the same name, or else for its entry. */
static const char *name_in(const struct bundle *other, const char *path)
{
    VEC_EACH (file, other)
        if (str_equal(last_name(file->path), last_name(path)))
            return file->path;
    return other->items[0].path;
}

static void pair_files(struct diff *diff, const struct bundle *left, const struct bundle *right)
{
    bool is_renamed = !bundle_find(left, right->items[0].path).data &&
                      !bundle_find(right, left->items[0].path).data;
    VEC_EACH (file, right) {
        const char *path = is_renamed && file == right->items ? left->items[0].path : file->path;
        ARENA_PUSH(&diff->arena, &diff->files,
                   (struct diff_file){{{bundle_find(left, path), path}, {file->text, file->path}}});
    }
    VEC_EACH (file, left)
        if (!bundle_find(right, file->path).data && !(is_renamed && file == left->items))
            ARENA_PUSH(&diff->arena, &diff->files,
                       (struct diff_file){{{file->text, file->path}, {.path = file->path}}});
}

void diff_pair_files(struct diff *diff, struct diff_source sources[2])
{
    struct bundle bundles[2];
    for (int side = 0; side < 2; side++)
        bundles[side] = bundle_unpack(
            &diff->arena, sources[side].text.data ? sources[side].text : str_of(""), NULL);
    for (int side = 0; side < 2; side++)
        if (!is_bundle(sources[side].text))
            bundles[side].items[0].path = name_in(&bundles[!side], sources[side].path);
    pair_files(diff, &bundles[DIFF_LEFT], &bundles[DIFF_RIGHT]);
    for (int side = 0; side < 2; side++) {
        struct bundle in_order = {0};
        VEC_EACH (file, &diff->files)
            if (file->side[side].text.data)
                ARENA_PUSH(&diff->arena, &in_order,
                           (struct bundle_file){file->side[side].path, file->side[side].text});
        sources[side].text = bundle_pack(&diff->arena, &in_order);
    }
}
