/* Each feature has a function that gives an answer and returns 0, or returns a negative errno. */
#ifndef TIMECORR_PROBE_PROBE_H
#define TIMECORR_PROBE_PROBE_H

#include <stdbool.h>
#include <stddef.h>

/* The caller's outputs. */
struct answer {
	bool *present;
	char *why;
	size_t size;
};

/* Returns 0. The sentence must fit TIMECORR_WHY_SIZE, so every %s needs a limit. */
PRINTF_LIKE(3, 4)
int timecorr_answer(const struct answer *answer, bool present, const char *format, ...);

#define answer_yes(answer, ...) timecorr_answer(answer, true, __VA_ARGS__)
#define answer_no(answer, ...) timecorr_answer(answer, false, __VA_ARGS__)

/* Answers no, with the cause of an error from opening or mapping a perf event. */
int timecorr_answer_refusal(const struct answer *answer, int error);

/* Answers no if the error is a lack of descriptors or memory, and otherwise returns it. */
int timecorr_answer_shortage(const struct answer *answer, int error);

bool timecorr_on_android(void);
bool timecorr_on_android_emulator(void);

/* An Android developer has adb and setprop, but no root, sysctl or mount. */
static inline const char *remedy(const char *on_linux, const char *on_android)
{
	return timecorr_on_android() ? on_android : on_linux;
}

int timecorr_probe_counter(const struct answer *answer);
int timecorr_probe_perf_clock(const struct answer *answer);
int timecorr_probe_kernel_conv(const struct answer *answer);
int timecorr_probe_hw_counters(const struct answer *answer);
int timecorr_probe_instructions(const struct answer *answer);
int timecorr_probe_user_read(const struct answer *answer);
int timecorr_probe_pmu(const struct answer *answer);
int timecorr_probe_tracepoints(const struct answer *answer);
int timecorr_probe_native_abi(const struct answer *answer);
int timecorr_probe_emulator(const struct answer *answer);

#endif
