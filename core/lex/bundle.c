#include "core/lex/bundle.h"

#include <string.h>

#include "core/base/buf.h"
#include "core/lex/highlight.h"

#define OPENING "=== file "
#define CLOSING " ==="
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LONGEST_PATH = 240 };

bool bundle_path_is_safe(struct str path)
{
    size_t start = 0;
    for (size_t i = 0; i <= path.len && path.len <= LONGEST_PATH; i++) {
        if (i < path.len && path.data[i] != '/') {
            if (!is_word_byte(path.data[i]) && !(path.data[i] && strchr(".-+", path.data[i])))
                return false;
            continue;
        }
        struct str name = str_slice(path, start, i);
        if (!name.len || name.data[0] == '-' || str_is(name, ".") || str_is(name, ".."))
            return false;
        start = i + 1;
    }
    return path.len <= LONGEST_PATH;
}

bool bundle_marker(struct str line, struct str *path)
{
    if (!str_consume(&line, OPENING))
        return false;
    line = str_trim(line);
    if (!str_ends_with(line, CLOSING))
        return false;
    *path = str_slice(line, 0, line.len - strlen(CLOSING));
    return bundle_path_is_safe(*path);
}

bool is_bundle(struct str text)
{
    struct str line, path;
    str_consume(&text, BYTE_ORDER_MARK);
    return str_starts_with(text, OPENING) && str_next_line(&text, &line) &&
           bundle_marker(line, &path);
}

static bool is_or_holds(const char *outer, const char *inner)
{
    struct str rest = str_of(inner);
    return str_consume(&rest, outer) && (!rest.len || rest.data[0] == '/');
}

bool bundle_add(struct arena *arena, struct bundle *bundle, const char *path, struct str text)
{
    if (bundle->len >= BUNDLE_MOST_FILES || !bundle_path_is_safe(str_of(path)))
        return false;
    VEC_EACH (file, bundle)
        if (is_or_holds(file->path, path) || is_or_holds(path, file->path))
            return false;
    ARENA_PUSH(arena, bundle, (struct bundle_file){path, text});
    return true;
}

struct str bundle_find(const struct bundle *bundle, const char *path)
{
    VEC_EACH (file, bundle)
        if (str_is(str_of(file->path), path))
            return file->text;
    return (struct str){0};
}

static bool looks_like_marker(struct str line)
{
    while (str_consume(&line, "\\"))
        continue;
    return str_starts_with(line, OPENING);
}

struct str bundle_pack(struct arena *arena, const struct bundle *bundle)
{
    struct buf packed = {0};
    VEC_EACH (file, bundle) {
        buf_printf(&packed, OPENING "%s" CLOSING "\n", file->path);
        for (struct str rest = file->text, line; str_next_line(&rest, &line);) {
            buf_puts(&packed, looks_like_marker(line) ? "\\" : "");
            buf_add(&packed, line);
            buf_putc(&packed, '\n');
        }
        if (!file->text.len || str_ends_with(file->text, "\n"))
            buf_putc(&packed, '\n');
    }
    struct str text = arena_copy(arena, buf_str(&packed));
    buf_release(&packed);
    return text;
}

bool bundle_next_file(struct str *rest, struct str *path, struct str *text)
{
    struct str marker, line, next_path;
    str_consume(rest, BYTE_ORDER_MARK);
    if (!str_next_line(rest, &marker) || !bundle_marker(marker, path))
        return false;
    *text = *rest;
    for (struct str ahead = *rest;
         str_next_line(&ahead, &line) && !bundle_marker(line, &next_path);)
        *rest = ahead;
    text->len -= rest->len;
    /* An editor may have saved the whole with other line ends. */
    bool is_crlf = str_ends_with(marker, "\r") && str_ends_with(*text, "\r\n");
    text->len -= (size_t)is_crlf + str_ends_with(*text, "\n");
    return true;
}

static struct str unescaped(struct arena *arena, struct str text)
{
    struct buf plain = {0};
    for (struct str rest = text, line; str_next_line(&rest, &line);) {
        if (looks_like_marker(line))
            str_consume(&line, "\\");
        buf_add(&plain, line);
        if (line.data + line.len < text.data + text.len)
            buf_putc(&plain, '\n');
    }
    text = arena_copy(arena, buf_str(&plain));
    buf_release(&plain);
    return text;
}

struct bundle bundle_unpack(struct arena *arena, struct str text, const char *path)
{
    struct bundle bundle = {0};
    if (!is_bundle(text)) {
        ARENA_PUSH(arena, &bundle, (struct bundle_file){path, text});
        return bundle;
    }
    for (struct str name, file;
         bundle.len < BUNDLE_MOST_FILES && bundle_next_file(&text, &name, &file);)
        bundle_add(arena, &bundle, arena_copy(arena, name).data, unescaped(arena, file));
    return bundle;
}

struct str bundle_entry(struct str text)
{
    struct str path, entry;
    return is_bundle(text) && bundle_next_file(&text, &path, &entry) ? entry : text;
}

const char *bundle_names(struct arena *arena, const struct bundle *bundle, size_t first)
{
    enum { MOST_NAMED = 12 };
    struct buf names = {0};
    size_t end = MIN(bundle->len, first + MOST_NAMED);
    for (size_t i = first; i < end; i++)
        buf_printf(&names, "%s%s", i > first ? ", " : "", bundle->items[i].path);
    if (end < bundle->len)
        buf_printf(&names, " and %zu more", bundle->len - end);
    const char *copy = arena_strdup(arena, buf_cstr(&names));
    buf_release(&names);
    return copy;
}

struct line_reader line_reader_of(struct str text)
{
    return (struct line_reader){.rest = text, .in_bundle = is_bundle(text)};
}

bool line_reader_next(struct line_reader *reader)
{
    if (!str_next_line(&reader->rest, &reader->line))
        return false;
    reader->number++;
    if (!reader->in_bundle)
        return true;
    struct str line = reader->line, ahead = reader->rest, path;
    if (!reader->file.data)
        str_consume(&line, BYTE_ORDER_MARK);
    if (bundle_marker(line, &path))
        reader->file = path, reader->number = 0;
    else if (!line.len && (!str_next_line(&ahead, &line) || bundle_marker(line, &path)))
        reader->number = 0;
    return true;
}

size_t count_source_lines(struct str text)
{
    size_t count = 0;
    for (struct line_reader reader = line_reader_of(text); line_reader_next(&reader);)
        count += reader.number > 0;
    return count;
}
