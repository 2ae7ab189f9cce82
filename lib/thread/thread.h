/* The thread part: the CPU time and the instructions of the calling thread. */
#ifndef TIMECORR_THREAD_H
#define TIMECORR_THREAD_H

#include <pthread.h>
#include <unistd.h>

#include "arch/pmu.h"
#include "os/linux/perf_event.h"
#include "os/lock.h"
#include "perf/perf.h"

/* Closes the calling thread's counter and CPU clock, and those of threads that have ended. */
void timecorr_thread_release(void); /* NOLINT(readability-redundant-declaration): as in init.c */

/* cores.c: the PMUs of a machine's core types, from sysfs. Signal-safe. */

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define PMU_PATH_SIZE 128

/* Time on any further core type is reported as missed. */
#define MOST_CORE_TYPES 8

struct core {
	uint32_t type;
	bool arm_events; /* it takes Arm's architectural event numbers */
};

struct cores {
	bool known;     /* sysfs could be read */
	bool uneven;    /* there is one core type, and it is not known to serve every CPU */
	bool offline;   /* a further core type has no CPU online */
	unsigned count; /* 0 also where the one PMU does not list its CPUs, as on most x86 */
	struct core each[MOST_CORE_TYPES];
};

/* Fails only for want of descriptors or memory. Other errors leave `known` false. */
int timecorr_cores_find(struct cores *cores);

/* The path of a PMU's `file`. False if it does not fit. */
bool timecorr_pmu_path(char path[PMU_PATH_SIZE], const char *pmu, const char *file);

/* events.c: one hardware event of the calling thread, opened on each core type. Signal-safe. */

/* Where the core types are unknown each CPU gets an event, if there are no more than this. */
#define MOST_EVENTS_A_THREAD 16

/* The host may close any descriptor and reuse its number, so each use checks the event's id. */
struct event {
	int fd;
	uint64_t id;
};

/* Whether user space may read the counter without risk of a fault, and if not, why. */
enum user_read {
	USER_READ_SAFE,
	USER_READ_UNSUPPORTED,
	USER_READ_MIXED_CORES,
	USER_READ_UNKNOWN_CORES
};

struct events {
	unsigned count; /* 0 when closed */
	enum user_read user_read;
	bool may_be_partial;    /* core types are unknown, and one event can count only one */
	uint64_t head_start_ns; /* how long the other events ran before the last was opened */
	struct event each[MOST_EVENTS_A_THREAD];
};

struct reading {
	uint64_t count, enabled_ns, missed_ns;
	bool dead;    /* it has run and counted nothing */
	bool stopped; /* the host has disabled it, which stops `enabled_ns` too */
};

/*
 * `config` is PERF_COUNT_HW_INSTRUCTIONS or PERF_COUNT_HW_CPU_CYCLES. It returns -EOPNOTSUPP if the
 * kernel's instructions would be counted too.
 */
int timecorr_events_open(struct events *events, uint64_t config);

/* -EBADF if a descriptor is no longer ours, -EIO if the kernel has given up on an event. */
int timecorr_events_read(const struct events *events, struct reading *reading);

/* Closes the descriptors that are still ours, and writes nothing. */
void timecorr_events_close(const struct events *events);

/* pages.c: the perf pages that threads hold, which together stay within a cap. Signal-safe. */

typedef const volatile struct perf_event_mmap_page mapped_page;

/* Maps an open event's page. At the cap it returns -EPERM, as the kernel does at its own limit. */
int timecorr_thread_page_map(int fd, mapped_page **page);

/* The same for a new event that counts nothing, which then lives as long as its page. */
int timecorr_thread_page_map_dummy(bool disabled, mapped_page **page);

/* How many the threads of this process hold. */
unsigned timecorr_thread_pages_held(void);

/* Sets `*page` to NULL, which it may be already. */
void timecorr_thread_page_unmap(mapped_page **page);

/*
 * counter.c: a thread's instruction counter, which carries its count on when the host closes or
 * disables its events. Only that thread and its signal handlers use it.
 */

/* If the page changes during this many tries in a row, as under a debugger, read() is used. */
#define PAGE_TRIES 4

struct total {
	uint64_t count, missed_ns;
};

/* What the page said, with the carried totals added. It holds while the page's lock is `lock`. */
struct snapshot {
	uint32_t lock;        /* odd if it holds for none */
	uint32_t unused_bits; /* above the counter's width */
	struct total base;
};

/* A closed counter is all zero. An outage is a time in which its events were lost or disabled. */
struct thread_counter {
	struct snapshot snapshot;
	mapped_page *page; /* once mapped, it stays while a call is under way */
	uint64_t count_at_mapping;
	bool page_is_stale; /* it shows an event whose descriptor was lost */
	int page_error;     /* why the last mapping failed */

	/* The count leaves out the instructions of each refresh of the snapshot. */
	uint64_t refreshes;
	unsigned refresh_instructions;
	bool is_measured;

	struct events events;
	struct total carried;   /* from lost events and from outages */
	struct reading last[2]; /* by the thread, and by a handler that interrupted it */

	/* An outage's length is how much more the CPU clock has moved than the enabled time. */
	uint64_t baseline_cpu_ns, baseline_enabled_ns;
	bool started, in_outage;

	mapped_page *sentinel; /* see map_sentinel() */
	uint32_t sentinel_lock;

	/* Why the events were last refused, or 0. It is the answer until `next_try_ns`. */
	int refusal;
	uint64_t next_try_ns, retry_wait_ns;

	unsigned reads_to_retry; /* until a failed mapping is tried again; 0 if none failed */
	atomic_uint depth;       /* calls under way */
	atomic_uint repairs;
	atomic_uint repairing;
};

/* Opens the events if need be. Signal-safe. */
int timecorr_thread_counter_read(struct thread_counter *counter, struct total *total);

/* False if the count cannot be had without a system call just now. Signal-safe. */
bool timecorr_thread_counter_read_page(struct thread_counter *counter, struct total *total);

/* Copies the page to the snapshot. False if only a slower read can serve. Signal-safe. */
bool timecorr_thread_counter_refresh(struct thread_counter *counter);

/*
 * Both give up the events and pages, but a read after the first carries the count on, past an
 * outage. No call may be under way, and no handler may start one.
 */
void timecorr_thread_counter_suspend(struct thread_counter *counter);
void timecorr_thread_counter_close(struct thread_counter *counter);

static inline uint64_t sign_extend(uint64_t raw, uint32_t unused_bits)
{
	return (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
}

/*
 * The kernel changes the page and its lock only while this thread is not running, and a handler
 * changes `snapshot` only after that. So an unchanged lock proves that all the values belong
 * together, and compiler barriers suffice. The index comes from the page, as a stale one may fault.
 */
ALWAYS_INLINE static inline bool snapshot_read(const struct snapshot *snapshot, mapped_page *page,
					       struct total *total)
{
	uint32_t lock = snapshot->lock;
	uint64_t raw;

	atomic_signal_fence(memory_order_seq_cst);
	if (!pmu_read(page->index, &raw))
		return false;
	*total = snapshot->base;
	total->count += sign_extend(raw, snapshot->unused_bits);
	atomic_signal_fence(memory_order_seq_cst);
	return page->lock == lock;
}

/* cpu_time.c: a thread's CPU clock, extrapolated from ticks, for that thread and its handlers. */

/* A closed clock is all zero. */
struct cpu_clock {
	/* The kernel changes this page's lock each time that it schedules the thread in. */
	mapped_page *page;

	/*
	 * While that lock is `lock`, the time is base_ns + ((ticks - base_ticks) * mult >> 32),
	 * for `valid_ticks` from `base_ticks`.
	 */
	uint32_t lock;
	atomic_uint valid_ticks;
	uint64_t base_ticks, base_ns, mult;
	bool was_slow; /* the base is not to be used: see SLOW_CALL_NS */

	/* The last result has two slots, so that a handler never reads a half-written one. */
	uint64_t results_ns[2];
	atomic_uint last_result;
	atomic_uint busy;             /* a call is under way */
	volatile uint64_t handler_ns; /* the last result of a handler that interrupted one */

	uint64_t next_try_ns; /* the CPU time at which a refused page is asked for again */
	bool filtered;        /* the thread is known to be under a seccomp filter */

	/* The count of context switches when the lock was `checked_lock`: see check_disabled(). */
	long switches;
	uint32_t checked_lock;
	bool disabled;
};

static inline uint64_t highest_result_ns(const struct cpu_clock *clock)
{
	return max_u64(clock->results_ns[atomic_load(&clock->last_result)], clock->handler_ns);
}

/* threads.c: each thread's record, through thread exit, fork and the unloading of a static copy. */

/* A pthread_t is an aligned address. This bit is added once the thread has been seen to exit. */
#define OWNER_EXITING ((uintptr_t)1)

/*
 * The thread that a record belongs to. If a thread's first call follows its last key destructor,
 * nothing tells us when it ends. The next thread on that stack has the same pthread_t, and under
 * glibc even the same values of its keys, so the thread's id is compared too.
 */
struct owner {
	atomic_uintptr_t handle; /* its pthread_t; 0 if there is no owner */
	atomic_int libc_id;
	atomic_int kernel_id; /* its gettid(); 0 once the record is being freed */
};

/* A number that the C library gives with no system call, and that tells threads apart; or 0. */
static inline int libc_id_of(pthread_t self)
{
#ifdef __BIONIC__
	(void)self;
	return gettid(); /* old versions take a lock in pthread_getcpuclockid() */
#else
	clockid_t clock = 0;

	pthread_getcpuclockid(self, &clock);
	return clock;
#endif
}

static inline bool owner_is_caller(const struct owner *owner, pthread_t self)
{
	return libc_id_of(self) == atomic_load_explicit(&owner->libc_id, memory_order_relaxed) &&
	       atomic_load_explicit(&owner->handle, memory_order_relaxed) == (uintptr_t)self;
}

/* Records are unmapped only at an unload, so any thread may follow a pointer to one at any time. */
struct thread {
	_Alignas(64) struct owner owner;
	struct cpu_clock cpu_clock;
	struct thread_counter counter;
	atomic_uint generation; /* of the process that uses it; 0 if free */
	bool exit_was_put_off;
	uint64_t exit_ns; /* the MONOTONIC time from which it holds nothing between calls, or 0 */
};

/* Returns the calling thread's record, or NULL if it has none or is exiting. Signal-safe. */
struct thread *timecorr_thread_find(void);

/* Gives the calling thread a record if it has none. Signal-safe once it has had one. */
int timecorr_thread_get(struct thread **thread);

#define CACHED_THREADS 512

extern _Atomic(struct thread *) timecorr_thread_cache[CACHED_THREADS] HIDDEN;

/* Threads' handles lie whole pages apart, and often a large power of two. */
static inline _Atomic(struct thread *) *cache_slot(uintptr_t self)
{
	return timecorr_thread_cache + ((self ^ self / CACHED_THREADS) >> 12) % CACHED_THREADS;
}

/*
 * Returns the calling thread's record at a fraction of the cost of timecorr_thread_find(), or NULL
 * if it is not in the cache. In a child the generation is no longer that of its parent's records.
 */
static inline struct thread *cached_thread(void)
{
	pthread_t self = pthread_self();
	struct thread *thread =
		atomic_load_explicit(cache_slot((uintptr_t)self), memory_order_acquire);

	if (!thread || !owner_is_caller(&thread->owner, self) ||
	    atomic_load_explicit(&thread->generation, memory_order_relaxed) !=
		    known_fork_generation())
		return NULL;
	return thread;
}

#endif
