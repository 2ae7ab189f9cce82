#include "counting.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TURNS 100000

static int rivals[32];

bool expected(const char *variable)
{
	const char *value = getenv(variable);

	return value && strcmp(value, "yes") == 0;
}

void need_counts(void)
{
	char why[TIMECORR_WHY_SIZE];
	bool present = false;

	assert_int_equal(timecorr_probe(TIMECORR_FEATURE_INSTRUCTIONS, &present, why, sizeof(why)),
			 0);
	if (!present)
		skip_for_want_of("pmu", why);
}

struct count count_now(void)
{
	struct count count = { 0 };
	int result = timecorr_instructions(&count.instructions, &count.missed_ns);

	CHECK(result == (count.missed_ns != 0), "%d with %" PRIu64 " ns missed", result,
	      count.missed_ns);
	return count;
}

__attribute__((noinline)) uint64_t count_loop(uint32_t turns)
{
	uint64_t before = count_now().instructions;

	spin(turns);
	return count_now().instructions - before;
}

void expect_loops_counted(void)
{
	uint64_t missed_ns = count_now().missed_ns;
	uint64_t longer = count_loop(1 + TURNS), shorter = count_loop(1);

	if (!expected("EXPECT_EXACT")) {
		CHECK(longer > 0 && longer < UINT64_MAX / 2, "%" PRIu64, longer);
		return;
	}
	assert_int_equal(longer - shorter, TURNS * INSTRUCTIONS_PER_TURN);
	assert_int_equal(count_now().missed_ns, missed_ns);
}

unsigned perf_descriptors(int *last)
{
	DIR *table = opendir("/proc/self/fd");
	unsigned found = 0;

	CHECK(table, "%s", strerror(errno));
	for (const struct dirent *entry; (entry = readdir(table));) {
		char target[64] = "";

		if (readlinkat(dirfd(table), entry->d_name, target, sizeof(target) - 1) < 0 ||
		    !strstr(target, "[perf_event]"))
			continue;
		found++;
		if (last)
			*last = (int)strtol(entry->d_name, NULL, 10);
	}
	closedir(table);
	return found;
}

unsigned perf_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned found = 0;

	CHECK(maps, "%s", strerror(errno));
	for (char line[512]; fgets(line, sizeof(line), maps);)
		found += strstr(line, "[perf_event]") != NULL;
	fclose(maps);
	return found;
}

unsigned long address_space_pages(void)
{
	char text[32] = "";
	int fd = open("/proc/self/statm", O_RDONLY);

	CHECK(read(fd, text, sizeof(text) - 1) > 0, "%s", strerror(errno));
	close(fd);
	return strtoul(text, NULL, 10);
}

static int open_event(bool pinned)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.pinned = pinned,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	CHECK(fd >= 0, "perf_event_open: %s", strerror(errno));
	return fd;
}

int open_counter(void)
{
	return open_event(false);
}

void take_all_counters(void)
{
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		rivals[i] = open_event(true);
}

/* The kernel hands out counters as the thread is scheduled in. */
void give_counters_back(void)
{
	for (size_t i = 0; i < COUNT_OF(rivals); i++)
		close(rivals[i]);
	sleep_ns(1000000);
}

void run_thread(void *(*body)(void *argument), void *argument)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}
