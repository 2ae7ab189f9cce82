/*
 * A fake CPU and kernel under the shipping library, for one thread. The linker puts it in the place
 * of the few functions of lib/os and lib/arch that seam.c lists. Time passes only as the library
 * reads a clock or makes a system call, and in machine_run().
 */
#ifndef MACHINE_H
#define MACHINE_H

#include <timecorr.h>

#define DEVICES "/sys/bus/event_source/devices/"

/* Zero is a machine with a 2.45 GHz counter, one PMU that only read() reads, and no sysfs. */
struct machine {
	/* The counter. These three must not change while the machine runs. */
	uint64_t hz;      /* its real rate */
	uint64_t step_hz; /* how often it really moves; 0 for every tick */
	uint64_t first_tick;

	uint64_t stated_hz;
	bool variant;       /* the CPU promises no constant rate */
	bool no_counter;    /* the CPU has no instruction that reads it */
	bool counter_traps; /* prctl(PR_SET_TSC) has switched it off */
	bool real_describe; /* the real backend describes it, from `leaves` */
	struct machine_leaf {
		uint32_t number, eax, ebx, ecx, edx;
	} leaves[6];            /* of CPUID; all others are zero */
	const char *hypervisor; /* the 12 bytes of its signature in CPUID */
	uint64_t wild_every;    /* one read of the counter in this many is wrong */

	/* The clocks. */
	enum {
		LINUX,
		WINDOWS, /* only the wall clock is slewed, and the monotonic one counts sleep */
		MACOS,   /* the same, but only BOOTTIME counts sleep */
		BSD      /* every clock is slewed */
	} system;
	unsigned step_ns, wall_step_ns; /* of the monotonic and the wall clocks; 0 for 1 ns */
	uint64_t read_ns;               /* what a read costs, before jitter */
	uint64_t preempt_every;         /* one read in this many is preempted; 0 for none */
	unsigned refused_clocks;        /* bit N set: clock_gettime(N) fails with EINVAL */
	bool no_coarse;                 /* the coarse clocks are not exact, as in some sandboxes */
	uint64_t jiffy_ns;              /* 0 for 4 ms */
	uint64_t cpu_clock_ns; /* added to a read of the CPU clock, to shorten a wait on it */

	/* The perf clock. */
	bool has_page; /* the kernel publishes its conversion from the counter */
	int64_t perf_drift_ppb;
	uint64_t perf_step_ns; /* 0 for 1 ns */
	uint64_t stamp_ns;     /* between two events' stamps of one record, on average; 0 for 400 */
	unsigned lost_records; /* this many calls of mprotect write none */

	/* Files: "PATH=TEXT", or "PATH!" for one that is denied. A directory's stand together. */
	const char *files[12];
	const char *current; /* the clocksources in sysfs; NULL where the file is missing */
	const char *available;

	/* Errors, which are positive. */
	int file_error;         /* of opening any file */
	int filter_error;       /* of perf_event_open, before the kernel sees it */
	int open_error;         /* of opening any event, */
	int clockid_error;      /* one that chooses its clock, */
	int hardware_error;     /* any hardware event, */
	int instructions_error; /* or the one that counts instructions */
	int map_error;          /* of mapping an event */

	/* The process. */
	const char *uname; /* NULL for the real one, with the real madvise */
	bool takes_any_advice;
	bool seccomp;
	uint64_t sample_abi; /* of a sample's registers; 0 if no sample is ever written */

	/* The PMU. */
	uint32_t core_types[3];      /* the PMU of each core type, if there are several */
	unsigned cpus;               /* how many there are; 0 for very many */
	unsigned cpu;                /* which of them the thread is on, for events that name one */
	unsigned core;               /* which of them the thread is on */
	uint32_t type_without_event; /* one of them that refuses to open */
	uint32_t offline_type;       /* one of them that has no CPU online, on x86 */
	bool no_extended_types;      /* as on Arm before Linux 6.6 */
	bool stays_at_zero;
	bool taken;           /* other users hold every counter */
	unsigned empty_reads; /* this many return 0 bytes */
	bool user_access;
	uint32_t index; /* on the page, while the event runs */
	uint16_t width;
};

/* What the machine has seen. A test may reset any of the counts of calls. */
struct truth {
	uint64_t system_calls; /* with mmap, munmap and reads of the thread's CPU clock */
	uint64_t clock_reads, counter_reads;
	unsigned file_opens;  /* tried, whether or not they worked */
	unsigned perf_opens;  /* on the perf clock: one for each page, and for each correlation */
	unsigned event_reads; /* by read() */

	unsigned descriptors, pages; /* that the library holds */
	uint64_t counted;            /* instructions retired while an event ran */
	uint64_t missed_ns;          /* time that machine_run() spent while none did */
};

extern struct machine machine;
extern struct truth truth;

/* A system call on a perf event takes this long. */
#define MACHINE_CALL_NS 1000

/* The counter during a suspend. */
enum sleeping_counter {
	COUNTER_RESETS,
	COUNTER_STOPS,
	COUNTER_RUNS_ON,
	COUNTER_AND_PERF_RUN_ON /* as in suspend-to-idle on x86 */
};

/* A counter that the kernel trusts and that moves every 10 ns, beside a drifting perf clock. */
struct machine usual_machine(void);

/* Comes before the library's first call. `seed` decides the jitter and the preemptions. */
void machine_boot(struct machine description, uint64_t seed);

/* The true value of a clock, at no cost in time. */
uint64_t machine_clock(enum timecorr_clock clock);

/* Runs the thread, at one instruction a nanosecond. */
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

/* Schedules the thread out and in, which refreshes its pages and puts `raw` in the PMU. */
void machine_switch(uint64_t raw);

/* What the instruction that reads the PMU gives. Junk for an index that is not the event's. */
uint64_t machine_counter(uint32_t index);

#endif
