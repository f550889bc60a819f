#include "import/decode/html.h"

#include <ctype.h>
#include <gumbo.h>
#include <string.h>
#include <strings.h>

#include "core/base/buf.h"
#include "import/limits.h"

static bool needs_no_end_tag(struct str name)
{
    static const char *const names[] = {"area",   "base",  "br",    "col",  "embed",
                                        "hr",     "img",   "input", "link", "meta",
                                        "source", "track", "wbr",   "p",    "li"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == name.len && strncasecmp(names[i], name.data, name.len) == 0)
            return true;
    return false;
}

/* gumbo takes quadratic time and unbounded stack on deep nesting, so this looks first. */
static bool is_too_deep(struct str page)
{
    struct str open[MAX_NESTING];
    size_t depth = 0;
    for (size_t at; (at = str_find(page, "<")) != STR_NOT_FOUND;) {
        page = str_from(page, at + 1);
        bool closes = str_consume(&page, "/");
        struct str name = {page.data, 0};
        while (name.len < page.len && isalnum((unsigned char)page.data[name.len]))
            name.len++;
        if (!name.len || needs_no_end_tag(name))
            continue;
        if (!closes && depth == MAX_NESTING)
            return true;
        if (!closes)
            open[depth++] = name;
        /* The end of a block also ends the spans left open in it. */
        size_t inner = depth;
        while (closes && inner && !str_equal(open[inner - 1], name) &&
               str_is(open[inner - 1], "span"))
            inner--;
        if (closes && inner && str_equal(open[inner - 1], name))
            depth = inner - 1;
    }
    return false;
}

struct tree_builder {
    struct arena *arena;
    struct buf text; /* of the whole page; an element's is a slice of it */
    VEC(struct element *) elements;
    VEC(size_t) starts;
};

static struct element *build(struct tree_builder *builder, const GumboElement *from, int depth)
{
    struct element *element = arena_alloc(builder->arena, sizeof *element);
    const GumboAttribute *classes = gumbo_get_attribute(&from->attributes, "class");
    size_t start = builder->text.len;
    element->tag = gumbo_normalized_tagname(from->tag);
    element->classes = classes ? arena_strdup(builder->arena, classes->value) : "";
    for (unsigned i = 0; i < from->children.length && depth < 2 * MAX_NESTING; i++) {
        const GumboNode *node = from->children.data[i];
        if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE) {
            buf_puts(&builder->text, node->v.text.text);
        } else if (node->type == GUMBO_NODE_ELEMENT) {
            struct element *child = build(builder, &node->v.element, depth + 1);
            ARENA_PUSH(builder->arena, &element->children, child);
        }
    }
    element->text.len = builder->text.len - start;
    VEC_PUSH(&builder->elements, element);
    VEC_PUSH(&builder->starts, start);
    return element;
}

struct element *html_parse(struct arena *arena, struct str page)
{
    if (is_too_deep(page))
        return NULL;
    GumboOptions options = kGumboDefaultOptions;
    options.max_errors = 0;
    GumboOutput *output = gumbo_parse_with_options(&options, page.data, page.len);
    struct tree_builder builder = {.arena = arena};
    struct element *root = build(&builder, &output->root->v.element, 0);
    gumbo_destroy_output(&options, output);
    const char *text = arena_copy(arena, buf_str(&builder.text)).data;
    for (size_t i = 0; i < builder.elements.len; i++)
        builder.elements.items[i]->text.data = text + builder.starts.items[i];
    buf_release(&builder.text);
    VEC_RELEASE(&builder.elements);
    VEC_RELEASE(&builder.starts);
    return root;
}

bool element_has_class(const struct element *element, const char *name)
{
    for (const char *at = element->classes; *at; at += strspn(at, " \t\n")) {
        struct str word = {at, strcspn(at, " \t\n")};
        if (str_is(word, name))
            return true;
        at += word.len;
    }
    return false;
}

const struct element *element_find(const struct element *element, const char *class_or_tag)
{
    for (size_t i = 0; element && i < element->children.len; i++) {
        const struct element *child = element->children.items[i];
        if (strcmp(child->tag, class_or_tag) == 0 || element_has_class(child, class_or_tag) ||
            (child = element_find(child, class_or_tag)))
            return child;
    }
    return NULL;
}

struct str element_text_of(const struct element *element, const char *class_or_tag)
{
    const struct element *found = element_find(element, class_or_tag);
    return found ? str_trim(found->text) : (struct str){0};
}
