/* Whether a block is of the same counter, boot and time namespace as a timeline. */
#include "timeline/block/block.h"

/* Two processes may each measure the frequency against a slewed clock, to opposite sides. */
#define SAME_FREQUENCY_PPB (2 * (BSD_SLEW_PPB + MOST_DRIFT_PPB))

bool timecorr_knows_boot(const struct timecorr_info *info)
{
	static const uint8_t unknown[sizeof(info->boot_id)];

	return memcmp(info->boot_id, unknown, sizeof(unknown)) != 0;
}

bool timecorr_origin_is_known(const struct timecorr_timeline *timeline)
{
	/* Only Linux has time namespaces. */
	return timecorr_knows_boot(&timeline->info) &&
	       (timeline->time_namespace.known || last_anchor(timeline)->flags & SYSTEM_FLAGS);
}

static bool same_counter_rate(const struct timecorr_info *a, const struct timecorr_info *b)
{
	return distance_u64(a->frequency_hz, b->frequency_hz) <=
	       timecorr_muldiv(
		       min_u64(a->frequency_hz, b->frequency_hz),
		       SUM(SAME_FREQUENCY_PPB, a->frequency_error_ppb, b->frequency_error_ppb),
		       NS_PER_S);
}

int timecorr_origin_join(struct origin *origin, const struct timecorr_timeline *block)
{
	const struct time_namespace *offsets = &block->time_namespace;
	struct timecorr_info *info = &origin->info;
	uint32_t lacking = info->flags & block->info.flags & INFO_LACKS_ANY;

	info->flags = ((info->flags | block->info.flags) & ~INFO_LACKS_ANY) | lacking;
	info->breaks = max_u64(info->breaks, block->info.breaks);
	info->resolution_ns = max_u64(info->resolution_ns, block->info.resolution_ns);
	if (!timecorr_knows_boot(info))
		memcpy(info->boot_id, block->info.boot_id, sizeof(info->boot_id));
	if (!origin->time_namespace.known)
		origin->time_namespace = *offsets;
	if (info->tick_source != block->info.tick_source ||
	    !same_counter_rate(info, &block->info) ||
	    origin->system_flags != (last_anchor(block)->flags & SYSTEM_FLAGS))
		return -EXDEV;
	if (timecorr_knows_boot(&block->info) &&
	    memcmp(info->boot_id, block->info.boot_id, sizeof(info->boot_id)) != 0)
		return -EXDEV;
	return offsets->known && !same_offsets(offsets, &origin->time_namespace) ? -EXDEV : 0;
}

/* Whether the counter moved by `ns`, which is modulo 2^64, from one anchor to another. */
static bool counter_moved_by(const struct timecorr_timeline *timeline, const struct anchor *a,
			     const struct anchor *b, uint64_t ns)
{
	uint64_t size = column_ns(timeline, TICKS, distance_u64(a->value[TICKS], b->value[TICKS]));

	return magnitude_of(b->value[TICKS] < a->value[TICKS] ? ns + size : ns - size) <=
	       DRIFT_OVER(size, LEAST_JUMP_PPB) + NS_PER_MS;
}

/* Whether two anchors, in the order of their raw time, cannot be of one time namespace. */
static bool namespaces_differ(const struct timecorr_timeline *timeline, const struct anchor *a,
			      const struct anchor *b)
{
	uint64_t raw_ns = advance(a, b, RAW), mono_ns = advance(a, b, MONO);
	uint64_t slept_ns = advance(a, b, BOOT) - mono_ns,
		 stepped_ns = advance(a, b, REAL) - mono_ns;
	bool has_wall = max_u64(a->error[REAL], b->error[REAL]) != REFUSED;
	bool stepped = offset_changed(a, b, REAL, MONO);

	/* A system that slews its wall clock has no namespaces, and a slew could pass for one. */
	if (b->flags & ANCHOR_WALL_SLEWED)
		return false;
	/* Time asleep never shrinks, and it moves the wall clock too. */
	if (offset_changed(a, b, BOOT, MONO) && ((int64_t)slept_ns < 0 || (has_wall && !stepped)))
		return true;
	/* A namespace moves every clock but the counter and the wall clock. */
	return stepped && counter_moved_by(timeline, a, b, raw_ns + stepped_ns) &&
	       !counter_moved_by(timeline, a, b, raw_ns) &&
	       !counter_moved_by(timeline, a, b, raw_ns + slept_ns);
}

/* Whether an anchor can be of a timeline that starts no later than it. */
static bool anchor_fits(const struct timecorr_timeline *timeline, const struct anchor *anchor,
			bool ask_wall)
{
	size_t at = first_from(timeline, anchor->value[RAW]);
	const struct anchor *before = anchor_at(timeline, at - (at > 0));
	const struct anchor *after = anchor_at(timeline, at - (at == timeline->count));

	if (same_anchor(after, anchor))
		return true;
	if (at == timeline->count || after->flags & ANCHOR_UNCOVERED)
		return !namespaces_differ(timeline, before, anchor);
	if (namespaces_differ(timeline, anchor, after))
		return false;
	return !ask_wall || after->flags & BREAKS || is_forgotten(timeline, before) ||
	       !offset_changed(before, anchor, REAL, MONO) ||
	       !offset_changed(anchor, after, REAL, MONO);
}

/*
 * A stretch of a timeline starts at its first anchor, and after each uncovered interval. This tests
 * the starts that lie within another timeline, and the first that follows it.
 */
static bool starts_fit(const struct timecorr_timeline *timeline,
		       const struct timecorr_timeline *other, bool ask_wall)
{
	size_t first = first_from(timeline, anchor_at(other, 0)->value[RAW]);
	size_t last = (size_t)min_u64(first_from(timeline, last_anchor(other)->value[RAW]),
				      timeline->count - 1);

	if (first < last && entry_at(timeline, first)->holes == entry_at(timeline, last)->holes)
		last = first;
	for (size_t i = first; i <= last; i++)
		if ((i == 0 || is_uncovered(anchor_at(timeline, i))) &&
		    !anchor_fits(other, anchor_at(timeline, i), ask_wall))
			return false;
	return true;
}

static bool clocks_agree(const struct timecorr_timeline *a, const struct timecorr_timeline *b)
{
	/*
	 * Without a counter or a boot id, another origin shows only as another wall clock at a raw
	 * time that both timelines saw.
	 */
	bool ask_wall = !timecorr_knows_boot(&a->info) || !timecorr_knows_boot(&b->info) ||
			a->info.tick_source == TIMECORR_SOURCE_SYSTEM;

	return starts_fit(a, b, ask_wall) && starts_fit(b, a, ask_wall);
}

/* Two places to read blocks into, and the block that each holds. */
struct pair {
	struct contents *read;
	const struct listed_block *held[2];
};

static int read_into(struct pair *pair, size_t place, const struct listed_block *block)
{
	if (pair->held[place] == block)
		return 0;
	pair->held[place] = block;
	return timecorr_block_read(&pair->read[place], block->bytes, block->size);
}

static int compare_block(const struct timecorr_timeline *timeline, struct pair *pair,
			 const struct listed_block *block, const struct listed_block *earlier)
{
	size_t place = earlier && pair->held[0] == earlier;
	const struct timecorr_timeline *own = &pair->read[place].timeline;
	int result = read_into(pair, place, block);

	if (result == 0 && earlier)
		result = read_into(pair, !place, earlier);
	if (result == 0 && (!clocks_agree(timeline, own) ||
			    (earlier && !clocks_agree(&pair->read[!place].timeline, own))))
		return -EXDEV;
	return result;
}

/*
 * This walks both lists as one. Each block is compared with the timeline, and with the earlier
 * block that ends last, unless both were waiting and so have been compared before.
 */
int timecorr_origin_compare(const struct timecorr_timeline *timeline,
			    const struct block_list *fresh, const struct block_list *waiting,
			    struct contents read[2])
{
	const struct listed_block *earlier = NULL;
	struct pair pair = { .read = read };
	bool earlier_is_fresh = false;
	int result = 0;

	for (size_t i = 0, k = 0;
	     result == 0 && (i < fresh->count || (k < waiting->count && earlier_is_fresh));) {
		bool is_fresh = k == waiting->count ||
				(i < fresh->count &&
				 fresh->blocks[i].first_raw_ns < waiting->blocks[k].first_raw_ns);
		const struct listed_block *block =
			is_fresh ? &fresh->blocks[i++] : &waiting->blocks[k++];

		if (is_fresh || earlier_is_fresh)
			result = compare_block(timeline, &pair, block, earlier);
		if (!earlier || block->last_raw_ns > earlier->last_raw_ns) {
			earlier = block;
			earlier_is_fresh = is_fresh;
		}
	}
	return result;
}
