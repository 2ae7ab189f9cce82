/*
 * The JIT's code runs on this CPU, and its stamps are on the clock that the kernel's page allows.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <timecorr.h>

#include "example.h"
#include "test.h"

static bool kernel_converts_ticks(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1, .exclude_hv = 1 };
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, event, 0);

	return page != MAP_FAILED && page->cap_user_time_zero;
}

static bool ticks_are_the_counter(void)
{
	struct timecorr_info info;

	assert_int_equal(timecorr_timeline_info(timecorr_timeline_self(), &info, sizeof(info)), 0);
	return info.tick_source != TIMECORR_SOURCE_SYSTEM;
}

static uint64_t read_clock(bool ticks)
{
	return ticks ? timecorr_ticks_ordered() : kernel_ns(CLOCK_MONOTONIC);
}

TEST(stamps_are_in_order_on_the_right_clock)
{
	static const char *const names[] = { "short_loop", "medium_loop", "long_loop" };
	bool ticks = kernel_converts_ticks() && ticks_are_the_counter();
	uint64_t earlier = read_clock(ticks), flags, stamp;
	struct example_run run = example_run(NULL);
	char path[32], dump[512];
	uint32_t size, at = 40;
	FILE *in;

	if (strstr(run.output, "has no code"))
		skip_for_want_of("target", "the JIT has no code for this CPU");
	assert_int_equal(run.status, 0);
	snprintf(path, sizeof(path), "jit-%d.dump", run.pid);
	in = fopen(path, "rb");
	CHECK(in && fread(dump, 1, sizeof(dump), in) > at, "%s is missing or empty", path);
	fclose(in);
	memcpy(&flags, dump + 32, sizeof(flags));
	assert_int_equal(flags, ticks);
	for (size_t i = 0; i < COUNT_OF(names); i++, at += size) {
		memcpy(&size, dump + at + 4, sizeof(size));
		memcpy(&stamp, dump + at + 8, sizeof(stamp));
		assert_string_equal(dump + at + 56, names[i]);
		assert_in_range(stamp, earlier + 1, read_clock(ticks));
		earlier = stamp;
	}
}

int __wrap_main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stamps_are_in_order_on_the_right_clock),
	};

	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
