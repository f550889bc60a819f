#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "core/base/scan.h"
#include "core/base/units.h"
#include "tests/unit/unit.h"

static void assert_period(const char *text, const char *start, const char *end)
{
    assert_string_equal(format_instant(period_of(text).start).text, start);
    assert_string_equal(format_instant(period_of(text).end).text, end);
}

TEST(a_date_is_all_of_the_period_that_it_names)
{
    assert_period("2026", "2026-01-01T00:00:00Z", "2027-01-01T00:00:00Z");
    assert_period("2026-12", "2026-12-01T00:00:00Z", "2027-01-01T00:00:00Z");
    assert_period("2028/2/29", "2028-02-29T00:00:00Z", "2028-03-01T00:00:00Z");
    assert_period("2026-05-11 23:59-0130", "2026-05-12T01:29:00Z", "2026-05-12T01:30:00Z");
    assert_period("2026-05-11T08:00:07.25 UTC", "2026-05-11T08:00:07Z", "2026-05-11T08:00:08Z");
    assert_true(fmod(period_of("2026-05-11T08:00:07.25Z").start, 1) == 0.25);
}

TEST(other_text_is_no_date)
{
    static const char *const texts[] = {
        NULL, "", "May", "11/05/2026", "2026-13", "20260511", "2026-05-11T25:00", "1780000000"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_true(isnan(period_of(texts[i]).start));
}

TEST(any_instant_reads_back)
{
    unsigned seed = 1;
    for (int i = 0; i < 10000; i++) {
        double seconds = 1 + 3.0 * rand_r(&seed);
        assert_true(period_of(format_instant(seconds).text).start == seconds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_date_is_all_of_the_period_that_it_names),
        cmocka_unit_test(other_text_is_no_date),
        cmocka_unit_test(any_instant_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
