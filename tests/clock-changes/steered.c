#include "steered.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "bracket.h"
#include "test.h"

#define WATCH_NS (100 * NS_PER_S)
#define STAMPS 1000
/* An unsteered clock stays on one line to within a bracket's width, which is below this. */
#define LEAST_STEERING_NS 1000

static struct bracket stamps[STAMPS];
static uint64_t bounds[STAMPS];

struct timex adjust(struct timex change)
{
	CHECK(adjtimex(&change) >= 0, "adjtimex: %s", strerror(errno));
	return change;
}

void stop_steering(void)
{
	CHECK(getenv("RUN_GUEST"), "this changes clocks, so it is for a guest only");
	adjust((struct timex){ .modes = ADJ_OFFSET_SINGLESHOT });
	/* The kernel takes a new offset only while its PLL is on. */
	adjust((struct timex){ .modes = ADJ_STATUS | ADJ_OFFSET, .status = STA_PLL });
	adjust((struct timex){ .modes = ADJ_STATUS | ADJ_FREQUENCY | ADJ_TICK, .tick = 10000 });
	/* The slew for the current second has been set already. */
	sleep_ns(2 * NS_PER_S);
}

bool in_new_process(void)
{
	pid_t child = fork();

	CHECK(child >= 0, "fork: %s", strerror(errno));
	return child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0;
}

/* Returns how many results were flagged as estimates. */
static unsigned take_stamps(uint64_t sync_ns)
{
	uint64_t seed = test_seed(), due = kernel_ns(CLOCK_MONOTONIC_RAW) + sync_ns;
	size_t taken = 0, checked = 0;
	unsigned flagged = 0;

	while (checked < STAMPS) {
		uint64_t pause = random_between(&seed, 0, 2 * WATCH_NS / STAMPS);
		uint64_t now = kernel_ns(CLOCK_MONOTONIC_RAW);

		if (taken < STAMPS && (sync_ns == NO_SYNC || now + pause < due)) {
			sleep_ns(pause);
			stamps[taken++] = take_bracket();
			continue;
		}
		sleep_ns(due > now ? due - now : 0);
		due += sync_ns;
		assert_true(timecorr_sync(NULL, NULL, 0) >= 0);
		for (bool estimated; checked < taken; checked++) {
			bounds[checked] = check_bracket(timecorr_timeline_self(), &stamps[checked],
							&estimated);
			flagged += estimated;
		}
	}
	return flagged;
}

static double raw_ns(size_t stamp)
{
	return (double)(stamps[stamp].before[BRACKET_RAW] - stamps[0].before[BRACKET_RAW]);
}

/* This is CLOCK_MONOTONIC less the raw clock, counted from the first stamp. */
static double lead_ns(size_t stamp)
{
	const int monotonic = SYSTEM_CLOCKS - 1;

	return (double)(stamps[stamp].before[monotonic] - stamps[0].before[monotonic]) -
	       raw_ns(stamp);
}

/* Returns how far CLOCK_MONOTONIC strayed from the line through its first and last values. */
static uint64_t steering_ns(void)
{
	double slope = lead_ns(STAMPS - 1) / raw_ns(STAMPS - 1);
	uint64_t farthest = 0;

	for (size_t i = 0; i < STAMPS; i++) {
		uint64_t off = (uint64_t)llabs((long long)(lead_ns(i) - slope * raw_ns(i)));

		farthest = off > farthest ? off : farthest;
	}
	return farthest;
}

static int by_value(const void *one, const void *other)
{
	uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;

	return (a > b) - (a < b);
}

void check_steered_stamps(uint64_t sync_ms, bool tight)
{
	unsigned flagged;
	bool estimated;

	assert_int_equal(timecorr_init(0), 0);
	flagged = take_stamps(sync_ms * NS_PER_MS);
	/* By now the timeline has dropped some of its anchors. */
	for (size_t i = 0; i < STAMPS; i++)
		check_bracket(timecorr_timeline_self(), &stamps[i], &estimated);
	qsort(bounds, STAMPS, sizeof(*bounds), by_value);
	printf("steered by %" PRIu64 " ns; bounds: median %" PRIu64 " ns, largest %" PRIu64
	       " ns, %u of %d flagged\n",
	       steering_ns(), bounds[STAMPS / 2], bounds[STAMPS - 1], flagged, STAMPS);
	CHECK(steering_ns() >= LEAST_STEERING_NS, "nothing steered the clock");
	CHECK(!tight || (flagged == 0 && bounds[STAMPS / 2] <= NS_PER_US), "the bounds are loose");
}
