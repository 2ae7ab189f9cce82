/* timecorr show: a saved timeline in words. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli.h"
#include "stamp/digits.h"
#include "timeline/load.h"
#include "timeline/names.h"

static void print_boot_id(const struct timecorr_info *info)
{
	static const uint8_t unknown[sizeof(info->boot_id)];
	struct timecorr_info live;

	fputs("Boot:         ", stdout);
	if (memcmp(info->boot_id, unknown, sizeof(unknown)) == 0) {
		puts("unknown");
		return;
	}
	for (size_t i = 0; i < sizeof(info->boot_id); i++)
		printf("%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
		       info->boot_id[i]);
	if (timecorr_timeline_info(timecorr_timeline_self(), &live, sizeof(live)) == 0 &&
	    memcmp(info->boot_id, live.boot_id, sizeof(live.boot_id)) == 0)
		fputs(" (the current one)", stdout);
	putchar('\n');
}

static void print_instant(const struct timecorr_timeline *timeline, uint64_t raw_ns,
			  const struct clock *clock)
{
	char text[FORMAT_SIZE + 1] = "unknown";
	uint64_t value;

	if (timecorr_convert(timeline, TIMECORR_MONOTONIC_RAW, raw_ns, clock->id, &value, NULL) >=
	    0) {
		if (clock->like == TIMECORR_REALTIME)
			*format_iso(text, value) = '\0';
		else if (clock->like == TIMECORR_TICKS)
			*format_integer(text, value) = '\0';
		else
			*format_seconds(text, value) = '\0';
	}
	printf("  %30s", text);
}

static void print_clock(const struct timecorr_timeline *timeline, const struct timecorr_info *info,
			struct clock clock)
{
	printf("%-13s", clock.name);
	print_instant(timeline, info->first_raw_ns, &clock);
	print_instant(timeline, info->last_raw_ns, &clock);
	putchar('\n');
}

static void print_timeline(const struct timecorr_timeline *timeline,
			   const struct timecorr_info *info)
{
	char span[FORMAT_SIZE + 1];
	struct clock added;

	*format_seconds(span, info->last_raw_ns - info->first_raw_ns) = '\0';
	print_counter(info);
	print_boot_id(info);
	printf("Anchors:      %" PRIu64 " over %s s\n", info->anchors, span);
	printf("Breaks:       %" PRIu64 " (steps, suspends and counter jumps)\n", info->breaks);

	printf("\n%-13s  %30s  %30s\n", "Clock", "First anchor", "Last anchor");
	for (size_t i = 0; i < info->clock_count && i < COUNT_OF(info->clocks); i++)
		print_clock(timeline, info, built_in_clock((enum timecorr_clock)info->clocks[i]));
	for (int id = TIMECORR_ADDED_FIRST; added_clock(timeline, (enum timecorr_clock)id, &added);
	     id++)
		print_clock(timeline, info, added);
}

static int run_show(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct timecorr_info info;

	next_option(argc, argv, ":h", options);
	if (optind == argc)
		usage_error("name the FILE to show");

	struct timecorr_timeline *timeline = load_timelines(argv + optind, (size_t)(argc - optind));

	if (!timeline)
		return EXIT_FAILURE;

	int status = timecorr_timeline_info(timeline, &info, sizeof(info));

	if (status < 0)
		complain("%s: %s", argv[optind], strerror(-status));
	else
		print_timeline(timeline, &info);
	timecorr_timeline_free(timeline);
	return status < 0 ? EXIT_FAILURE : close_stdout();
}

const struct command show_command = {
	.name = "show",
	.arguments = "FILE...",
	.summary = "Describe a saved timeline, or several merged",
	.options = "",
	.run = run_show,
};
