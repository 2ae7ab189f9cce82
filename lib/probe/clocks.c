/* The counter, the perf clock and the kernel's conversion between them. */
#include <errno.h>

#include "perf/perf.h"
#include "probe/probe.h"

#define FALLBACK "Ticks come from CLOCK_MONOTONIC_RAW, because "

static const char *const verdicts[] = {
	[VERDICT_TRUSTED] = "Ticks come from the hardware counter, which the kernel trusts.",
	[VERDICT_INVARIANT] = "Ticks come from the hardware counter, which the CPU promises to "
			      "keep at one rate; the kernel's verdict cannot be read.",
	[VERDICT_FORCED] = "Ticks come from the hardware counter, because the program or "
			   "TIMECORR_SOURCE asked for it.",
	[VERDICT_DECLINED] = FALLBACK "the program or the environment chose so; drop "
				      "TIMECORR_INIT_SYSTEM or TIMECORR_SOURCE=system.",
	[VERDICT_ABSENT] = FALLBACK "this build knows no counter that is safe to read on this CPU; "
				    "builds for x86, aarch64 and RISC-V have one.",
	[VERDICT_TRAPS] = FALLBACK "prctl(PR_SET_TSC) has made the counter fault; start the "
				   "program outside the sandbox or debugger that set it.",
	[VERDICT_DISTRUSTED] =
		FALLBACK "the kernel does not trust the counter; TIMECORR_INIT_COUNTER or "
			 "TIMECORR_SOURCE=counter overrides that, and the kernel's log says why.",
	[VERDICT_UNPROVEN] =
		FALLBACK "sysfs cannot be read and the CPU promises no constant rate; ",
	[VERDICT_ERRATIC] = FALLBACK "the counter keeps no believable rate; check the firmware's "
				     "or the hypervisor's timer settings.",
};

int timecorr_probe_counter(const struct answer *answer)
{
	const struct source *source = timecorr_source();

	timecorr_source_recheck(source);
	if (counter_lost(source))
		return answer_yes(answer,
				  "Ticks come from the hardware counter, which the kernel has "
				  "since stopped trusting; restart the program to fall back.");
	if (source->verdict == VERDICT_UNPROVEN)
		return answer_no(answer, "%s%s.", verdicts[VERDICT_UNPROVEN],
				 remedy("mount /sys, or set TIMECORR_SOURCE=counter",
					"pass TIMECORR_INIT_COUNTER to use the counter anyway"));
	return timecorr_answer(answer, uses_counter(source), "%s", verdicts[source->verdict]);
}

/* This makes the choices of measure_perf() in perf/renew.c, but leaves no page mapped. */
int timecorr_probe_perf_clock(const struct answer *answer)
{
	const struct source *source = timecorr_source();
	struct correlation correlation;
	struct timecorr_tsc_conv conv;
	int result;

	if (source->refused & 1u << RAW)
		return answer_no(answer, "The perf clock is measured against CLOCK_MONOTONIC_RAW, "
					 "which is refused; let the program read that clock.");
	timecorr_source_recheck(source);
	if (uses_counter(source) && !counter_lost(source) && timecorr_page_fetch(&conv) == 0)
		return answer_yes(answer, "The perf clock comes from the kernel's own conversion.");
	result = timecorr_correlate(&correlation);
	if (result == -ENODATA)
		return answer_no(answer,
				 "Perf events open but get no mmap records; run the program on a "
				 "Linux kernel and not on an imitation of one.");
	if (result < 0)
		return timecorr_answer_refusal(answer, result);
	return answer_yes(answer, "The perf clock is found by correlating mmap records.");
}

int timecorr_probe_kernel_conv(const struct answer *answer)
{
	struct timecorr_tsc_conv conv;
	int result = timecorr_page_fetch(&conv);

	if (result == -EOPNOTSUPP)
		return answer_no(answer,
				 "The kernel publishes no conversion, as under a paravirtual or "
				 "unstable scheduler clock, on arm32, and on RISC-V before Linux "
				 "6.6; use the correlated one, and monotonic stamps in a jitdump.");
	if (result == -EAGAIN)
		return result;
	if (result < 0)
		return timecorr_answer_refusal(answer, result);
	return answer_yes(
		answer, "The kernel publishes its conversion of the counter to perf time%s.",
		uses_counter(timecorr_source())
			? ""
			: ", but ticks are not the counter here, so it does not apply to them");
}
