#include "gpu/build/fatbin.h"

#include <elf.h>
#include <stdint.h>
#include <string.h>

enum { KIND_PTX = 1, KIND_MACHINE_CODE = 2, ALIGNMENT = 8, BLACKWELL = 100 };
enum {
    FLAGS_LINUX_64 = 0x11,
    FLAG_ONE_ARCHITECTURE = 0x100000,
    FLAG_ONE_FAMILY = 0x200000,
    FLAG_BLACKWELL_CODE = 0x1000000,
};

struct container {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, options_offset;
    uint16_t code_minor, code_major;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, unused, uncompressed_size;
};

/* Follows some entries. At `offset` lie an empty string, and `size` bytes after that. */
struct options {
    uint32_t offset, size;
};

static void read_ptx_version(struct str ptx, struct entry *entry)
{
    struct str version = str_from(ptx, str_find(ptx, ".version "));
    char *rest;
    if (str_consume(&version, ".version ")) {
        entry->code_major = (uint16_t)strtoul(version.data, &rest, 10);
        entry->code_minor = (uint16_t)strtoul(rest + (*rest == '.'), NULL, 10);
    }
}

/* False if it lies beyond the end. */
static bool read_at(struct str bytes, size_t offset, void *into, size_t size)
{
    bytes = str_from(bytes, offset);
    return bytes.len >= size && memcpy(into, bytes.data, size);
}

/* Absent if there is none. */
static struct str elf_section(struct str elf, const char *name)
{
    Elf64_Ehdr file;
    Elf64_Shdr names, section;
    if (!read_at(elf, 0, &file, sizeof file) ||
        !read_at(elf, file.e_shoff + file.e_shstrndx * sizeof names, &names, sizeof names))
        return (struct str){0};
    for (size_t i = 0; i < file.e_shnum &&
                       read_at(elf, file.e_shoff + i * sizeof section, &section, sizeof section);
         i++)
        if (str_equal(
                str_slice(str_from(elf, names.sh_offset + section.sh_name), 0, strlen(name) + 1),
                (struct str){name, strlen(name) + 1}))
            return str_slice(str_from(elf, section.sh_offset), 0, section.sh_size);
    return (struct str){0};
}

static size_t aligned(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void add_padded(struct buf *out, struct str bytes, size_t size)
{
    buf_add(out, bytes);
    for (size_t len = bytes.len; len < size; len++)
        buf_putc(out, '\0');
}

void fatbin_wrap(struct str code, const char *architecture, struct buf *out)
{
    bool is_ptx = architecture[0] == 'c';
    char *suffix;
    long number = strtol(architecture + strcspn(architecture, "0123456789"), &suffix, 10);
    bool is_blackwell_code = !is_ptx && number >= BLACKWELL;
    /* From Blackwell on, the header repeats the section that says which cards can run the code. */
    struct str compatibility =
        is_blackwell_code ? elf_section(code, ".nv.compat") : (struct str){0};
    bool has_options = is_ptx || compatibility.len;
    struct options options = {sizeof(struct entry) + sizeof options, (uint32_t)compatibility.len};
    struct entry entry = {
        .kind = is_ptx ? KIND_PTX : KIND_MACHINE_CODE,
        .version = 0x0101,
        .header_size = has_options ? aligned(options.offset + options.size + 1) : sizeof entry,
        .size = aligned(code.len + is_ptx),
        .options_offset = has_options ? sizeof entry : 0,
        .code_major = 1,
        .code_minor = 8,
        .architecture = (uint32_t)number,
        .flags = FLAGS_LINUX_64 | (*suffix == 'a' ? FLAG_ONE_ARCHITECTURE : 0) |
                 (*suffix == 'f' ? FLAG_ONE_FAMILY : 0) |
                 (is_blackwell_code ? FLAG_BLACKWELL_CODE : 0),
    };
    if (is_ptx)
        read_ptx_version(code, &entry);
    struct container container = {0xba55ed50, 1, sizeof container, entry.header_size + entry.size};

    buf_add(out, (struct str){(const char *)&container, sizeof container});
    buf_add(out, (struct str){(const char *)&entry, sizeof entry});
    if (has_options) {
        buf_add(out, (struct str){(const char *)&options, sizeof options});
        buf_putc(out, '\0');
        add_padded(out, compatibility, entry.header_size - options.offset - 1);
    }
    add_padded(out, code, entry.size);
}
