/* One function a feature. Each ends in an answer, or returns a negative errno without one. */
#ifndef TIMECORR_PROBE_PROBE_H
#define TIMECORR_PROBE_PROBE_H

#include <stdbool.h>
#include <stddef.h>

/* The caller's outputs. */
struct timecorr_answer {
	bool *present;
	char *why;
	size_t size;
};

/* Returns 0. The sentence must fit TIMECORR_WHY_SIZE, so every %s needs a limit. */
__attribute__((format(printf, 3, 4))) int timecorr_answer(const struct timecorr_answer *answer,
							  bool present, const char *format, ...);

/* Answers "missing", with the cause of an error from opening or mapping a perf event. */
int timecorr_answer_refusal(const struct timecorr_answer *answer, int error);

/* The same for want of descriptors or memory. Any other error is returned. */
int timecorr_answer_shortage(const struct timecorr_answer *answer, int error);

/* 0 if perf_event_open takes the most harmless of events. */
int timecorr_try_perf_open(void);

/* The PERF_SAMPLE_REGS_ABI_ of a sample of this thread in user space, or a negative errno. */
int timecorr_sample_abi(void);

int timecorr_probe_counter(const struct timecorr_answer *answer);
int timecorr_probe_perf_clock(const struct timecorr_answer *answer);
int timecorr_probe_kernel_conv(const struct timecorr_answer *answer);
int timecorr_probe_hw_counters(const struct timecorr_answer *answer);
int timecorr_probe_instructions(const struct timecorr_answer *answer);
int timecorr_probe_user_read(const struct timecorr_answer *answer);
int timecorr_probe_pmu(const struct timecorr_answer *answer);
int timecorr_probe_tracepoints(const struct timecorr_answer *answer);
int timecorr_probe_native_abi(const struct timecorr_answer *answer);
int timecorr_probe_emulator(const struct timecorr_answer *answer);

#endif
