/* One source file of an extension, read far enough to split it into a host and a device side. */
#ifndef GPU_SPLIT_UNIT_H
#define GPU_SPLIT_UNIT_H

#include "core/base/error.h"
#include "core/base/map.h"
#include "gpu/split/decl.h"

/* Where a declaration runs or lives. */
enum space { SPACE_HOST = 1, SPACE_DEVICE = 2, SPACE_KERNEL = 4 };

struct unit {
    struct lexed lexed;
    struct map words;  /* a set: every word in the code and in the macros */
    struct map macros; /* name: the index of its first definition among the directives */
    struct map spaces; /* word: the spaces that it stands for, macros included */
};

/* `source` must outlast the unit. Fails if its brackets do not pair up; release it either way. */
bool unit_init(struct unit *unit, struct str source, struct error *error);
void unit_release(struct unit *unit);

bool unit_mentions(const struct unit *unit, const char *word);
/* `words` is separated by spaces. */
bool unit_mentions_any(const struct unit *unit, const char *words);
bool unit_includes(const struct unit *unit, const char *header);
/* The first #define of that name, or NULL. */
const struct directive *unit_macro(const struct unit *unit, struct str name);

/* As decl_read, but the use of a macro that expands to whole declarations is one DECL_OTHER. */
struct decl unit_read_decl(const struct unit *unit, const struct tokens *tokens, size_t start,
                           size_t end);
/* The qualifiers in its head, as `enum space` bits; 0 if it has none. */
unsigned unit_spaces(const struct unit *unit, const struct tokens *tokens, const struct decl *decl);
/* Whether the macro defines kernels or device functions, so that its body has to be split too. */
bool unit_macro_declares(const struct unit *unit, const struct directive *directive);

/* Drops tokens, and the pragmas among them. */
void unit_drop(const struct unit *unit, struct edits *edits, const struct tokens *tokens,
               size_t from, size_t end);

/*
 * The host side: kernels become stubs that launch, device functions go, and <<<...>>> becomes
 * a call. It needs gpu/cxx/host.h. Fails, with the reason, on what only nvcc can build.
 */
bool split_host(const struct unit *unit, struct buf *out, struct error *error);

/* The device side: device code, and what it or the C++ expressions in `also` refer to. */
bool split_device(const struct unit *unit, struct str also, struct buf *out, struct error *error);

#endif
