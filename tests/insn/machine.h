/* A recorded machine: scripted perf replies and files, put under the library with --wrap. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define DEVICES "/sys/bus/event_source/devices/"

/* Zero is a Linux kernel with one PMU that only read() reads. Errors are positive. */
struct machine {
	/* "PATH=TEXT", or "PATH!" for one that is denied. No other file exists. */
	const char *files[10];
	const char *uname;

	int filter_error; /* perf_event_open fails so before the kernel sees it */
	bool seccomp;
	bool takes_any_advice;
	int open_error, hardware_error, instructions_error, map_error, file_error;

	uint32_t core_types[3];      /* the PMU of each core type, if there are several */
	uint32_t type_without_event; /* one of them that refuses to open */
	bool no_extended_types;      /* as Arm before Linux 6.6 */
	bool stays_at_zero;
	bool taken;           /* other users hold every counter */
	unsigned empty_reads; /* this many return 0 bytes */

	bool user_access;
	uint32_t index; /* on the page, while the event runs */
	uint16_t width;
	bool publishes_time;
	uint64_t sample_abi;
	uint64_t ns_per_clock_read; /* makes a wait on the CPU clock short */
};

/* What the machine knows to be true. */
struct truth {
	uint64_t counted;   /* instructions retired while an event ran */
	uint64_t missed_ns; /* time that machine_run() spent while none did */
	unsigned descriptors, pages, reads;
};

extern struct machine machine;
extern struct truth truth;

/* Every system call takes this long. */
#define MACHINE_CALL_NS 1000

/* Takes effect for the rest of the process. */
void machine_start(const struct machine *recorded);

/* Runs the thread on one core type, at one instruction a nanosecond. */
void machine_run(unsigned core, uint64_t instructions);

/* Schedules the thread out and in, which refreshes its pages and puts `raw` in the counter. */
void machine_switch(uint64_t raw);

/* What the instruction reads. Junk for an index that is not the event's. */
uint64_t machine_counter(uint32_t index);

#endif
