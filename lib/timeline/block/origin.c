/* Whether a block is of the same boot and time namespace as a timeline. */
#include <errno.h>

#include "timeline/block/block.h"

bool timecorr_knows_boot(const struct timecorr_info *info)
{
	static const uint8_t unknown[sizeof(info->boot_id)];

	return memcmp(info->boot_id, unknown, sizeof(unknown)) != 0;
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

	/* Such a system has none, and its wall clock drifts too much to tell. */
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

int timecorr_compare_origin(const struct timecorr_timeline *other,
			    const struct timecorr_timeline *block)
{
	const struct anchor *first = anchor_at(block, 0), *after;
	size_t at = timecorr_timeline_search(other, 0, other->count - 1, RAW, first->value[RAW]);
	bool boots_known = timecorr_knows_boot(&other->info) && timecorr_knows_boot(&block->info);

	if (other->info.tick_source != block->info.tick_source ||
	    (last_anchor(other)->flags ^ first->flags) & SYSTEM_FLAGS ||
	    (boots_known &&
	     memcmp(other->info.boot_id, block->info.boot_id, sizeof(block->info.boot_id)) != 0))
		return -EXDEV;
	if (at == other->count)
		return namespaces_differ(other, last_anchor(other), first) ? -EXDEV : 0;
	after = anchor_at(other, at);
	if (same_anchor(after, first))
		return 1;
	if (namespaces_differ(other, first, after))
		return -EXDEV;
	if (at == 0 || after->flags & (BREAKS | ANCHOR_UNCOVERED) ||
	    (boots_known && other->info.tick_source != TIMECORR_SOURCE_SYSTEM))
		return 0;
	/* Without a counter or a boot id, only the wall clock at a time that both saw can tell. */
	return offset_changed(anchor_at(other, at - 1), first, REAL, MONO) &&
			       offset_changed(first, after, REAL, MONO)
		       ? -EXDEV
		       : 0;
}
