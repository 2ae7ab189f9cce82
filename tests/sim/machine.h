/*
 * A simulated machine under the shipping library. The linker's --wrap hands it every read of a
 * clock, of the counter and of sysfs, and every perf measurement.
 */
#ifndef MACHINE_H
#define MACHINE_H

#include "arch/arch.h"
#include "timeline/anchor.h"

struct machine {
	uint64_t hz;      /* the counter's real rate */
	uint64_t step_hz; /* how often it really moves; 0 for every tick */
	uint64_t first_tick;
	uint64_t stated_hz;
	bool variant;        /* the CPU promises no constant rate */
	bool real_describe;  /* let the backend describe it, from recorded CPUID leaves */
	const char *current; /* sysfs; NULL where it is missing */
	const char *available;
	uint64_t read_ns;       /* what a read of a clock costs, before jitter */
	uint64_t preempt_every; /* one read in this many is preempted; 0 for none */
	uint64_t wild_every;    /* one read of the counter in this many is wrong */
	int64_t perf_drift_ppb;
	bool has_page;
	bool no_coarse; /* the coarse clocks are not exact, as in some sandboxes */
	int perf_error; /* what perf calls fail with, or 0 */
};

#define MACHINE_PERF_ERROR_NS 400

/* The counter during a suspend. */
enum sleeping_counter {
	COUNTER_RESETS,
	COUNTER_STOPS,
	COUNTER_RUNS_ON,
	COUNTER_AND_PERF_RUN_ON /* as in suspend-to-idle on x86 */
};

/* Every clock at one instant. */
struct instant {
	uint64_t value[COLUMNS];
};

/* May be changed while it runs, but for the counter's fields. */
extern struct machine machine;
extern unsigned machine_perf_calls;

/* A 2.45 GHz counter that the kernel trusts, moving every 10 ns. */
struct machine usual_machine(void);
void machine_boot(struct machine description, uint64_t seed);

/* The truth, at no cost in time. */
struct instant machine_now(void);
void machine_run(uint64_t ns);

void machine_slew(int64_t ppb);
void machine_set_time(int64_t ns);
void machine_leap_second(void);
void machine_suspend(uint64_t ns, enum sleeping_counter counter);
/* The counter alone moves, and goes on at `hz`, as when a snapshot is restored. */
void machine_jump_counter(int64_t ns, uint64_t hz);
/* The raw clock's rate against the counter, where another oscillator drives it. */
void machine_drift_raw(int64_t ppb);
void machine_enter_namespace(int64_t offset_ns);

/* Fails unless the truth is within the bound. Returns the call's status and the bound. */
int check_conversion(const struct timecorr_timeline *timeline, const struct instant *instant,
		     int from, int to, uint64_t *error_ns);

/* The live timeline, saved and loaded. */
struct timecorr_timeline *reloaded(void);
struct timecorr_info live_info(void);

#endif
