#include "thread/thread.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>

#include "os/linux/sys.h"
#include "os/unload.h"

/* This many fill 16 KiB. */
#define THREADS_PER_BLOCK 25
/* A thread is gone this long after its destructor, and its id may have come round again. */
#define LONGEST_EXIT_NS NS_PER_S

/* Blocks are mapped, because malloc's lock may be held for good in the child of a raw clone. */
struct record_block {
	_Atomic(struct record_block *) next;
	struct thread threads[THREADS_PER_BLOCK];
};

static struct record_block first_block;

_Atomic(struct thread *) timecorr_thread_cache[CACHED_THREADS];

/* A key finds the record, because thread-local storage can call malloc in a signal handler. */
#define NO_KEY 0
#define KEY_DELETED UINT_MAX
static atomic_uint key_plus_one;

static void each_thread(void (*visit)(struct thread *thread, unsigned generation))
{
	unsigned generation = timecorr_fork_generation();

	for (struct record_block *block = &first_block; block; block = atomic_load(&block->next))
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++)
			visit(&block->threads[i], generation);
}

/* Results are rarely ahead of the kernel's clock, and then by little, so the wait is short. */
static void close_own_cpu_clock(struct cpu_clock *clock)
{
	uint64_t last_ns = highest_result_ns(clock), ns;

	atomic_store(&clock->busy, true); /* for the handler of a trapped system call */
	if (clock->page) {
		timecorr_thread_page_unmap(&clock->page);
		do
			ns = timecorr_clock_ns(THREAD_CLOCK);
		while (ns != 0 && ns < last_ns);
	}
	*clock = (struct cpu_clock){ 0 };
}

/* The record's thread must be gone, or not yet have used it. */
static void free_record(struct thread *thread)
{
	atomic_store(&thread->owner.kernel_id, 0);
	atomic_store(&thread->owner.handle, 0);
	timecorr_thread_page_unmap(&thread->cpu_clock.page);
	thread->cpu_clock = (struct cpu_clock){ 0 };
	timecorr_thread_counter_close(&thread->counter);
	thread->exit_was_put_off = false;
	thread->exit_ns = 0;
	atomic_store(&thread->generation, 0);
}

/* Several threads may find that the same owner is gone, and only one may free its record. */
static void free_record_of(struct thread *thread, int kernel_id)
{
	if (atomic_compare_exchange_strong(&thread->owner.kernel_id, &kernel_id, 0))
		free_record(thread);
}

/* It returns 0 for a record that is free, changing hands or inherited. */
static int kernel_id_of(const struct thread *thread, unsigned generation)
{
	return atomic_load(&thread->generation) == generation
		       ? atomic_load(&thread->owner.kernel_id)
		       : 0;
}

/* The lock calls sched_getscheduler too, so a sandbox need allow no further call for this test. */
static void free_if_ended(struct thread *thread, unsigned generation)
{
	int kernel_id = kernel_id_of(thread, generation);

	if (kernel_id != 0 &&
	    timecorr_sys_call(SYS_sched_getscheduler, kernel_id, 0, 0, 0, 0) == -ESRCH)
		free_record_of(thread, kernel_id);
}

/* This takes a system call for each record, so each new thread sweeps only the next block. */
static void sweep_one_block(void)
{
	static _Atomic(struct record_block *) next;
	struct record_block *block = atomic_load(&next);

	if (!block)
		block = &first_block;
	atomic_store(&next, atomic_load(&block->next));
	for (size_t i = 0; i < THREADS_PER_BLOCK; i++)
		free_if_ended(&block->threads[i], timecorr_fork_generation());
}

/*
 * A child inherits descriptors but no perf page, and may have mapped something else in its place.
 * While the record is being closed its generation is inverted: other threads then leave it alone,
 * but a grandchild that is forked meanwhile still sees it as inherited.
 */
static void drop_if_inherited(struct thread *thread, unsigned generation)
{
	unsigned held = atomic_load(&thread->generation);

	if (held == 0 || held == generation || held == ~generation ||
	    !atomic_compare_exchange_strong(&thread->generation, &held, ~generation))
		return;
	thread->counter.page = NULL;
	thread->counter.sentinel = NULL;
	thread->cpu_clock.page = NULL;
	free_record(thread);
}

static void drop_inherited(void)
{
	each_thread(drop_if_inherited);
}

/* The key may name a parent's record, or that of an earlier thread on this stack. */
static bool is_mine(const struct thread *thread)
{
	return thread && atomic_load(&thread->generation) == timecorr_fork_generation() &&
	       owner_is_caller(&thread->owner, pthread_self());
}

struct thread *timecorr_thread_find(void)
{
	unsigned key = atomic_load(&key_plus_one);
	struct thread *thread;

	if (key == NO_KEY || key == KEY_DELETED)
		return NULL;
	thread = pthread_getspecific((pthread_key_t)(key - 1));
	return is_mine(thread) ? thread : NULL;
}

/* Hides the record from the cache and the key, and lets another thread have its cache slot. */
static void mark_exiting(struct thread *thread)
{
	atomic_fetch_or(&thread->owner.handle, OWNER_EXITING);
}

/*
 * It asks to be called once more, so that the host's other destructors are still counted. The
 * record then stays the thread's, and tells any later call to leave nothing open.
 */
static void at_thread_exit(void *record)
{
	struct thread *thread = record;
	unsigned key = atomic_load(&key_plus_one);
	struct signals signals;

	if (!is_mine(thread))
		return;
	if (!thread->exit_was_put_off && key != KEY_DELETED) {
		thread->exit_was_put_off = true;
		if (pthread_setspecific((pthread_key_t)(key - 1), thread) == 0)
			return;
	}
	timecorr_signals_block(&signals);
	mark_exiting(thread);
	close_own_cpu_clock(&thread->cpu_clock);
	timecorr_thread_counter_suspend(&thread->counter);
	thread->exit_ns = timecorr_clock_ns(TIMECORR_MONOTONIC);
	atomic_fetch_add(&thread->owner.kernel_id, 0); /* orders all this before free_record_of() */
	timecorr_signals_restore(&signals);
}

/* pthread_once could not retry a failure. Threads that race may each add the fork handler. */
static int get_key(pthread_key_t *key)
{
	unsigned held = atomic_load(&key_plus_one);

	if (held == NO_KEY) {
		int error = pthread_key_create(key, at_thread_exit);

		if (error != 0)
			return -error;
		timecorr_unload_watch();
		timecorr_process_watch_forks();
		error = timecorr_process_at_fork(drop_inherited);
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

static struct thread *claim(void)
{
	unsigned generation = timecorr_fork_generation();

	for (struct record_block *block = &first_block; block; block = block_after(block))
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++) {
			struct thread *thread = &block->threads[i];
			unsigned held = atomic_load(&thread->generation);

			if (held == 0 &&
			    atomic_compare_exchange_strong(&thread->generation, &held, generation))
				return thread;
		}
	return NULL;
}

/*
 * A live thread keeps its slot, and a second one that hashes there always uses the key. So each
 * thread's calls retire the same instructions every time.
 */
static void cache_record(struct thread *thread)
{
	uintptr_t self = (uintptr_t)pthread_self();
	_Atomic(struct thread *) *slot = cache_slot(self);
	struct thread *held = atomic_load(slot);
	uintptr_t holder = held ? atomic_load(&held->owner.handle) : 0;

	if (holder == 0 || holder & OWNER_EXITING || holder == self || cache_slot(holder) != slot)
		atomic_compare_exchange_strong(slot, &held, thread);
}

/* If gettid is refused: the kernel's number for a CPU clock is the inverted id above three bits. */
static int own_kernel_id(void)
{
	long id = timecorr_sys_call(SYS_gettid, 0, 0, 0, 0, 0);
	clockid_t clock;

	if (id > 0)
		return (int)id;
	return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~clock >> 3 : 0;
}

static int become_owner(struct owner *owner)
{
	int libc_id = libc_id_of(pthread_self());

	if (libc_id == 0)
		return -ESRCH;
	atomic_store(&owner->libc_id, libc_id);
	atomic_store(&owner->handle, (uintptr_t)pthread_self());
	atomic_store(&owner->kernel_id, own_kernel_id());
	return 0;
}

static bool exited_long_ago(const struct thread *thread)
{
	return thread->exit_ns != 0 &&
	       timecorr_clock_ns(TIMECORR_MONOTONIC) - thread->exit_ns > LONGEST_EXIT_NS;
}

/*
 * The key no longer names the record of a thread that is exiting. Any other record with the
 * caller's pthread_t is that of a thread that is gone, and is freed on the way.
 */
static struct thread *find_without_key(void)
{
	unsigned generation = timecorr_fork_generation();
	int own_id = own_kernel_id();

	for (struct record_block *block = &first_block; block; block = atomic_load(&block->next))
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++) {
			struct thread *thread = &block->threads[i];
			int kernel_id = kernel_id_of(thread, generation);
			uintptr_t handle = atomic_load(&thread->owner.handle) & ~OWNER_EXITING;

			if (kernel_id == 0 || handle != (uintptr_t)pthread_self())
				continue;
			if (kernel_id == own_id && !exited_long_ago(thread))
				return thread;
			free_record_of(thread, kernel_id);
		}
	return NULL;
}

static int attach(struct thread **thread)
{
	pthread_key_t key;
	int result = get_key(&key);

	if (result < 0)
		return result;
	*thread = find_without_key();
	if (*thread)
		return 0;
	drop_inherited(); /* a raw clone runs no fork handler */
	sweep_one_block();
	*thread = claim();
	if (!*thread)
		return -ENOMEM;
	result = become_owner(&(*thread)->owner);
	if (result == 0)
		result = -pthread_setspecific(key, *thread);
	if (result < 0)
		free_record(*thread);
	else
		cache_record(*thread);
	return result;
}

int timecorr_thread_get(struct thread **thread)
{
	struct signals signals;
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
static void close_own_record(void)
{
	struct thread *thread = timecorr_thread_find();
	struct signals signals;

	if (!thread) {
		drop_inherited();
		return;
	}
	timecorr_signals_block(&signals);
	close_own_cpu_clock(&thread->cpu_clock);
	timecorr_thread_counter_close(&thread->counter);
	timecorr_signals_restore(&signals);
}

void timecorr_thread_release(void)
{
	if (atomic_load(&key_plus_one) == NO_KEY)
		return;
	close_own_record();
	/* A host whose threads have all released may be in a sandbox that kills on this. */
	if (timecorr_thread_pages_held() != 0)
		each_thread(free_if_ended);
}

static void close_descriptors(struct thread *thread, unsigned generation)
{
	struct hold hold;

	if (atomic_load(&thread->generation) == generation &&
	    try_lock(&hold, &thread->counter.repairing)) {
		timecorr_events_close(&thread->counter.events);
		timecorr_unlock(&hold);
	}
}

static void free_every_record(void)
{
	for (size_t i = 0; i < CACHED_THREADS; i++)
		atomic_store(&timecorr_thread_cache[i], NULL);
	drop_inherited();
	for (struct record_block *block = &first_block, *next; block; block = next) {
		next = atomic_exchange(&block->next, NULL);
		for (size_t i = 0; i < THREADS_PER_BLOCK; i++)
			free_record(&block->threads[i]);
		if (block != &first_block)
			timecorr_sys_unmap(block, sizeof(*block));
	}
}

/*
 * When a plugin with a static copy is unloaded, the key's destructor goes with it. At exit other
 * threads may be in mid-read, which survives the loss of a descriptor but not of a page.
 */
static void at_unload(void)
{
	struct thread *thread = timecorr_thread_find();
	unsigned key;

	if (atomic_load(&key_plus_one) != NO_KEY)
		close_own_record();
	if (thread)
		mark_exiting(thread);
	key = atomic_exchange(&key_plus_one, KEY_DELETED);
	if (key == NO_KEY)
		return;
	pthread_key_delete((pthread_key_t)(key - 1));
	if (timecorr_unloading())
		free_every_record();
	else
		each_thread(close_descriptors);
}
RUN_LAST(at_unload)
