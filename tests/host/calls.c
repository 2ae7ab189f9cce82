/*
 * usage: calls [first|later FUNCTION]
 *
 * Makes one call between two marks that strace shows: as the process's first, or later, when
 * whatever it renews is due. Without arguments it makes every call, for valgrind.
 */
#include "host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After this long the reading calls take an anchor. */
#define DUE_NS (110 * MS)

static struct timecorr_tsc_conv conv = { .time_shift = 10, .time_mult = 500 };
static struct timecorr_timeline *loaded;
static struct timecorr_info info;
static struct timecorr_cursor cursor;
static struct timecorr_clock_spec spec = { .name = "device", .hz = 1000000 };
static enum timecorr_clock added = TIMECORR_ADDED_FIRST;
static uint64_t values[256];
static void *block;
static size_t size = sizeof(values);

static void probe_all(void)
{
	char why[TIMECORR_WHY_SIZE];
	bool present;

	for (int feature = 0; feature <= TIMECORR_FEATURE_EMULATOR; feature++)
		timecorr_probe((enum timecorr_feature)feature, &present, why, sizeof(why));
}

#define CALLS(X)                                                                                   \
	X(version, timecorr_version())                                                             \
	X(init, timecorr_init(0))                                                                  \
	X(release, timecorr_release())                                                             \
	X(probe, probe_all())                                                                      \
	X(ticks, timecorr_ticks())                                                                 \
	X(ticks_ordered, timecorr_ticks_ordered())                                                 \
	X(ticks_anchored, timecorr_ticks_anchored())                                               \
	X(ns_to_ticks, timecorr_ns_to_ticks(1))                                                    \
	X(now_ordered, timecorr_now_ordered(TIMECORR_REALTIME))                                    \
	X(frequency, timecorr_frequency())                                                         \
	X(ticks_to_ns, timecorr_ticks_to_ns(1))                                                    \
	X(now, timecorr_now(TIMECORR_REALTIME) + timecorr_now(TIMECORR_PERF))                      \
	X(perf_clock, timecorr_perf_clock(values))                                                 \
	X(tsc_conv_read, timecorr_tsc_conv_read(&conv, NULL))                                      \
	X(tsc_to_perf, timecorr_tsc_to_perf(&conv, 1))                                             \
	X(perf_to_tsc, timecorr_perf_to_tsc(&conv, 1))                                             \
	X(tsc_conv_encode, timecorr_tsc_conv_encode(&conv, values, &size))                         \
	X(tsc_conv_decode, timecorr_tsc_conv_decode(&conv, values, size))                          \
	X(instructions, timecorr_instructions(values, NULL))                                       \
	X(thread_time, timecorr_thread_time())                                                     \
	X(sync, timecorr_sync(NULL, NULL, 0))                                                      \
	X(convert, timecorr_convert(SELF, TIMECORR_TICKS, 1, TIMECORR_TAI, values, NULL))          \
	X(convert_array, timecorr_convert_array(SELF, TIMECORR_TICKS, values, COUNT_OF(values),    \
						TIMECORR_TAI, values, NULL))                       \
	X(cursor_init, timecorr_cursor_init(&cursor, SELF, TIMECORR_TICKS, TIMECORR_TAI))          \
	X(cursor_convert, timecorr_cursor_convert(&cursor, timecorr_ticks(), values, NULL))        \
	X(timeline_drain, timecorr_timeline_drain(&(uint64_t){ 0 }, values, &size))                \
	X(timeline_append, timecorr_timeline_append(loaded, block, size))                          \
	X(clock_add, timecorr_clock_add(&spec, &added))                                            \
	X(clock_sample,                                                                            \
	  timecorr_clock_sample(added, timecorr_ticks(), 1, timecorr_ticks() + 1000000))           \
	X(clock_find, timecorr_clock_find(SELF, spec.name, &added))                                \
	X(clock_describe, timecorr_clock_describe(SELF, added, &spec))                             \
	X(timeline_self, SELF)                                                                     \
	X(timeline_info, timecorr_timeline_info(SELF, &info, sizeof(info)))                        \
	X(timeline_save, timecorr_timeline_save(SELF, &block, &size))                              \
	X(free, timecorr_free(block))                                                              \
	X(timeline_load, timecorr_timeline_load(&loaded, block, size))                             \
	X(timeline_free, timecorr_timeline_free(loaded))
#define SELF timecorr_timeline_self()

#define DEFINE(name, call)                                                                         \
	static void call_##name(void)                                                              \
	{                                                                                          \
		(void)(call);                                                                      \
	}
CALLS(DEFINE)

#define LIST(name, call) { "timecorr_" #name, call_##name },
static const struct {
	const char *name;
	void (*call)(void);
} calls[] = { CALLS(LIST) };

static void prepare(void (*call)(void))
{
	timecorr_init(call == call_release ? TIMECORR_INIT_PERF : 0);
	if (call == call_timeline_load || call == call_timeline_free || call == call_free ||
	    call == call_timeline_append)
		call_timeline_save();
	if (call == call_timeline_free || call == call_timeline_append)
		call_timeline_load();
	if (call == call_clock_sample || call == call_clock_find || call == call_clock_describe)
		call_clock_add();
	if (call == call_cursor_convert)
		call_cursor_init();
	if (call == call_now || call == call_ticks_anchored) {
		call();
		sleep_ns(DUE_NS);
	}
}

int main(int argc, char **argv)
{
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	if (argc == 1) {
		check_everything();
		make_every_call();
		in_child_of(fork, check_everything);
		return 0;
	}
	for (size_t i = 0; argc == 3 && i < COUNT_OF(calls); i++) {
		if (strcmp(argv[2], calls[i].name) != 0)
			continue;
		if (strcmp(argv[1], "later") == 0)
			prepare(calls[i].call);
		getppid();
		calls[i].call();
		getppid();
		printf("%s\n%s\n", perf_allowed() ? "perf" : "no perf",
		       timecorr_frequency() != SECOND ? "counter" : "no counter");
		return 0;
	}
	fputs("usage: calls [first|later FUNCTION]\n", stderr);
	return 2;
}
