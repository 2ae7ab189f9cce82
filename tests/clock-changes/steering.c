/* A second process steers the guest's clocks in each of the ways that time daemons do. */
#include <time.h>

#include "steered.h"
#include "test.h"

/* adjtimex counts frequency in these parts of a ppm. */
#define PPM 65536L

static uint64_t seed;

static long noise(long most)
{
	return (long)random_between(&seed, 0, 2 * (uint64_t)most) - most;
}

static void set_frequency(long frequency)
{
	adjust((struct timex){ .modes = ADJ_FREQUENCY, .freq = frequency });
}

/* This is adjtime(3), which the kernel works off within one second. */
static void small_adjtime(void)
{
	adjust((struct timex){ .modes = ADJ_OFFSET_SINGLESHOT, .offset = 80 + noise(8) });
}

static void slew_and_restore(void)
{
	set_frequency(noise(100 * PPM));
	sleep_ns(NS_PER_S);
	set_frequency(0);
}

/*
 * The two halves cancel, so anchors that are a period apart show only the 10 ppm by which this
 * daemon corrects the crystal. With no such correction they would show an unsteered clock.
 */
static void slew_there_and_back(void)
{
	set_frequency((10 + 50) * PPM);
	sleep_ns(NS_PER_S);
	set_frequency((10 - 50) * PPM);
}

static void frequency_noise(void)
{
	set_frequency(noise(2 * PPM));
}

/* As ntpd and systemd-timesyncd do, this gives the kernel an offset to work off gradually. */
static void kernel_pll(void)
{
	adjust((struct timex){ .modes = ADJ_STATUS | ADJ_NANO | ADJ_OFFSET | ADJ_TIMECONST,
			       .status = STA_PLL,
			       .offset = noise(500 * (long)NS_PER_US),
			       .constant = 0 });
}

static const struct pattern {
	const char *name;
	void (*correct)(void);
	uint64_t period_ms, sync_ms;
} patterns[] = {
	{ "adjtime every 4 s, a sync every 100 ms", small_adjtime, 4000, 100 },
	{ "adjtime every 4 s, a sync every 4 s", small_adjtime, 4000, 4000 },
	{ "adjtime every 4 s, a sync every 5 s", small_adjtime, 4000, 5000 },
	{ "adjtime every 4 s, no sync", small_adjtime, 4000, NO_SYNC },
	{ "a slew every 16 s, a sync every 100 ms", slew_and_restore, 16000, 100 },
	{ "a slew every 16 s, a sync every 2 s", slew_and_restore, 16000, 2000 },
	{ "a slew every 16 s, a sync every 5 s", slew_and_restore, 16000, 5000 },
	{ "cancelling slews every 2 s, a sync every 100 ms", slew_there_and_back, 2000, 100 },
	{ "cancelling slews every 2 s, a sync every 2 s", slew_there_and_back, 2000, 2000 },
	{ "noise at 1 Hz, a sync every 5 s", frequency_noise, 1000, 5000 },
	{ "noise at 8 Hz, a sync every 100 ms", frequency_noise, 125, 100 },
	{ "noise at 8 Hz, a sync every 1 s", frequency_noise, 125, 1000 },
	{ "the kernel's PLL, a sync every 100 ms", kernel_pll, 16000, 100 },
	{ "the kernel's PLL, a sync every 3 s", kernel_pll, 16000, 3000 },
	{ "the kernel's PLL, a sync every 10 s", kernel_pll, 16000, 10000 },
};

/* The period is kept on the raw clock, as the syncs' is, so that equal periods stay in step. */
static void steer(const struct pattern *pattern)
{
	uint64_t due = kernel_ns(CLOCK_MONOTONIC_RAW);

	seed = ~test_seed();
	for (;;) {
		uint64_t now;

		pattern->correct();
		due += pattern->period_ms * NS_PER_MS;
		now = kernel_ns(CLOCK_MONOTONIC_RAW);
		sleep_ns(due > now ? due - now : 0);
	}
}

static void run(const void *row)
{
	const struct pattern *pattern = row;

	stop_steering();
	if (in_new_process())
		steer(pattern);
	/* A daemon has been at work for some time when a program starts. */
	sleep_ns(pattern->period_ms * NS_PER_MS * 7 / 4);
	check_steered_stamps(pattern->sync_ms, pattern->sync_ms == 100);
}

int main(void)
{
	return RUN_ROWS(patterns, run);
}
