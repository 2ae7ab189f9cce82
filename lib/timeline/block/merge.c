/*
 * Interleaving the anchors of blocks with those of a timeline, by their raw time, in three steps:
 *
 * 1. place_anchor() finds each anchor of a block in the timeline, or inserts it. An interval that a
 *    new anchor makes starts as uncovered, with the widest bound.
 * 2. offer_to_interval() lets each interval of the block bound those that lie in it (cover.c).
 * 3. timecorr_merge_end() restores what look-ups rely on, from the first changed anchor to the
 *    last.
 *
 * "The gap" is that of the gap buffer in block.h, and no stretch of time.
 */
#include "timeline/block/block.h"

/* An interval is long if it holds more than this many of the timeline's. */
#define LONG_INTERVAL 16

static struct entry *after_gap(const struct merge *merge)
{
	const struct timecorr_timeline *timeline = merge->timeline;

	return merge->next < merge->end ? &timeline->entries[timeline->order[merge->next]] : NULL;
}

/* The entry that follows entry i, on either side of the gap, or NULL. */
static struct entry *entry_after(const struct merge *merge, size_t i)
{
	return i + 1 < merge->timeline->count ? entry_at(merge->timeline, i + 1) : after_gap(merge);
}

/* Moves the gap so that `count` anchors lie before it. */
static void move_gap(struct merge *merge, size_t count)
{
	struct timecorr_timeline *timeline = merge->timeline;
	uint32_t *order = timeline->order;
	size_t next = merge->next + count - timeline->count;

	if (count < timeline->count)
		memmove(order + next, order + count, (timeline->count - count) * sizeof(*order));
	else
		memmove(order + timeline->count, order + merge->next,
			(count - timeline->count) * sizeof(*order));
	timeline->count = count;
	merge->next = next;
}

/* Notes an anchor whose place, flags or perf value have changed. */
static void note_change(struct merge *merge, const struct anchor *anchor)
{
	merge->first_changed_ns = min_u64(merge->first_changed_ns, anchor->value[RAW]);
	merge->last_changed_ns = max_u64(merge->last_changed_ns, anchor->value[RAW]);
}

static void uncover(const struct timecorr_timeline *timeline, const struct anchor *start,
		    struct entry *end)
{
	timecorr_mark_uncovered(timeline, start, end);
	end->revision = 0;
}

/* Puts a new anchor at the gap. The interval that it splits goes on bounding both parts. */
static void insert_anchor(struct merge *merge, const struct anchor *anchor, bool has_perf)
{
	struct timecorr_timeline *timeline = merge->timeline;
	struct entry *after = after_gap(merge), *entry = &timeline->entries[timeline->used];
	const struct anchor *before = timeline->count > 0 ? last_anchor(timeline) : NULL;
	struct entry split = after ? *after : (struct entry){ 0 };
	struct known known = { before, &split, timeline->has_perf };

	*entry = (struct entry){ .anchor = *anchor, .settled = true };
	carry_refused_offsets(&entry->anchor, before ? before : &split.anchor);
	if (timeline->has_perf && !has_perf && before && after)
		timecorr_cover_interpolate_perf(&known, &entry->anchor);
	else if (timeline->has_perf && !has_perf)
		timecorr_cover_extrapolate_perf(before ? before : &split.anchor, &entry->anchor);
	timeline->order[timeline->count++] = (uint32_t)timeline->used++;
	note_change(merge, anchor);
	if (before)
		uncover(timeline, before, entry);
	if (after)
		uncover(timeline, &entry->anchor, after);
	if (before && after) {
		timecorr_cover(&known, before, entry, after);
		timecorr_cover(&known, &entry->anchor, after, NULL);
	}
}

/* Two processes can take anchors so close together that their errors leave the order open. */
static bool in_order(const struct anchor *a, const struct anchor *b)
{
	return b->value[RAW] > SUM(a->value[RAW], a->error[RAW], b->error[RAW]) &&
	       b->value[MONO] > a->value[MONO];
}

/* How many anchors are no later than this raw time. They all lie before the gap afterwards. */
static size_t count_up_to(struct merge *merge, uint64_t raw_ns)
{
	struct timecorr_timeline *timeline = merge->timeline;

	/* The steps double and then halve, as the anchor is usually near. */
	for (size_t step = 1, passed = 0; step > 0;) {
		size_t at = merge->next + passed + step - 1;
		bool passes = at < merge->end &&
			      timeline->entries[timeline->order[at]].anchor.value[RAW] <= raw_ns;

		passed += passes ? step : 0;
		step = passes ? 2 * step : step / 2;
		if (step == 0)
			move_gap(merge, timeline->count + passed);
	}
	if (timeline->count == 0 || last_anchor(timeline)->value[RAW] <= raw_ns)
		return timeline->count;
	return first_from(timeline, raw_ns + 1);
}

/* Returns where a block's anchor i is in the timeline, or one too close to it to be ordered. */
static size_t place_anchor(struct merge *merge, const struct timecorr_timeline *block, size_t i)
{
	const struct anchor *anchor = anchor_at(block, i);
	struct timecorr_timeline *timeline = merge->timeline;
	size_t place = count_up_to(merge, anchor->value[RAW]);
	const struct entry *after =
		place < timeline->count ? entry_at(timeline, place) : after_gap(merge);

	if (place > 0 && !in_order(anchor_at(timeline, place - 1), anchor)) {
		const struct anchor *before = anchor_at(timeline, place - 1);

		/* The order of two anchors of one block is not in doubt. */
		if (i == 0 || !same_anchor(before, anchor_at(block, i - 1)) ||
		    same_anchor(before, anchor))
			return place - 1;
	}
	if (after && !in_order(anchor, &after->anchor)) {
		move_gap(merge, (size_t)max_u64(timeline->count, place + 1));
	} else {
		move_gap(merge, place);
		insert_anchor(merge, anchor, block->has_perf);
	}
	return place;
}

static void offer_to_interval(struct merge *merge, const struct known *known, size_t i)
{
	struct entry *entry = entry_at(merge->timeline, i);
	uint64_t flags = entry->anchor.flags, perf_ns = entry->anchor.value[PERF];

	timecorr_cover(known, anchor_at(merge->timeline, i - 1), entry, entry_after(merge, i));
	if (entry->anchor.flags != flags || entry->anchor.value[PERF] != perf_ns)
		note_change(merge, &entry->anchor);
}

/*
 * An interval that holds many of the timeline's skips those that an earlier block has covered about
 * as densely. Otherwise the work would grow with the square of the number of processes that run at
 * once, or of the children of an idle parent, whose first intervals all start at one anchor. The
 * parts at its two ends are new, and always get its offer.
 */
static void offer_to_parts(struct merge *merge, const struct known *known, size_t start, size_t end,
			   uint64_t covered_ns)
{
	if (end - start > LONG_INTERVAL && !(known->end->anchor.flags & BREAKS)) {
		offer_to_interval(merge, known, ++start);
		start = timecorr_timeline_search(merge->timeline, start + 1, end - 1, RAW,
						 add_capped(covered_ns, 1)) -
			1;
	}
	while (start < end)
		offer_to_interval(merge, known, ++start);
}

/* Returns how far earlier blocks cover about as densely as this one, and notes how far it does. */
static uint64_t note_cover(struct merge *merge, const struct timecorr_timeline *block)
{
	uint64_t longest_ns = 1, reach_ns = 0, earlier_ns;
	bool unbroken = true;
	int octave;

	for (size_t i = 1; i < block->count; i++) {
		const struct anchor *end = anchor_at(block, i);

		longest_ns = max_u64(longest_ns, advance(anchor_at(block, i - 1), end, RAW));
		unbroken &= !(end->flags & (BREAK_COUNTER | BREAK_SEVERAL | ANCHOR_UNCOVERED));
		reach_ns = unbroken ? end->value[RAW] : reach_ns;
	}
	octave = OCTAVES - 1 - leading_zeros(longest_ns);
	earlier_ns = merge->covered_ns[block->has_perf][octave];
	for (int perf = 0; perf <= block->has_perf; perf++)
		for (int i = octave - (octave > 0); i < OCTAVES; i++)
			merge->covered_ns[perf][i] = max_u64(merge->covered_ns[perf][i], reach_ns);
	return earlier_ns;
}

void timecorr_merge_block(struct merge *merge, const struct timecorr_timeline *block)
{
	const struct anchor *first = anchor_at(block, 0);
	struct timecorr_timeline *timeline = merge->timeline;
	size_t start = place_anchor(merge, block, 0);
	struct entry *entry = entry_at(timeline, start);
	uint64_t perf_ns = entry->anchor.value[PERF], covered_ns = note_cover(merge, block);

	if (block->has_perf && same_anchor(&entry->anchor, first))
		timecorr_cover_copy_perf(first, entry, entry_after(merge, start));
	if (entry->anchor.value[PERF] != perf_ns)
		note_change(merge, first);
	for (size_t i = 1; i < block->count; i++) {
		struct known known = { anchor_at(block, i - 1), entry_at(block, i),
				       block->has_perf };
		size_t end = place_anchor(merge, block, i);

		if (end > start)
			offer_to_parts(merge, &known, start, end, covered_ns);
		start = end;
	}
}

void timecorr_merge_begin(struct merge *merge, struct timecorr_timeline *timeline, size_t anchors)
{
	size_t end = timeline->count + anchors;

	*merge = (struct merge){ timeline, end, end, UINT64_MAX, 0, timeline->count, { { 0 } } };
}

static void move_perf(struct timecorr_timeline *timeline, size_t i, uint64_t perf_ns)
{
	struct entry *entry = entry_at(timeline, i);
	uint64_t shift = distance_u64(entry->anchor.value[PERF], perf_ns);

	entry->anchor.value[PERF] = perf_ns;
	entry->anchor.error[PERF] = add_capped(entry->anchor.error[PERF], shift);
	widen_perf(entry, shift);
	widen_perf(i + 1 < timeline->count ? entry_at(timeline, i + 1) : NULL, shift);
}

/* Two processes' perf values can be out of order. The less exact then move to meet the others. */
static void order_perf(struct timecorr_timeline *timeline, size_t i)
{
	const struct anchor *anchor = anchor_at(timeline, i);
	uint64_t level_ns = anchor->value[PERF];
	size_t first = i;

	for (; first > 0 && !(anchor_at(timeline, first)->flags & break_of(PERF)); first--) {
		const struct anchor *before = anchor_at(timeline, first - 1);

		if (before->value[PERF] <= level_ns || before->error[PERF] <= anchor->error[PERF]) {
			level_ns = max_u64(level_ns, before->value[PERF]);
			break;
		}
	}
	for (; first <= i; first++)
		move_perf(timeline, first, level_ns);
}

/*
 * Restores what look-ups rely on: a column goes back only at a break of its own. Returns whether
 * that changed anything that the next entry depends on.
 */
static bool follow_on(struct timecorr_timeline *timeline, size_t i)
{
	struct entry *entry = entry_at(timeline, i);
	const struct entry *before = entry_at(timeline, i - 1);
	struct anchor *b = &entry->anchor;
	uint32_t generation = entry->counter_generation;
	uint16_t holes = entry->holes;
	uint64_t perf_ns = b->value[PERF];

	for (int column = 0; column < COLUMNS; column++)
		if (column != PERF && b->value[column] < before->anchor.value[column])
			b->flags |= break_of(column);
	order_perf(timeline, i);
	entry->counter_generation = before->counter_generation + !!(b->flags & BREAK_COUNTER);
	entry->holes = (uint16_t)(before->holes + is_uncovered(b));
	return b->value[PERF] != perf_ns || entry->counter_generation != generation ||
	       entry->holes != holes;
}

/* Lists the breaks from interval `first` to before `end` anew. `added` anchors came among them. */
static void list_breaks(struct timecorr_timeline *timeline, size_t first, size_t end, size_t added)
{
	uint32_t *breaks = timeline->breaks;
	size_t kept = timeline->break_count, later = 0;

	/* The later breaks wait at the far end of the list, which has a place for every anchor. */
	while (kept > 0 && breaks[kept - 1] >= first)
		if (breaks[--kept] + added >= end)
			breaks[timeline->capacity - ++later] = (uint32_t)(breaks[kept] + added);
	for (size_t i = first; i < end; i++)
		if (anchor_at(timeline, i)->flags & BREAKS)
			breaks[kept++] = (uint32_t)i;
	memmove(breaks + kept, breaks + timeline->capacity - later, later * sizeof(*breaks));
	timeline->break_count = kept + later;
}

void timecorr_merge_end(struct merge *merge)
{
	struct timecorr_timeline *timeline = merge->timeline;
	size_t first, i;

	move_gap(merge, timeline->count + merge->end - merge->next);
	if (merge->first_changed_ns > merge->last_changed_ns)
		return;
	anchor_at(timeline, 0)->flags &= ~(uint64_t)(BREAKS | ANCHOR_UNCOVERED);
	i = first = timecorr_timeline_search(timeline, 1, timeline->count - 1, RAW,
					     merge->first_changed_ns);
	/* The interval that starts at the last changed anchor has changed too. */
	for (bool changed = true; i < timeline->count; i++) {
		if (!changed && anchor_at(timeline, i - 1)->value[RAW] > merge->last_changed_ns)
			break;
		changed = follow_on(timeline, i);
	}
	list_breaks(timeline, first, i, timeline->count - merge->old_count);
}
