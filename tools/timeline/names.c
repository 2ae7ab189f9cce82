#include "names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/cli.h"
#include "common/seccomp.h"
#include "stamp/digits.h"

#define NAME_IN(names, value)                                                                      \
	((value) < COUNT_OF(names) && (names)[value] ? (names)[value] : "unknown")

static const char *const clock_names[] = {
	[TIMECORR_REALTIME] = "realtime",
	[TIMECORR_MONOTONIC] = "monotonic",
	[TIMECORR_MONOTONIC_RAW] = "monotonic_raw",
	[TIMECORR_BOOTTIME] = "boottime",
	[TIMECORR_TAI] = "tai",
	[TIMECORR_TICKS] = "ticks",
	[TIMECORR_PERF] = "perf",
};

const char *clock_name(enum timecorr_clock clock)
{
	return NAME_IN(clock_names, (size_t)clock);
}

static bool spells(const char *typed, const char *name)
{
	while (*name && (*typed == '-' ? '_' : tolower((unsigned char)*typed)) == *name) {
		typed++;
		name++;
	}
	return !*typed && !*name;
}

bool clock_by_name(const char *name, enum timecorr_clock *clock)
{
	static const char prefix[] = "clock_";
	static const struct {
		const char *name;
		enum timecorr_clock clock;
	} kernel_names[] = { { "mono", TIMECORR_MONOTONIC },
			     { "mono_raw", TIMECORR_MONOTONIC_RAW },
			     { "boot", TIMECORR_BOOTTIME } };

	if (strncasecmp(name, prefix, strlen(prefix)) == 0)
		name += strlen(prefix);
	for (size_t i = 0; i < COUNT_OF(clock_names); i++) {
		if (clock_names[i] && spells(name, clock_names[i])) {
			*clock = (enum timecorr_clock)i;
			return true;
		}
	}
	for (size_t i = 0; i < COUNT_OF(kernel_names); i++) {
		if (spells(name, kernel_names[i].name)) {
			*clock = kernel_names[i].clock;
			return true;
		}
	}
	*clock = TIMECORR_TICKS;
	return names_tsc(name);
}

bool names_tsc(const char *name)
{
	return spells(name, "tsc") || spells(name, "x86_tsc");
}

bool names_local(const char *name)
{
	return spells(name, "local");
}

struct clock built_in_clock(enum timecorr_clock id)
{
	struct clock clock = { .id = id, .like = id };

	snprintf(clock.name, sizeof(clock.name), "%s", clock_name(id));
	return clock;
}

bool added_clock(const struct timecorr_timeline *timeline, enum timecorr_clock id,
		 struct clock *clock)
{
	struct timecorr_clock_spec spec;
	struct timecorr_info info = { 0 };
	uint64_t last = UINT64_MAX;

	if (id < TIMECORR_ADDED_FIRST || timecorr_clock_describe(timeline, id, &spec) < 0)
		return false;
	timecorr_timeline_info(timeline, &info, sizeof(info));
	timecorr_convert(timeline, TIMECORR_MONOTONIC_RAW, info.last_raw_ns, id, &last, NULL);
	clock->id = id;
	/* A clock with no sample is refused later, for that reason and not for its form. */
	clock->like = spec.hz != NS_PER_S        ? TIMECORR_TICKS
		      : last >= LATEST_UPTIME_NS ? TIMECORR_REALTIME
						 : TIMECORR_MONOTONIC;
	memcpy(clock->name, spec.name, sizeof(clock->name));
	return true;
}

/* A timeline's own name for an added clock comes before another spelling of a built-in one. */
bool find_clock(const struct timecorr_timeline *timeline, const char *name, struct clock *clock)
{
	enum timecorr_clock id;

	if (timecorr_clock_find(timeline, name, &id) == 0 && added_clock(timeline, id, clock))
		return true;
	if (!clock_by_name(name, &id))
		return false;
	*clock = built_in_clock(id);
	return true;
}

bool is_moved_by_namespace(const struct timecorr_timeline *timeline, const struct clock *clock)
{
	struct timecorr_info info;

	return (clock->id == TIMECORR_MONOTONIC || clock->id == TIMECORR_MONOTONIC_RAW ||
		clock->id == TIMECORR_BOOTTIME) &&
	       timecorr_timeline_info(timeline, &info, sizeof(info)) == 0 &&
	       info.flags & TIMECORR_INFO_NAMESPACED;
}

const char *backend_name(uint32_t backend)
{
	static const char *const names[] = {
		[TIMECORR_BACKEND_GENERIC] = "generic", [TIMECORR_BACKEND_X86] = "x86",
		[TIMECORR_BACKEND_AARCH64] = "aarch64", [TIMECORR_BACKEND_RISCV] = "riscv",
		[TIMECORR_BACKEND_ARM] = "arm",
	};

	return NAME_IN(names, backend);
}

const char *tick_source_name(uint32_t source)
{
	static const char *const names[] = {
		[TIMECORR_SOURCE_SYSTEM] = "system",
		[TIMECORR_SOURCE_RDTSC] = "rdtsc",
		[TIMECORR_SOURCE_CNTVCT] = "cntvct",
		[TIMECORR_SOURCE_RDTIME] = "rdtime",
	};

	return NAME_IN(names, source);
}

const char *frequency_origin_name(uint32_t origin)
{
	static const char *const names[] = {
		[TIMECORR_ORIGIN_SYSTEM] = "system", [TIMECORR_ORIGIN_MEASURED] = "measured",
		[TIMECORR_ORIGIN_CPUID] = "cpuid",   [TIMECORR_ORIGIN_HYPERVISOR] = "hypervisor",
		[TIMECORR_ORIGIN_CNTFRQ] = "cntfrq", [TIMECORR_ORIGIN_TIMEBASE] = "timebase",
	};

	return NAME_IN(names, origin);
}

void print_counter(const struct timecorr_info *info)
{
	printf("Backend:      %s\n", backend_name(info->backend));
	printf("Tick source:  %s%s\n", tick_source_name(info->tick_source),
	       info->flags & TIMECORR_INFO_DISTRUSTED ? ", which the kernel distrusts" : "");
	printf("Frequency:    %" PRIu64 " Hz +- %" PRIu64 " ppb (%s)", info->frequency_hz,
	       info->frequency_error_ppb, frequency_origin_name(info->frequency_origin));
	if (info->stated_hz && info->stated_hz != info->frequency_hz)
		printf("; the machine states %" PRIu64 " Hz", info->stated_hz);
	printf("\nResolution:   %" PRIu64 " ns\n", info->resolution_ns);
}

bool is_dangerous(enum timecorr_clock clock)
{
	return clock == TIMECORR_PERF && danger_of_perf();
}

const char *explain_clock_error(enum timecorr_clock clock, int error)
{
	static char why[TIMECORR_WHY_SIZE];
	bool present;

	if (is_dangerous(clock))
		return danger_of_perf();
	if (clock != TIMECORR_PERF ||
	    timecorr_probe(TIMECORR_FEATURE_PERF_CLOCK, &present, why, sizeof(why)) < 0 || present)
		return strerror(-error);
	return why;
}
