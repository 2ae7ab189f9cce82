#include "thread/threads.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>

#include "os/linux/sys.h"
#include "perf/event.h"
#include "perf/perf.h"

/* This many fill 16 KiB. */
#define THREADS_PER_BLOCK 25

/* Blocks are mapped, because malloc's lock may be held for good in the child of a raw clone. */
struct record_block {
	_Atomic(struct record_block *) next;
	struct timecorr_thread threads[THREADS_PER_BLOCK];
};

static struct record_block first_block;

/* A key finds the record, because thread-local storage can call malloc in a signal handler. */
#define NO_KEY 0
#define KEY_DELETED UINT_MAX
static atomic_uint key_plus_one;

static void each_thread(void (*visit)(struct timecorr_thread *thread, unsigned generation))
{
	unsigned generation = timecorr_fork_generation();

	for (struct record_block *block = &first_block; block; block = atomic_load(&block->next))
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++)
			visit(&block->threads[i], generation);
}

/* Results are rarely ahead of the kernel's clock, and then by little, so the wait is short. */
static void close_cpu_clock(struct timecorr_cpu_clock *clock)
{
	uint64_t last_ns = highest_result_ns(clock), ns;

	atomic_store(&clock->busy, true); /* for the handler of a trapped system call */
	if (clock->page) {
		timecorr_event_unmap((struct perf_event_mmap_page *)clock->page, 0);
		do
			ns = timecorr_clock_ns(THREAD_CLOCK);
		while (ns != 0 && ns < last_ns);
	}
	*clock = (struct timecorr_cpu_clock){ 0 };
}

static void close_record(struct timecorr_thread *thread, bool free_record)
{
	struct timecorr_signals signals;

	timecorr_signals_block(&signals);
	close_cpu_clock(&thread->cpu_clock);
	timecorr_thread_counter_close(&thread->counter);
	if (free_record) {
		atomic_store(&thread->owner, 0);
		atomic_store(&thread->generation, 0);
	}
	timecorr_signals_restore(&signals);
}

/*
 * A child inherits descriptors but no perf page, and may have mapped something else in its place.
 * While the record is being closed its generation is inverted: other threads then leave it alone,
 * but a grandchild that is forked meanwhile still sees it as inherited.
 */
static void drop_if_inherited(struct timecorr_thread *thread, unsigned generation)
{
	unsigned held = atomic_load(&thread->generation);

	if (held == 0 || held == generation || held == ~generation ||
	    !atomic_compare_exchange_strong(&thread->generation, &held, ~generation))
		return;
	thread->counter.page = NULL;
	thread->counter.sentinel = NULL;
	thread->cpu_clock.page = NULL;
	close_record(thread, true);
}

static void drop_inherited(void)
{
	each_thread(drop_if_inherited);
}

/* After a fork the key still names the parent's record, which another thread may have reused. */
static bool is_mine(const struct timecorr_thread *thread)
{
	return thread && atomic_load(&thread->generation) == timecorr_fork_generation() &&
	       atomic_load(&thread->owner) == pmu_thread();
}

struct timecorr_thread *timecorr_thread_find(void)
{
	unsigned key = atomic_load(&key_plus_one);
	struct timecorr_thread *thread;

	if (key == NO_KEY || key == KEY_DELETED)
		return NULL;
	thread = pthread_getspecific((pthread_key_t)(key - 1));
	return is_mine(thread) ? thread : NULL;
}

static void at_thread_exit(void *thread)
{
	if (is_mine(thread))
		close_record(thread, true);
}

/* pthread_once could not retry a failure. Threads that race may each add the fork handler. */
static int get_key(pthread_key_t *key)
{
	unsigned held = atomic_load(&key_plus_one);

	if (held == NO_KEY) {
		int error = pthread_key_create(key, at_thread_exit);

		if (error != 0)
			return -error;
		timecorr_process_watch_forks();
		error = pthread_atfork(NULL, NULL, drop_inherited);
		if (error == 0 &&
		    atomic_compare_exchange_strong(&key_plus_one, &held, (unsigned)*key + 1))
			return 0;
		pthread_key_delete(*key);
		if (error != 0)
			return -error;
	}
	*key = (pthread_key_t)(held - 1);
	return held == KEY_DELETED ? -ESHUTDOWN : 0;
}

static struct record_block *block_after(struct record_block *block)
{
	struct record_block *next = atomic_load(&block->next);
	void *fresh = NULL;

	if (next || timecorr_sys_map(&fresh, sizeof(*block), PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1) < 0)
		return next;
	if (atomic_compare_exchange_strong(&block->next, &next, fresh))
		return fresh;
	timecorr_sys_unmap(fresh, sizeof(*block));
	return next;
}

static struct timecorr_thread *claim(void)
{
	unsigned generation = timecorr_fork_generation();

	for (struct record_block *block = &first_block; block; block = block_after(block))
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++) {
			struct timecorr_thread *thread = &block->threads[i];
			unsigned held = atomic_load(&thread->generation);

			if (held == 0 && atomic_compare_exchange_strong(&thread->generation, &held,
									generation)) {
				atomic_store(&thread->owner, pmu_thread());
				return thread;
			}
		}
	return NULL;
}

/*
 * A live thread keeps its slot, and a second one that hashes there always uses the key. So each
 * thread's calls retire the same instructions every time. The cache stays empty where the kernel
 * cannot wipe it at fork.
 */
static void cache_record(struct timecorr_thread *thread)
{
	_Atomic(struct timecorr_thread *) *slot = cache_slot(pmu_thread());
	struct timecorr_thread *held = atomic_load(slot);
	uintptr_t holder = held ? atomic_load(&held->owner) : 0;

	if (atomic_load(&timecorr_unshared.generation) != 0 &&
	    (holder == 0 || cache_slot(holder) != slot))
		atomic_compare_exchange_strong(slot, &held, thread);
}

static int attach(struct timecorr_thread **thread)
{
	pthread_key_t key;
	int result = get_key(&key);

	if (result < 0)
		return result;
	drop_inherited(); /* a raw clone runs no fork handler */
	*thread = claim();
	if (!*thread)
		return -ENOMEM;
	result = -pthread_setspecific(key, *thread);
	if (result < 0)
		close_record(*thread, true);
	else
		cache_record(*thread);
	return result;
}

int timecorr_thread_get(struct timecorr_thread **thread)
{
	struct timecorr_signals signals;
	int saved, result = 0;

	*thread = timecorr_thread_find();
	if (*thread)
		return 0;
	saved = errno;
	timecorr_signals_block(&signals);
	*thread = timecorr_thread_find(); /* a handler may have come first */
	if (!*thread)
		result = attach(thread);
	timecorr_signals_restore(&signals);
	errno = saved;
	return result;
}

/* The thread keeps its record, so that its next call is still signal-safe. */
void timecorr_thread_release(void)
{
	struct timecorr_thread *thread = timecorr_thread_find();

	if (thread)
		close_record(thread, false);
	else if (atomic_load(&key_plus_one) != NO_KEY)
		drop_inherited();
}

static void close_descriptors(struct timecorr_thread *thread, unsigned generation)
{
	struct timecorr_hold hold;

	if (atomic_load(&thread->generation) == generation &&
	    timecorr_try_lock(&hold, &thread->counter.repairing)) {
		timecorr_events_close(&thread->counter.events);
		timecorr_unlock(&hold);
	}
}

/*
 * When a plugin with a static copy is unloaded, the key's destructor goes with it. This runs at
 * exit too, after the host's own destructors, and cannot tell the two apart. Other threads may
 * then be in mid-read, which survives the loss of a descriptor but not of a page: those stay.
 */
__attribute__((destructor(101))) static void at_unload(void)
{
	unsigned key;

	timecorr_thread_release();
	key = atomic_exchange(&key_plus_one, KEY_DELETED);
	if (key == NO_KEY)
		return;
	pthread_key_delete((pthread_key_t)(key - 1));
	each_thread(close_descriptors);
}
