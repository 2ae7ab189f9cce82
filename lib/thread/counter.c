/*
 * A plain read leaves signals unblocked, and changes nothing that a handler's read relies on.
 * Opening, mapping and accounting for an outage are repairs, which run with signals blocked. A read
 * starts again if a handler has made a repair in the middle of it.
 */
#include "thread/thread.h"

#include <errno.h>

#include "os/linux/file.h"

/* A failed mapping costs as much as a few reads, so it is tried again only this rarely. */
#define READS_PER_RETRY 256
/* Refused events are asked for again after this long, and then after twice the last wait. */
#define FIRST_RETRY_NS NS_PER_S
#define NO_LOCK 1

/* Handlers restore `depth` before they return, so it needs no atomic addition. */
static unsigned enter_call(struct thread_counter *counter)
{
	unsigned outer_calls = atomic_load_explicit(&counter->depth, memory_order_relaxed);

	atomic_store_explicit(&counter->depth, outer_calls + 1, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return outer_calls;
}

static void leave_call(struct thread_counter *counter, unsigned outer_calls)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&counter->depth, outer_calls, memory_order_relaxed);
}

static unsigned repairs_so_far(const struct thread_counter *counter)
{
	unsigned repairs;

	atomic_signal_fence(memory_order_seq_cst);
	repairs = atomic_load_explicit(&counter->repairs, memory_order_relaxed);
	atomic_signal_fence(memory_order_seq_cst);
	return repairs;
}

/*
 * PR_TASK_PERF_EVENTS_DISABLE stops an event's times along with its count, so once the host has
 * enabled it again nothing in it shows the outage. But that prctl enables all the thread's events,
 * including the sentinel, which is opened disabled: its page changes only then.
 */
static int map_sentinel(struct thread_counter *counter)
{
	int result = timecorr_thread_page_map_dummy(true, &counter->sentinel);

	if (result == 0)
		counter->sentinel_lock = counter->sentinel->lock;
	return result;
}

static bool was_reenabled(const struct thread_counter *counter)
{
	return counter->sentinel && counter->sentinel->lock != counter->sentinel_lock;
}

static bool grants_reads(mapped_page *page)
{
	return page->cap_user_rdpmc && page->pmc_width > 0 && page->pmc_width <= 64;
}

/* arm64 sets the capability even with user access off, and then never names a counter. */
static int map_page(struct thread_counter *counter)
{
	mapped_page *page = NULL;
	int result = timecorr_thread_page_map(counter->events.each[0].fd, &page);

	if (result < 0)
		return result;
	if (grants_reads(page) && (page->index != 0 || page->time_running != page->time_enabled))
		counter->page = page;
	else
		timecorr_thread_page_unmap(&page);
	return 0;
}

/* Both pages are optional. The sentinel comes first, since without it an outage can go unseen. */
static void map_what_is_missing(struct thread_counter *counter)
{
	int result = counter->sentinel ? 0 : map_sentinel(counter);

	if (result == 0 && !counter->page && counter->events.user_read == USER_READ_SAFE)
		result = map_page(counter);
	counter->page_error = result;
	counter->reads_to_retry = result < 0 ? READS_PER_RETRY : 0;
}

/* Returns false if the page names no counter. The rest of the snapshot is then still filled. */
static bool copy_page(const struct thread_counter *counter, struct snapshot *snapshot)
{
	mapped_page *page = counter->page;
	uint64_t raw, too_low;

	snapshot->lock = page->lock & ~1U; /* it is odd while the kernel writes */
	snapshot->unused_bits = (64U - page->pmc_width) % 64;
	snapshot->base.count = (uint64_t)page->offset;
	snapshot->base.missed_ns = page->time_enabled - page->time_running;
	if (!grants_reads(page) || !pmu_read(page->index, &raw))
		return false;
	/*
	 * A read() leaves the kernel's copy of the counter without its sign, and mmap computes the
	 * offset from that. Until the kernel next writes it, the page is then one whole wrap too
	 * low. The wrap is added without a branch, so that every refresh has the same length.
	 */
	raw = snapshot->base.count + sign_extend(raw, snapshot->unused_bits);
	too_low = (raw - counter->count_at_mapping) >> 63;
	snapshot->base.count += too_low << (63 - snapshot->unused_bits) << 1;
	return (raw | too_low) != 0; /* a counter that stays at zero is left to read() */
}

/* Adds what earlier events counted, and leaves out the refreshes. */
static struct total with_carried(const struct thread_counter *counter, struct total total)
{
	total.count += counter->carried.count - counter->refreshes * counter->refresh_instructions;
	total.missed_ns += counter->carried.missed_ns;
	return total;
}

static bool page_is_usable(const struct thread_counter *counter)
{
	return counter->page && !counter->page_is_stale && !counter->in_outage &&
	       !was_reenabled(counter);
}

/* Returns false if the page cannot serve, or if a handler made a repair meanwhile. */
static bool take_snapshot(const struct thread_counter *counter, struct snapshot *snapshot)
{
	unsigned repairs = repairs_so_far(counter);

	if (!page_is_usable(counter) || !copy_page(counter, snapshot))
		return false;
	snapshot->base = with_carried(counter, snapshot->base);
	return !was_reenabled(counter) && repairs == repairs_so_far(counter);
}

/*
 * Every refresh that succeeds retires the same instructions. It does not check the page's lock: if
 * that has changed, the next read fails and there is one more refresh. It is booked first, so that
 * a handler's count is never above the one that follows.
 */
bool timecorr_thread_counter_refresh(struct thread_counter *counter)
{
	unsigned outer_calls = enter_call(counter);
	bool done = outer_calls == 0 && page_is_usable(counter) && counter->page->index != 0;

	if (done) {
		struct snapshot snapshot;

		counter->snapshot.lock = NO_LOCK;
		counter->refreshes++;
		done = take_snapshot(counter, &snapshot);
		if (done) {
			counter->snapshot.unused_bits = snapshot.unused_bits;
			counter->snapshot.base = snapshot.base;
			atomic_signal_fence(memory_order_seq_cst);
			counter->snapshot.lock = snapshot.lock;
		}
	}
	leave_call(counter, outer_calls);
	return done;
}

bool timecorr_thread_counter_read_page(struct thread_counter *counter, struct total *total)
{
	unsigned outer_calls = enter_call(counter);
	struct snapshot snapshot;
	bool done = false;

	for (int i = 0; i < PAGE_TRIES && !done && take_snapshot(counter, &snapshot); i++)
		done = snapshot_read(&snapshot, counter->page, total);
	leave_call(counter, outer_calls);
	return done;
}

static void raise_to(struct reading *reading, const struct reading *other)
{
	reading->count = max_u64(reading->count, other->count);
	reading->enabled_ns = max_u64(reading->enabled_ns, other->enabled_ns);
	reading->missed_ns = max_u64(reading->missed_ns, other->missed_ns);
}

/* With several events the missed time is a lower bound that can fall, so the highest is kept. */
static struct total add_up(struct thread_counter *counter, struct reading reading,
			   unsigned outer_calls)
{
	reading.missed_ns = max_u64(
		reading.missed_ns, max_u64(counter->last[0].missed_ns, counter->last[1].missed_ns));
	counter->last[outer_calls > 0] = reading;
	return with_carried(counter, (struct total){ reading.count, reading.missed_ns });
}

/* A mapped event outlives its descriptor, and its page knows of counts read in user space. */
static void raise_to_page(struct reading *reading, const struct thread_counter *counter)
{
	mapped_page *page = counter->page;
	struct snapshot snapshot;
	struct total total;
	uint64_t enabled_ns;

	do {
		if (!copy_page(counter, &snapshot) || !snapshot_read(&snapshot, page, &total))
			total = snapshot.base;
		enabled_ns = page->time_enabled;
	} while (page->lock != snapshot.lock);
	raise_to(reading, &(struct reading){ .count = total.count,
					     .enabled_ns = enabled_ns,
					     .missed_ns = total.missed_ns });
}

/* Carries what the events are known to have counted, and starts an outage from there. */
static void abandon_events(struct thread_counter *counter)
{
	struct reading known = counter->last[0];

	raise_to(&known, &counter->last[1]);
	if (counter->page && !counter->page_is_stale) {
		raise_to_page(&known, counter);
		counter->page_is_stale = true;
	}
	counter->carried.count += known.count;
	counter->carried.missed_ns += known.missed_ns;
	counter->baseline_cpu_ns += subtract_capped(known.enabled_ns, counter->baseline_enabled_ns);
	counter->baseline_enabled_ns = 0;
	counter->last[0] = counter->last[1] = (struct reading){ 0 };
	counter->in_outage = counter->started;
	timecorr_events_close(&counter->events);
	counter->events.count = 0;
}

/* Adds the outage since the last baseline, as at least 1 ns so that the caller sees it. */
static void set_baseline(struct thread_counter *counter, uint64_t enabled_ns)
{
	uint64_t cpu_ns = timecorr_clock_ns(THREAD_CLOCK);
	uint64_t accounted_ns =
		counter->baseline_cpu_ns + (enabled_ns - counter->baseline_enabled_ns);

	if (counter->started)
		counter->carried.missed_ns += max_u64(subtract_capped(cpu_ns, accounted_ns), 1);
	counter->baseline_cpu_ns = cpu_ns;
	counter->baseline_enabled_ns = enabled_ns;
	counter->started = true;
}

static int read_or_reopen(struct thread_counter *counter, struct reading *reading)
{
	int result = timecorr_events_read(&counter->events, reading);

	if (result == -EBADF || result == -EIO) {
		abandon_events(counter);
		result = timecorr_events_open(&counter->events, PERF_COUNT_HW_INSTRUCTIONS);
		if (result == 0)
			result = timecorr_events_read(&counter->events, reading);
	}
	if (result == 0 && reading->dead)
		result = -ENODATA;
	if (result < 0 && (result == -ENODATA || !counter->started))
		abandon_events(counter);
	return result;
}

/* The coarse clock takes no system call on any clocksource. If it is refused, every call asks. */
static bool is_still_refused(const struct thread_counter *counter)
{
	uint64_t now_ns = timecorr_clock_ns(COARSE_MONOTONIC);

	return now_ns != 0 && now_ns < counter->next_try_ns;
}

/* A lack of descriptors or memory soon passes, so it is not remembered. */
static void note_refusal(struct thread_counter *counter, int result)
{
	counter->refusal = is_shortage(result) ? 0 : result;
	if (counter->refusal == 0) {
		counter->retry_wait_ns = 0;
		return;
	}
	counter->retry_wait_ns = max_u64(2 * counter->retry_wait_ns, FIRST_RETRY_NS);
	counter->next_try_ns = timecorr_clock_ns(COARSE_MONOTONIC) + counter->retry_wait_ns;
}

static int repair(struct thread_counter *counter, struct total *total, unsigned outer_calls)
{
	struct reading reading;
	int result;

	atomic_fetch_add(&counter->repairs, 1);
	counter->snapshot.lock = NO_LOCK;
	result = read_or_reopen(counter, &reading);
	note_refusal(counter, result);
	if (result < 0)
		return result;
	if (!counter->started || counter->in_outage || reading.stopped || was_reenabled(counter))
		set_baseline(counter, reading.enabled_ns);
	counter->in_outage = reading.stopped;
	/* An interrupted call may be about to look at the sentinel, so a handler leaves it. */
	if (was_reenabled(counter) && outer_calls == 0)
		timecorr_thread_page_unmap(&counter->sentinel);
	if (!counter->page)
		counter->count_at_mapping = reading.count;
	map_what_is_missing(counter);
	*total = add_up(counter, reading, outer_calls);
	return 0;
}

/* Reads by system call. Returns false if the counter needs a repair first. */
static bool read_events(struct thread_counter *counter, struct total *total, unsigned outer_calls)
{
	unsigned repairs = repairs_so_far(counter);
	struct reading reading;

	if (counter->in_outage || (counter->reads_to_retry > 0 && --counter->reads_to_retry == 0) ||
	    timecorr_events_read(&counter->events, &reading) < 0 || reading.dead ||
	    reading.stopped || was_reenabled(counter))
		return false;
	*total = add_up(counter, reading, outer_calls);
	if (repairs == repairs_so_far(counter))
		return true;
	counter->last[outer_calls > 0] = (struct reading){ 0 }; /* perhaps a lost event's */
	return false;
}

int timecorr_thread_counter_read(struct thread_counter *counter, struct total *total)
{
	struct hold hold;
	unsigned outer_calls;
	int result = counter->refusal;

	if (result != 0 && is_still_refused(counter))
		return result;
	if (timecorr_thread_counter_read_page(counter, total))
		return 0;
	result = 0;
	outer_calls = enter_call(counter);
	if (!read_events(counter, total, outer_calls)) {
		timecorr_lock(&hold, &counter->repairing);
		result = repair(counter, total, outer_calls);
		timecorr_unlock(&hold);
	}
	leave_call(counter, outer_calls);
	return result;
}

static void unmap_pages(struct thread_counter *counter)
{
	timecorr_thread_page_unmap(&counter->page);
	timecorr_thread_page_unmap(&counter->sentinel);
	counter->page_is_stale = false;
	counter->snapshot.lock = NO_LOCK;
}

void timecorr_thread_counter_suspend(struct thread_counter *counter)
{
	struct hold hold;

	timecorr_lock(&hold, &counter->repairing);
	abandon_events(counter);
	unmap_pages(counter);
	timecorr_unlock(&hold);
}

void timecorr_thread_counter_close(struct thread_counter *counter)
{
	unmap_pages(counter);
	timecorr_events_close(&counter->events);
	*counter = (struct thread_counter){ 0 };
}
