/*
 * All that the portable code needs of an operating system. A folder beside this header supplies it,
 * as target.h chooses, and generic/ has what posix/ and windows/ share. Nothing here changes errno
 * or is a cancellation point, and all is signal-safe unless it says not.
 */
#ifndef TIMECORR_OS_H
#define TIMECORR_OS_H

#include <stdatomic.h>
#include <timecorr.h>

/* Clocks */

/* These clocks are read beside those of enum timecorr_clock, and like them have Linux's numbers. */
enum {
	THREAD_CLOCK = 3,    /* the calling thread's CPU time */
	COARSE_REALTIME = 5, /* these two move together, at the system's timer tick */
	COARSE_MONOTONIC = 6
};

/* It returns 0 if the system lacks or refuses the clock. */
uint64_t timecorr_clock_ns(int clock);

/*
 * The same, for a clock that has been read before and a counter that does not trap. It hardly ever
 * fails, so it does not save errno, which is three more pages for a rare caller to touch.
 */
uint64_t timecorr_clock_again_ns(int clock);

/* It returns clock_gettime() if that takes our clocks' numbers, and otherwise NULL. */
typedef int (*clock_reader)(int clock, struct timespec *time);
clock_reader timecorr_clock_reader(void);

/*
 * How the system's clocks differ from Linux's, for which all of this is 0. At most one of the two
 * kinds of slew may be set. Either makes RAW and MONO one clock, and the first rules perf out.
 */
struct clock_traits {
	unsigned same_as_monotonic; /* bit N says that clock N is only another name for that one */
	bool wall_slewed;           /* a daemon slews REALTIME, and no other clock */
	bool raw_steered;           /* a daemon slews every clock, as there is no raw one */
	unsigned step_ns;      /* the monotonic clocks move in steps of this, if it is over 1 */
	unsigned wall_step_ns; /* and REALTIME and TAI in steps of this */
};

struct clock_traits timecorr_clock_traits(void);

/* Forks */

/*
 * Asks the system to zero these pages in every child, even of a raw clone, and returns whether it
 * will. They are aligned to TIMECORR_LARGEST_PAGE.
 */
bool timecorr_process_wipe_at_fork(void *pages, size_t size);

int timecorr_process_id(void);

/*
 * Has `child` run in each child of fork, and returns 0 or a positive errno. On Android before 6.0
 * it does nothing, so a child there is like that of a raw clone. Not signal-safe.
 */
int timecorr_process_at_fork(void (*child)(void));

/* Trust in the counter */

/* Whether reading the counter has been made to fault. Ask before the first clock is read. */
bool timecorr_clock_counter_traps(void);

/* Whether x86's CPUID has. */
bool timecorr_cpuid_traps(void);

/* From best to worst. */
enum trust {
	TRUST_DRIVES_CLOCKS, /* the system computes its clocks from the counter */
	TRUST_ON_OFFER, /* it uses a hypervisor's clock, and nothing speaks against the counter */
	TRUST_UNKNOWN,  /* it does not say */
	TRUST_NONE
};

/* `clocksource` is Linux's name for the counter, and `invariant` the CPU's promise of one rate. */
enum trust timecorr_trust_read(const char *clocksource, bool invariant);

/* The boot and the environment */

/* By how much a process's clocks differ from the machine's, modulo 2^64. RAW moves with MONO. */
struct time_namespace {
	uint64_t mono_ns, boot_ns;
	bool known;
};

struct boot {
	uint8_t id[16];
	struct time_namespace time_namespace; /* only Linux has any */
};

/* It leaves alone what the system does not say. */
void timecorr_boot_read(struct boot *boot);

/* As getenv(), but it finds nothing in a program that runs with more rights than its caller. */
const char *timecorr_environment_read(const char *name);

#endif
