/*
 * A version or a task of several files, as one text, so that it is stored, hashed, searched, diffed
 * and sent like any other. Each file follows a line "=== file PATH ===", the entry file first, and
 * is followed by one added "\n". A line of a file that could be taken for such a line gets one more
 * backslash in front.
 */
#ifndef CORE_LEX_BUNDLE_H
#define CORE_LEX_BUNDLE_H

#include "core/base/arena.h"

enum { BUNDLE_MOST_FILES = 500 };

struct bundle_file {
    const char *path;
    struct str text;
};

struct bundle {
    struct bundle_file *items;
    size_t len, capacity;
};

/* Relative, with no "." or ".." in it, and nothing that a shell or a compiler reads specially. */
bool bundle_path_is_safe(struct str path);

/* Whether the line opens a file, and which. An unsafe path opens none. */
bool bundle_marker(struct str line, struct str *path);
bool is_bundle(struct str text);

/*
 * False, with nothing added, if the path is unsafe, is taken by a file or a folder of the bundle,
 * or is one too many. Neither the path nor the text is copied.
 */
bool bundle_add(struct arena *arena, struct bundle *bundle, const char *path, struct str text);
/* The file's text, or an absent one. */
struct str bundle_find(const struct bundle *bundle, const char *path);

struct str bundle_pack(struct arena *arena, const struct bundle *bundle);
/*
 * At least one file. A text that is no bundle is itself, named `path`, which is not checked. A
 * file that bundle_add refuses is left out.
 */
struct bundle bundle_unpack(struct arena *arena, struct str text, const char *path);

/* Takes the next file, as it is packed, off *rest. False unless a marker comes next. */
bool bundle_next_file(struct str *rest, struct str *path, struct str *text);
/* The first file as it is packed, or all of a text that is no bundle. */
struct str bundle_entry(struct str text);

/* "a.py, b.h and 20 more": the paths from index `first` on, for a message. */
const char *bundle_names(struct arena *arena, const struct bundle *bundle, size_t first);

/* Goes through the lines of any text, and numbers those of a bundle file by file. */
struct line_reader {
    struct str rest;
    bool in_bundle;
    struct str line; /* without its "\n" */
    struct str file; /* its path; absent in a plain text */
    size_t number;   /* from 1; 0 for a marker, and for an empty line that packing added */
};

struct line_reader line_reader_of(struct str text);
bool line_reader_next(struct line_reader *reader);
/* The lines that have a number. */
size_t count_source_lines(struct str text);

#endif
