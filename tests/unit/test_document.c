#include "tests/unit/unit.h"

#include "tui/widgets/document.h"

/* Some fields, a space, and a block of three lines. */
static void fill(struct document *document, size_t fields)
{
    document_init(document);
    for (size_t i = 0; i < fields; i++)
        document_field(document, 0, "field");
    section_set_text(document_heading(document, "source"), str_of("a\nb\nc\n"), FORMAT_CODE,
                     NEVER_FOLD);
}

static size_t cursor_after_refill(size_t cursor, size_t fields_before, size_t fields_after)
{
    struct document old, document;
    fill(&old, fields_before);
    old.pane.ops->count(&old.pane);
    pane_jump(&old.pane, cursor);
    fill(&document, fields_after);
    document_take_state(&document, &old);
    size_t item = document.pane.cursor.item;
    document_release(&old);
    document_release(&document);
    return item;
}

static void the_cursor_keeps_its_line_when_rows_above_come_or_go(void **state)
{
    (void)state;
    assert_int_equal(cursor_after_refill(5, 2, 2), 5);
    assert_int_equal(cursor_after_refill(5, 2, 3), 6);
    assert_int_equal(cursor_after_refill(5, 2, 1), 4);
    assert_int_equal(cursor_after_refill(3, 2, 4), 5);
}

static void a_cursor_above_the_blocks_stays(void **state)
{
    (void)state;
    assert_int_equal(cursor_after_refill(1, 2, 3), 1);
    assert_int_equal(cursor_after_refill(0, 0, 3), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cursor_keeps_its_line_when_rows_above_come_or_go),
        cmocka_unit_test(a_cursor_above_the_blocks_stays),
    };
    return cmocka_run_group_tests_name("document", tests, NULL, NULL);
}
