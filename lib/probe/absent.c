/* This stands in for the rest of the folder on a system without perf. */
#include <errno.h>
#include <string.h>

#include "clock/clock.h"

#define FROM_CLOCK "Ticks come from the system's monotonic clock, because "

static const char *explain_ticks(const struct source *source)
{
	timecorr_source_recheck(source);
	if (counter_lost(source))
		return "Ticks come from the hardware counter, which the system has since dropped; "
		       "restart the program to fall back.";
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
	case VERDICT_DISTRUSTED:
		return FROM_CLOCK "the system does not use the counter; TIMECORR_INIT_COUNTER or "
				  "TIMECORR_SOURCE=counter overrides that.";
	case VERDICT_UNPROVEN:
		return FROM_CLOCK "the CPU promises no constant rate; TIMECORR_INIT_COUNTER or "
				  "TIMECORR_SOURCE=counter overrides that.";
	case VERDICT_ERRATIC:
		return FROM_CLOCK "the counter keeps no believable rate; check the firmware's or "
				  "the hypervisor's timer settings.";
	default:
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
