#include "gpu/export/cuda_strings.h"

#include <string.h>
#include <utf8proc.h>

#include "core/lex/highlight.h"

static const char preamble[] =
    "// The CUDA and C++ strings of kernel.py, for reading: rerun.py builds kernel.py itself.\n"
    "// What Python computes, such as the fields of an f-string, is not filled in.\n"
    "\n"
    "// load_inline adds these.\n"
    "#include <torch/types.h>\n"
    "#include <cuda.h>\n"
    "#include <cuda_runtime.h>\n";

/* Literals that follow each other, with at most a + between them, make one string. */
struct reader {
    struct buf *out;
    size_t line;
    struct str literal; /* the one being read, from its prefix on */
    bool in_cpp;        /* the last lexeme lay inside it */
    struct buf string;
    size_t string_line; /* 0: no string is open */
    bool string_is_cpp;
};

static void add_code_point(struct buf *out, unsigned long value)
{
    utf8proc_uint8_t bytes[4];
    utf8proc_ssize_t len = utf8proc_encode_char((utf8proc_int32_t)MIN(value, 0x110000), bytes);
    buf_add(out, (struct str){(const char *)bytes, (size_t)len});
}

/* Takes `fewest` to `most` digits at `start`, and adds the character that they number. */
static bool take_numbered(struct str *rest, size_t start, size_t fewest, size_t most, int base,
                          struct buf *out)
{
    char digits[9] = {0};
    struct str text = str_slice(*rest, start, start + most);
    memcpy(digits, text.data, text.len);
    size_t count = strspn(digits, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    if (count < fewest)
        return false;
    digits[count] = '\0';
    add_code_point(out, strtoul(digits, NULL, base));
    *rest = str_from(*rest, start + count);
    return true;
}

/* *rest follows a backslash. Python keeps the backslash of an escape that it does not know. */
static void take_escape(struct str *rest, struct buf *out)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    if (!rest->len || str_consume(rest, "\n") || str_consume(rest, "\r\n"))
        return;
    char letter = rest->data[0];
    const char *known = letter ? strchr(letters, letter) : NULL;
    size_t hex_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (known) {
        buf_putc(out, meanings[known - letters]);
        *rest = str_from(*rest, 1);
    } else if (hex_digits ? !take_numbered(rest, 1, hex_digits, hex_digits, 16, out)
                          : !take_numbered(rest, 0, 1, 3, 8, out)) {
        buf_putc(out, '\\');
    }
}

static void add_value(struct buf *out, struct str literal)
{
    bool is_raw = false, is_formatted = false;
    for (; is_word_byte(literal.data[0]); literal = str_from(literal, 1)) {
        is_raw |= (literal.data[0] | 0x20) == 'r';
        is_formatted |= (literal.data[0] | 0x20) == 'f';
    }
    const char *quote = literal.data[0] == '"' ? "\"\"\"" : "'''";
    if (!str_starts_with(literal, quote))
        quote += 2;
    str_consume(&literal, quote);
    if (str_ends_with(literal, quote))
        literal.len -= strlen(quote);
    while (literal.len) {
        if (!is_raw && str_consume(&literal, "\\")) {
            take_escape(&literal, out);
            continue;
        }
        bool is_doubled = str_starts_with(literal, "{{") || str_starts_with(literal, "}}");
        buf_putc(out, literal.data[0]);
        literal = str_from(literal, is_formatted && is_doubled ? 2 : 1);
    }
}

static void end_literal(struct reader *reader)
{
    if (reader->literal.len)
        add_value(&reader->string, reader->literal);
    reader->literal.len = 0;
}

static void end_string(struct reader *reader)
{
    end_literal(reader);
    if (reader->string_is_cpp) {
        struct str text = buf_str(&reader->string);
        str_consume(&text, "\n");
        buf_printf(reader->out, "\n// kernel.py, line %zu\n", reader->string_line);
        buf_add(reader->out, text);
        if (!str_ends_with(text, "\n"))
            buf_putc(reader->out, '\n');
    }
    buf_clear(&reader->string);
    reader->string_line = 0;
    reader->string_is_cpp = false;
}

/* A literal that holds C++ comes as its opening, the C++, and its closing; any other comes whole.
 */
static void take_lexeme(void *context, struct lexeme lexeme)
{
    struct reader *reader = context;
    if (lexeme.is_cpp || (reader->in_cpp && lexeme.syntax == SYNTAX_STRING)) {
        reader->literal.len += lexeme.text.len;
        reader->string_is_cpp = true;
    } else if (lexeme.syntax == SYNTAX_STRING) {
        end_literal(reader);
        reader->literal = lexeme.text;
        if (!reader->string_line)
            reader->string_line = reader->line;
    } else if (lexeme.kind >= LEXEME_WORD && lexeme.syntax != SYNTAX_COMMENT &&
               !str_is(lexeme.text, "+")) {
        end_string(reader);
    }
    reader->in_cpp = lexeme.is_cpp;
    for (size_t i = 0; i < lexeme.text.len; i++)
        reader->line += lexeme.text.data[i] == '\n';
}

bool export_cuda_strings(struct str python, struct buf *out)
{
    struct buf strings = {0};
    struct reader reader = {.out = &strings, .line = 1};
    lex(python, LANGUAGE_PYTHON, take_lexeme, &reader);
    end_string(&reader);
    bool found = strings.len > 0;
    if (found) {
        buf_puts(out, preamble);
        buf_add(out, buf_str(&strings));
    }
    buf_release(&reader.string);
    buf_release(&strings);
    return found;
}
