/* timecorr probe: what works on this machine, for people and as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/cli.h"
#include "common/seccomp.h"
#include "timeline/names.h"

/* A read's cost is the best of several rounds, each too short to be preempted often. */
#define COST_ROUNDS 20
#define COST_READS 2000

static const char *const feature_names[] = {
	[TIMECORR_FEATURE_COUNTER] = "counter",
	[TIMECORR_FEATURE_PERF_CLOCK] = "perf_clock",
	[TIMECORR_FEATURE_KERNEL_TSC_CONV] = "kernel_tsc_conv",
	[TIMECORR_FEATURE_HW_COUNTERS] = "hw_counters",
	[TIMECORR_FEATURE_INSTRUCTIONS] = "instructions",
	[TIMECORR_FEATURE_USER_PMU_READ] = "user_pmu_read",
	[TIMECORR_FEATURE_PMU] = "pmu",
	[TIMECORR_FEATURE_TRACEPOINTS] = "tracepoints",
	[TIMECORR_FEATURE_NATIVE_ABI] = "native_abi",
	[TIMECORR_FEATURE_EMULATOR] = "emulator",
};

struct answer {
	bool known;
	bool present;
	char why[TIMECORR_WHY_SIZE];
};

struct findings {
	struct utsname system;
	struct timecorr_info info;
	double ticks_cost_ns;
	double now_cost_ns;
	bool has_perf;
	uint64_t perf_error_ns;
	struct answer answers[COUNT_OF(feature_names)];
};

static double read_cost_ns(enum timecorr_clock clock)
{
	uint64_t best = UINT64_MAX;

	for (int round = 0; round < COST_ROUNDS; round++) {
		uint64_t start = timecorr_ticks_ordered();

		for (int i = 0; i < COST_READS; i++) {
			volatile uint64_t value = clock == TIMECORR_TICKS
							  ? timecorr_ticks()
							  : timecorr_now(TIMECORR_MONOTONIC);
			(void)value;
		}

		uint64_t ticks = timecorr_ticks_ordered() - start;

		if (ticks < best)
			best = ticks;
	}
	return (double)timecorr_ticks_to_ns(best) / COST_READS;
}

/* The bound from ticks to perf time, for an instant between two correlations. */
static bool find_perf_error(uint64_t *error_ns)
{
	const enum timecorr_clock perf = TIMECORR_PERF;
	uint64_t ns;

	if (danger_of_perf() || timecorr_init(TIMECORR_INIT_PERF) < 0)
		return false;

	uint64_t ticks = timecorr_ticks_ordered();

	return timecorr_sync(&perf, &ns, 1) >= 0 &&
	       timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks, perf, &ns,
				error_ns) >= 0;
}

static void ask_feature(enum timecorr_feature feature, struct answer *answer)
{
	if (feature >= TIMECORR_FEATURE_PERF_CLOCK && feature <= TIMECORR_FEATURE_USER_PMU_READ &&
	    danger_of_perf()) {
		*answer = (struct answer){ .known = true, .present = false };
		snprintf(answer->why, sizeof(answer->why), "%s", danger_of_perf());
		return;
	}

	int status = timecorr_probe(feature, &answer->present, answer->why, sizeof(answer->why));

	answer->known = status >= 0;
	if (!answer->known)
		snprintf(answer->why, sizeof(answer->why), "It cannot be told: %s.",
			 strerror(-status));
}

static void print_text(const struct findings *found)
{
	printf("Version:      %s, %zu-bit\n", timecorr_version(), 8 * sizeof(void *));
	printf("Kernel:       %s on %s\n", found->system.release, found->system.machine);
	print_counter(&found->info);
	printf("Read cost:    %.1f ns for timecorr_ticks, %.1f ns for timecorr_now\n",
	       found->ticks_cost_ns, found->now_cost_ns);
	if (found->has_perf)
		printf("Perf clock:   +- %" PRIu64 " ns from ticks\n\n", found->perf_error_ns);
	else
		puts("Perf clock:   unavailable\n");
	for (size_t i = 0; i < COUNT_OF(feature_names); i++) {
		const struct answer *answer = &found->answers[i];
		const char *verdict = answer->present ? "yes" : "no";

		printf("%-16s %-4s %s\n", feature_names[i], answer->known ? verdict : "?",
		       answer->why);
	}
}

/* The kernel promises no encoding for its strings, so bytes past ASCII are escaped one by one. */
static void print_json_string(const char *text)
{
	putchar('"');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at == '"' || *at == '\\')
			printf("\\%c", *at);
		else if (*at < ' ' || *at > '~')
			printf("\\u%04x", *at);
		else
			putchar(*at);
	}
	putchar('"');
}

static void print_string_member(const char *key, const char *text)
{
	printf("  \"%s\": ", key);
	print_json_string(text);
	puts(",");
}

static void print_number_member(const char *key, uint64_t number, bool known)
{
	if (known)
		printf("  \"%s\": %" PRIu64 ",\n", key, number);
	else
		printf("  \"%s\": null,\n", key);
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void print_json(const struct findings *found)
{
	const struct timecorr_info *info = &found->info;

	puts("{");
	print_string_member("version", timecorr_version());
	print_number_member("bits", 8 * sizeof(void *), true);
	print_string_member("kernel", found->system.release);
	print_string_member("machine", found->system.machine);
	print_string_member("backend", backend_name(info->backend));
	print_string_member("tick_source", tick_source_name(info->tick_source));
	printf("  \"distrusted\": %s,\n", json_bool(info->flags & TIMECORR_INFO_DISTRUSTED));
	print_number_member("frequency_hz", info->frequency_hz, true);
	print_number_member("frequency_error_ppb", info->frequency_error_ppb, true);
	print_string_member("frequency_origin", frequency_origin_name(info->frequency_origin));
	print_number_member("stated_hz", info->stated_hz, info->stated_hz != 0);
	print_number_member("resolution_ns", info->resolution_ns, true);
	printf("  \"ticks_cost_ns\": %.1f,\n", found->ticks_cost_ns);
	printf("  \"now_cost_ns\": %.1f,\n", found->now_cost_ns);
	print_number_member("perf_error_ns", found->perf_error_ns, found->has_perf);
	puts("  \"features\": {");
	for (size_t i = 0; i < COUNT_OF(feature_names); i++) {
		const struct answer *answer = &found->answers[i];

		printf("    \"%s\": { \"present\": %s, \"why\": ", feature_names[i],
		       answer->known ? json_bool(answer->present) : "null");
		print_json_string(answer->why);
		puts(i + 1 < COUNT_OF(feature_names) ? " }," : " }");
	}
	puts("  }\n}");
}

static int run_probe(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'j' },
						 { "help", no_argument, NULL, 'h' },
						 { 0 } };
	struct findings found = { 0 };
	bool json = false;

	while (next_option(argc, argv, ":h", options) != -1)
		json = true;
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);

	uname(&found.system);
	found.ticks_cost_ns = read_cost_ns(TIMECORR_TICKS);
	found.now_cost_ns = read_cost_ns(TIMECORR_MONOTONIC);
	found.has_perf = find_perf_error(&found.perf_error_ns);
	for (size_t i = 0; i < COUNT_OF(feature_names); i++)
		ask_feature((enum timecorr_feature)i, &found.answers[i]);
	timecorr_timeline_info(timecorr_timeline_self(), &found.info, sizeof(found.info));

	if (json)
		print_json(&found);
	else
		print_text(&found);
	return close_stdout();
}

const struct command probe_command = {
	.name = "probe",
	.arguments = "[--json]",
	.summary = "Say what works on this machine, and how to get what does not",
	.options = "  --json              print one JSON object\n",
	.run = run_probe,
};
