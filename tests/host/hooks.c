/*
 * The inline calls where function tracers put them. This file is built with -finstrument-functions.
 */
#include <timecorr.h>

#include "test.h"

#define HOOK __attribute__((no_instrument_function))

static struct timecorr_cursor cursor;
static volatile unsigned depth, deepest, entries;
static volatile uint64_t sum;
static volatile bool tracing;

#define EVERY_INLINE_CALL(ns)                                                                      \
	(timecorr_ticks() + timecorr_ticks_ordered() + timecorr_ticks_anchored() +                 \
	 timecorr_now(TIMECORR_MONOTONIC) + timecorr_now_ordered(TIMECORR_MONOTONIC) +             \
	 (uint64_t)timecorr_cursor_convert(&cursor, timecorr_ticks(), &(ns), NULL))

HOOK void __cyg_profile_func_enter(void *function, void *caller);
HOOK void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function __attribute__((unused)),
			      void *caller __attribute__((unused)))
{
	uint64_t ns = 0;

	if (!tracing)
		return;
	entries++;
	if (++depth > deepest)
		deepest = depth;
	if (depth == 1)
		sum += EVERY_INLINE_CALL(ns);
	depth--;
}

void __cyg_profile_func_exit(void *function __attribute__((unused)),
			     void *caller __attribute__((unused)))
{
}

__attribute__((noinline)) static void traced(void)
{
	sum++;
}

CHILD_TEST(a_hook_is_not_called_by_its_own_stamps)
{
	assert_int_equal(timecorr_cursor_init(&cursor, timecorr_timeline_self(), TIMECORR_TICKS,
					      TIMECORR_MONOTONIC),
			 0);
	tracing = true;
	for (int i = 0; i < 1000; i++)
		traced();
	tracing = false;
	assert_int_equal(entries, 1000);
	assert_int_equal(deepest, 1);
}

/* That these compile is most of the test. The machine need not be able to run the second. */
#define WITH_TARGET(name, features)                                                                \
	__attribute__((target(features), used)) static uint64_t name(void)                         \
	{                                                                                          \
		uint64_t ns = 0;                                                                   \
                                                                                                   \
		return EVERY_INLINE_CALL(ns);                                                      \
	}

#if defined(__x86_64__)
WITH_TARGET(with_fewer_features, "general-regs-only")
WITH_TARGET(with_more_features, "arch=haswell")
#elif defined(__aarch64__) && !defined(__clang__)
WITH_TARGET(with_fewer_features, "general-regs-only")
WITH_TARGET(with_more_features, "arch=armv8.2-a+sve")
#endif

#ifdef __x86_64__

TEST(a_caller_with_fewer_features_runs)
{
	assert_true(with_fewer_features() > 0);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hook_is_not_called_by_its_own_stamps),
#ifdef __x86_64__
		cmocka_unit_test(a_caller_with_fewer_features_runs),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
