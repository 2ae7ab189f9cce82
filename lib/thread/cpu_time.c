/*
 * While a thread stays on its CPU, its CPU time advances as the counter does. So one reading of the
 * kernel's clock serves until the thread's perf page shows a context switch, or VALID_NS have
 * passed.
 */
#include "thread/thread.h"

#include <sys/resource.h>

#include "os/linux/sys.h"

/*
 * The kernel may leave interrupts and a hypervisor's stolen time out of a thread's time, with no
 * context switch. A result can be ahead by that much, and so by at most this.
 */
#define VALID_NS (250 * NS_PER_US)
/*
 * The kernel's reading is paired with the middle of the system call, but never with a later point
 * than half of this. So results are behind by at most that half, whatever held the call up. A
 * slower call, as the first after a switch often is, is made once more by the next read.
 */
#define SLOW_CALL_NS 1000
/* A refused page is asked for again after the thread's CPU time has doubled, and this much more. */
#define PAGE_RETRY_NS NS_PER_S
/* If the kernel's clock falls this far behind the ticks, the page may have missed a switch. */
#define SUSPICIOUS_NS (20 * NS_PER_US)

static uint64_t kernel_cpu_ns(void)
{
	return timecorr_clock_ns(THREAD_CLOCK);
}

static void set_busy(struct cpu_clock *clock, bool busy)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&clock->busy, busy, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
}

/* Ends a call. Earlier results that ran ahead of the kernel's clock hold until it catches up. */
static inline uint64_t finish_read(struct cpu_clock *clock, uint64_t ns)
{
	unsigned last = atomic_load_explicit(&clock->last_result, memory_order_relaxed);

	ns = max_u64(ns, clock->results_ns[last]);
	clock->results_ns[last ^ 1] = ns;
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&clock->last_result, last ^ 1, memory_order_relaxed);
	set_busy(clock, false);
	return ns;
}

/* A handler must leave the interrupted call's values alone, so it only ends their validity. */
NOINLINE COLD static uint64_t read_in_handler(struct cpu_clock *clock)
{
	struct signals signals;
	uint64_t ns;

	timecorr_signals_block(&signals);
	ns = max_u64(kernel_cpu_ns(), highest_result_ns(clock));
	clock->handler_ns = ns;
	atomic_store_explicit(&clock->valid_ticks, 0, memory_order_relaxed);
	timecorr_signals_restore(&signals);
	return ns;
}

/*
 * The page is only a speed-up, and a filter may kill on perf_event_open, as systemd's does. So
 * under one the page waits until the program has itself asked for the perf clock or this thread's
 * count. A thread never loses its filter.
 */
static bool may_open_perf(struct thread *thread)
{
	if (thread->counter.started || timecorr_perf_in_use())
		return true;
	if (!thread->cpu_clock.filtered)
		thread->cpu_clock.filtered = timecorr_sys_is_filtered();
	return !thread->cpu_clock.filtered;
}

static void map_switch_page(struct cpu_clock *clock, uint64_t cpu_ns)
{
	struct signals signals;

	clock->next_try_ns = 2 * cpu_ns + PAGE_RETRY_NS;
	timecorr_signals_block(&signals);
	if (uses_counter(timecorr_source()) &&
	    timecorr_thread_page_map_dummy(false, &clock->page) == 0)
		clock->mult = (NS_PER_S << 32) / timecorr_source()->hz;
	timecorr_signals_restore(&signals);
}

/*
 * After the host's prctl(PR_TASK_PERF_EVENTS_DISABLE) the page stands still, and sleep looks like
 * stolen time. The kernel's count of context switches tells the two apart.
 */
static void check_disabled(struct cpu_clock *clock)
{
	struct {
		long others[16], voluntary, involuntary;
	} usage = { 0 }; /* the kernel's struct rusage, whatever the size of time_t */
	long switches;

	timecorr_sys_call(SYS_getrusage, RUSAGE_THREAD, (long)&usage, 0, 0, 0);
	if (clock->page->lock != clock->lock)
		return;
	switches = usage.voluntary + usage.involuntary;
	clock->disabled = clock->checked_lock == clock->lock && switches != clock->switches;
	clock->checked_lock = clock->lock;
	clock->switches = switches;
}

/* The lock is read first, so a context switch at any later point makes the next call renew. */
static uint64_t renew_base(struct cpu_clock *clock)
{
	const struct source *source = timecorr_source();
	uint32_t lock = clock->page->lock;
	uint64_t before = timecorr_arch_read(), ns = kernel_cpu_ns(), after = timecorr_arch_read();
	uint64_t wall_ns = scale_apply(source->ns_per_tick, before - clock->base_ticks).high;
	uint64_t slow_ticks = source->hz / (NS_PER_S / SLOW_CALL_NS);
	unsigned valid_ticks = 0;

	if (lock != clock->lock)
		clock->disabled = false;
	else if (!clock->disabled && wall_ns - wall_ns / 256 > ns - clock->base_ns + SUSPICIOUS_NS)
		check_disabled(clock);
	clock->lock = lock;
	clock->base_ticks = before + min_u64(after - before, slow_ticks) / 2;
	clock->base_ns = ns;
	clock->was_slow = !clock->was_slow && after - before > slow_ticks;
	if (!clock->was_slow && !clock->disabled && !counter_lost(source))
		valid_ticks = (unsigned)(source->hz / (NS_PER_S / VALID_NS));
	atomic_store_explicit(&clock->valid_ticks, valid_ticks, memory_order_relaxed);
	return ns;
}

/*
 * One thread's clock never goes back. So these are the results of an earlier thread, which had both
 * the caller's stack and its id, and ended unseen: see struct owner.
 */
NOINLINE COLD static void start_afresh(struct cpu_clock *clock)
{
	struct signals signals;

	timecorr_signals_block(&signals);
	timecorr_thread_page_unmap(&clock->page);
	*clock = (struct cpu_clock){ .busy = true };
	timecorr_signals_restore(&signals);
}

NOINLINE static uint64_t read_from_kernel(struct thread *thread)
{
	struct cpu_clock *clock = &thread->cpu_clock;
	uint64_t earlier_ns = clock->base_ns, ns = 0, handler_ns;

	if (!clock->page) {
		ns = clock->base_ns = kernel_cpu_ns();
		if (ns >= clock->next_try_ns && may_open_perf(thread))
			map_switch_page(clock, ns);
	}
	if (clock->page)
		ns = renew_base(clock);
	if (ns < earlier_ns)
		start_afresh(clock);
	/*
	 * A handler that comes after this ends the new validity. A 32-bit CPU reads this in
	 * halves.
	 */
	atomic_signal_fence(memory_order_seq_cst);
	do
		handler_ns = clock->handler_ns;
	while (handler_ns != clock->handler_ns);
	return finish_read(clock, max_u64(ns, handler_ns));
}

/* The page is read after the counter, so it shows any context switch that the ticks include. */
ALWAYS_INLINE static inline uint64_t read_cpu_clock(struct thread *thread)
{
	struct cpu_clock *clock = &thread->cpu_clock;

	if (atomic_load_explicit(&clock->busy, memory_order_relaxed))
		return read_in_handler(clock);
	set_busy(clock, true);
#ifdef TIMECORR_HAVE_COUNTER
	uint64_t valid = atomic_load_explicit(&clock->valid_ticks, memory_order_relaxed);

	if (likely(valid != 0)) {
		uint64_t ticks = timecorr_counter_read() - clock->base_ticks;

		if (likely(ticks < valid && clock->page->lock == clock->lock))
			return finish_read(clock, clock->base_ns + (ticks * clock->mult >> 32));
	}
#endif
	return read_from_kernel(thread);
}

NOINLINE static uint64_t find_and_read_cpu_clock(void)
{
	struct thread *thread;

	if (timecorr_thread_get(&thread) < 0 || thread->exit_ns != 0)
		return kernel_cpu_ns();
	return read_cpu_clock(thread);
}

uint64_t timecorr_thread_time(void)
{
	struct thread *thread = cached_thread();

	return thread ? read_cpu_clock(thread) : find_and_read_cpu_clock();
}
