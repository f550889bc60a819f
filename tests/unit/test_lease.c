/* Who may use a device when. A cancelled lease tries each lock once, so nothing here waits. */
#include "tests/unit/unit.h"

#include "gpu/lease.h"

static const atomic_bool cancelled = true;

static struct lease lease_on(const char *device)
{
    struct lease lease;
    lease_init(&lease, scratch_path(device), &cancelled);
    return lease;
}

TEST(seats_are_few_and_one_job_may_need_them_all)
{
    struct lease jobs[LEASE_SEATS], late = lease_on("seats");
    for (int i = 0; i < LEASE_SEATS; i++) {
        jobs[i] = lease_on("seats");
        assert_int_equal(lease_seat_if_idle(&jobs[i]), i == 0);
        assert_true(lease_wait_for_seat(&jobs[i], false));
        assert_int_equal(lease_neighbours(&jobs[i]), i);
    }
    assert_false(lease_wait_for_seat(&late, false));
    for (int i = 0; i < LEASE_SEATS; i++) {
        assert_false(lease_wait_for_seat(&late, true));
        lease_release(&jobs[i]);
    }
    assert_true(lease_wait_for_seat(&late, true));
    lease_release(&late);
}

TEST(a_context_is_made_during_checks_and_never_during_timing)
{
    struct lease running = lease_on("turn"), next = lease_on("turn");
    assert_true(lease_wait_for_turn(&running));
    assert_false(lease_wait_for_turn(&next));
    assert_true(lease_wait_until_untimed(&next));
    assert_false(lease_wait_for_quiet(&running));
    lease_end_quiet(&next);
    assert_true(lease_wait_for_quiet(&running));
    assert_false(lease_wait_until_untimed(&next));
    lease_release(&running);
    assert_true(lease_wait_for_turn(&next) && lease_wait_for_quiet(&next));
    lease_release(&next);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seats_are_few_and_one_job_may_need_them_all),
        cmocka_unit_test(a_context_is_made_during_checks_and_never_during_timing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
