/*
 * Debian's chronyd steers the guest's clocks after a noisy reference that this test feeds it
 * through a Unix socket. Stamps are checked against brackets of the kernel's own clocks.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "steered.h"
#include "test.h"

/* The reference starts this far ahead of the system clock, and runs this much faster. */
#define REFERENCE_LEAD_NS (30 * NS_PER_MS)
#define REFERENCE_PPM 40
#define SETTLING_POLLS 8

/* By default a correction takes three polls. A fast one ends early, and restores the rate. */
#define SMOOTH "corrtimeratio 3"
#define FAST "corrtimeratio 0.01"

static const struct scenario {
	const char *name;
	uint64_t sync_ms;
	uint64_t noise_us;
	const char *correction;
	int poll;        /* chronyd corrects the clock every 2^poll seconds */
	bool from_start; /* whether stamps are taken while chronyd makes up the first lead */
} scenarios[] = {
	{ "a correction each second, a sync every 100 ms", 100, 20, SMOOTH, 0, false },
	{ "a correction each second, a sync every 1 s", 1000, 200, SMOOTH, 0, false },
	{ "a correction each second, a sync every 9 s", 9000, 2000, SMOOTH, 0, false },
	{ "a fast correction every 4 s, a sync every 100 ms", 100, 500, FAST, 2, false },
	{ "a fast correction every 4 s, a sync every 4 s", 4000, 500, FAST, 2, false },
	{ "a fast correction every 16 s, a sync every 2 s", 2000, 500, FAST, 4, false },
	{ "a fast correction every 16 s, a sync every 5 s", 5000, 500, FAST, 4, false },
	{ "the first correction, a sync every 100 ms", 100, 200, SMOOTH, 2, true },
	{ "the first correction, a sync every 5 s", 5000, 200, SMOOTH, 2, true },
};

/* The datagram of chronyd's SOCK driver. */
struct sample {
	struct timeval time;
	double offset_s;
	int pulse, leap, padding, magic;
};

static uint64_t first_raw_ns, first_wall_ns;

static int64_t reference_lead_ns(void)
{
	uint64_t elapsed = kernel_ns(CLOCK_MONOTONIC_RAW) - first_raw_ns;

	return (int64_t)(first_wall_ns + REFERENCE_LEAD_NS + elapsed +
			 elapsed * REFERENCE_PPM / 1000000 - kernel_ns(CLOCK_REALTIME));
}

static void feed(const struct sockaddr_un *address, uint64_t noise_us)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	uint64_t seed = test_seed();

	for (;; sleep_ns(NS_PER_S / 4)) {
		struct sample sample = { .magic = 0x534f434b };
		double noise_ns = (double)random_between(&seed, 0, 2 * noise_us * NS_PER_US) -
				  (double)(noise_us * NS_PER_US);

		gettimeofday(&sample.time, NULL);
		sample.offset_s = ((double)reference_lead_ns() + noise_ns) / 1e9;
		/* This fails until chronyd has made the socket. */
		(void)sendto(fd, &sample, sizeof(sample), 0, (const struct sockaddr *)address,
			     sizeof(*address));
	}
}

static void start_chronyd(const struct scenario *scenario)
{
	struct sockaddr_un address = { AF_UNIX, "" };
	char source[160], pid_file[64];

	first_raw_ns = kernel_ns(CLOCK_MONOTONIC_RAW);
	first_wall_ns = kernel_ns(CLOCK_REALTIME);
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "/tmp/reference-%d", getpid());
	(void)snprintf(source, sizeof(source), "refclock SOCK %s poll %d", address.sun_path,
		       scenario->poll);
	(void)snprintf(pid_file, sizeof(pid_file), "pidfile /tmp/chronyd-%d", getpid());
	if (in_new_process())
		feed(&address, scenario->noise_us);
	if (in_new_process()) {
		execl("/usr/sbin/chronyd", "chronyd", "-d", "-L", "2", "-u", "root", "port 0",
		      "cmdport 0", "bindcmdaddress /", pid_file, source, scenario->correction,
		      NULL);
		CHECK(false, "chronyd (give the guest --chronyd): %s", strerror(errno));
	}
}

static void run(const void *row)
{
	const struct scenario *scenario = row;

	stop_steering();
	start_chronyd(scenario);
	if (!scenario->from_start)
		sleep_ns(SETTLING_POLLS * NS_PER_S << scenario->poll);
	check_steered_stamps(scenario->sync_ms, scenario->sync_ms == 100 && !scenario->from_start);
	CHECK((uint64_t)llabs(reference_lead_ns()) < REFERENCE_LEAD_NS / 10,
	      "chronyd left the clock %" PRId64 " ns behind the reference", reference_lead_ns());
}

int main(void)
{
	return RUN_ROWS(scenarios, run);
}
