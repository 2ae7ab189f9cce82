#include "clock/clock.h"

struct queue timecorr_queue;

/* The places stay ready until the end, so that a child that is forked meanwhile can free them. */
void timecorr_queue_empty(void (*take)(const struct queued *queued))
{
	unsigned ready[QUEUE_WORDS], any = 0;

	for (unsigned word = 0; word < QUEUE_WORDS; word++) {
		ready[word] = atomic_load(&timecorr_queue.ready[word]);
		any |= ready[word];
		for (unsigned left = ready[word]; left != 0; left &= left - 1)
			take(&timecorr_queue.places[32 * word + (unsigned)__builtin_ctz(left)]);
	}
	if (!any)
		return;
	for (unsigned word = 0; word < QUEUE_WORDS; word++)
		atomic_fetch_and(&timecorr_queue.ready[word], ~ready[word]);
	atomic_fetch_add(&timecorr_queue.emptyings, 1);
	for (unsigned word = 0; word < QUEUE_WORDS; word++)
		atomic_fetch_and(&timecorr_queue.taken[word], ~ready[word]);
}

/* A place that was ready is written again only after it has been freed, which the count shows. */
RARE_PATH bool timecorr_queue_peek(uint64_t ticks, struct queued *copy)
{
	unsigned emptyings = atomic_load(&timecorr_queue.emptyings), word = QUEUE_WORDS, ready = 0;
	const struct queued *newest;

	while (word > 0 && ready == 0)
		ready = atomic_load(&timecorr_queue.ready[--word]);
	if (ready == 0)
		return false;
	newest = &timecorr_queue.places[32 * word + 31 - (unsigned)__builtin_clz(ready)];
	if (load_racy(&newest->bracket.readings[AT_TICKS]) != ticks)
		return false;
	for (int place = 0; place < READINGS; place++)
		copy->bracket.readings[place] = load_racy(&newest->bracket.readings[place]);
	copy->generation = load_racy(&newest->generation);
	copy->trust = load_racy(&newest->trust);
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&timecorr_queue.emptyings, memory_order_relaxed) == emptyings;
}
