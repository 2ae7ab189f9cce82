/* This stands in for perf/, thread/ and probe/, which only Linux builds. */
#include <errno.h>
#include <string.h>

#include "perf/perf.h"
#include "source/source.h"

#define FROM_CLOCK "Ticks come from the system's monotonic clock, because "

int timecorr_perf_measure(bool on_counter, const char *driver, struct timecorr_tsc_conv *conv,
			  struct timecorr_correlation *correlation)
{
	(void)on_counter, (void)driver, (void)conv, (void)correlation;
	return -ENOSYS;
}

int timecorr_page_read(const struct perf_event_mmap_page *page, struct timecorr_tsc_conv *conv)
{
	(void)page, (void)conv;
	return -ENOSYS;
}

void timecorr_perf_close(void)
{
}

void timecorr_thread_release(void)
{
}

uint64_t timecorr_thread_time(void)
{
	return timecorr_clock_ns(THREAD_CLOCK);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the public signature */
int timecorr_instructions(uint64_t *count, uint64_t *missed_ns)
{
	(void)missed_ns;
	return count ? -ENOSYS : -EINVAL;
}

static const char *explain_ticks(const struct timecorr_source *source)
{
	switch (source->verdict) {
	case VERDICT_FORCED:
		return "Ticks come from the hardware counter, because the program or "
		       "TIMECORR_SOURCE asked for it.";
	case VERDICT_DECLINED:
		return FROM_CLOCK "the program or the environment chose so; drop "
				  "TIMECORR_INIT_SYSTEM or TIMECORR_SOURCE=system.";
	case VERDICT_ABSENT:
		return FROM_CLOCK "this build knows no counter that is safe to read on this CPU; "
				  "builds for x86 and aarch64 have one.";
	case VERDICT_UNPROVEN:
		return FROM_CLOCK "the CPU promises no constant rate; TIMECORR_INIT_COUNTER or "
				  "TIMECORR_SOURCE=counter overrides that.";
	case VERDICT_ERRATIC:
		return FROM_CLOCK "the counter keeps no believable rate; check the firmware's or "
				  "the hypervisor's timer settings.";
	default: /* The other verdicts take a system that judges the counter or switches it off. */
		return "Ticks come from the hardware counter, which the CPU promises to keep at "
		       "one rate.";
	}
}

int timecorr_probe(enum timecorr_feature feature, bool *present, char *why, size_t size)
{
	const char *sentence = "This needs perf events, which only Linux has; use a build for "
			       "Linux, or keep to ticks, the system clocks and thread time.";

	if ((unsigned)feature > TIMECORR_FEATURE_EMULATOR || !present || (why && size == 0))
		return -EINVAL;
	if (feature == TIMECORR_FEATURE_NATIVE_ABI || feature == TIMECORR_FEATURE_EMULATOR)
		return -ENOSYS;
	*present = feature == TIMECORR_FEATURE_COUNTER && uses_counter(timecorr_source());
	if (feature == TIMECORR_FEATURE_COUNTER)
		sentence = explain_ticks(timecorr_source());
	if (why) {
		size_t length = (size_t)min_u64(strlen(sentence), size - 1);

		memcpy(why, sentence, length);
		why[length] = '\0';
	}
	return 0;
}
