/* A profiler on Windows suspends a thread wherever it is, and then makes the signal-safe calls. */
#include "test.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <windows.h>

#include "bracket.h"

#define LIVE timecorr_timeline_self()
#define NS_PER_MS UINT64_C(1000000)
#define HANG_SECONDS 120
#define SUSPENSIONS 300
#define FIRST_USES 10
/* timecorr_now() may trail a change of rate for 10 ms. */
#define NOW_SLACK_NS NS_PER_MS

static atomic_bool started, finished;

/* It returns whether the drain found the timeline locked. */
static bool make_signal_safe_calls(void)
{
	char block[TIMECORR_DRAIN_SIZE];
	int result;

	/* There are enough reads that they go from direct ones to a segment. */
	for (int i = 0; i < 200; i++) {
		enum timecorr_clock clock = i % 2 ? TIMECORR_REALTIME : TIMECORR_MONOTONIC;
		uint64_t before = kernel_ns((int)clock), now = timecorr_now_ordered(clock);

		assert_in_range(outside(now, before, kernel_ns((int)clock)), 0, NOW_SLACK_NS);
	}
	timecorr_ns_to_ticks(timecorr_ticks_to_ns(timecorr_ticks_anchored() - timecorr_ticks()));
	timecorr_thread_time();
	result = timecorr_timeline_drain(&(uint64_t){ 0 }, block, &(size_t){ sizeof(block) });
	CHECK(result >= 0 || result == -EAGAIN, "%d", result);
	return result == -EAGAIN;
}

static DWORD WINAPI use_the_library(void *unused)
{
	(void)unused;
	started = true;
	for (unsigned i = 0; !finished; i++) {
		void *block = NULL;
		uint64_t ns;

		for (int k = 0; k < 200; k++)
			timecorr_now(k % 2 ? TIMECORR_REALTIME : TIMECORR_MONOTONIC);
		timecorr_convert(LIVE, TIMECORR_TICKS, timecorr_ticks_anchored(), TIMECORR_REALTIME,
				 &ns, NULL);
		if (i % 4096 == 0)
			timecorr_timeline_save(LIVE, &block, &(size_t){ 0 });
		free(block);
	}
	return 0;
}

static HANDLE start_subject(void)
{
	HANDLE thread = CreateThread(NULL, 0, use_the_library, NULL, 0, NULL);

	CHECK(thread, "error %lu", GetLastError());
	while (!started)
		SwitchToThread();
	return thread;
}

/* Suspension is complete only once the thread's registers have been read. */
static void suspend(HANDLE thread)
{
	CONTEXT context = { .ContextFlags = CONTEXT_CONTROL };

	assert_int_equal(SuspendThread(thread), 0);
	assert_true(GetThreadContext(thread, &context));
}

static void finish(HANDLE thread)
{
	struct bracket bracket;
	bool estimated;

	finished = true;
	assert_int_equal(WaitForSingleObject(thread, INFINITE), WAIT_OBJECT_0);
	assert_false(make_signal_safe_calls());
	bracket = take_bracket();
	check_bracket(LIVE, &bracket, &estimated);
}

/*
 * It goes on until it has caught the thread with the lock, and then holds it past several anchors.
 */
static void suspend_often(const void *unused)
{
	uint64_t seed = test_seed();
	HANDLE thread = start_subject();
	int locked = 0, count = 0;

	(void)unused;
	for (; count < SUSPENSIONS || locked == 0; count++) {
		sleep_ns(random_between(&seed, 0, NS_PER_MS / 4));
		suspend(thread);
		if (make_signal_safe_calls() && locked++ == 0)
			for (int i = 0; i < 10; i++)
				assert_true(make_signal_safe_calls());
		assert_int_equal(ResumeThread(thread), 1);
	}
	printf("%d of %d suspensions held the lock\n", locked, count);
	finish(thread);
}

TEST(a_suspended_thread_holds_nobody_up)
{
	in_child(suspend_often, NULL, HANG_SECONDS);
}

static void suspend_at_once(const void *unused)
{
	HANDLE thread = start_subject();

	(void)unused;
	suspend(thread);
	make_signal_safe_calls();
	assert_int_equal(ResumeThread(thread), 1);
	finish(thread);
}

TEST(nor_does_one_in_first_use)
{
	for (int i = 0; i < FIRST_USES; i++)
		in_child(suspend_at_once, NULL, HANG_SECONDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_suspended_thread_holds_nobody_up),
		cmocka_unit_test(nor_does_one_in_first_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
