/* Reading versions 1 and 2, which releases 1.0 to 1.2 wrote. Their fields have fixed sizes. */
#include "timeline/block/block.h"

#define OLD_HAS_PERF 0x1u
#define OLD_HAS_FORGOTTEN 0x2u
#define OLD_ANCHOR_FLAGS 0x1ffu
/* These flags together, which no real anchor has, meant ANCHOR_UNCOVERED. */
#define OLD_UNCOVERED (ANCHOR_DRIVES_CLOCKS | ANCHOR_DISTRUSTED | ANCHOR_SPARSE)

static uint32_t read_word(struct codec *codec)
{
	return (uint32_t)codec_number(codec, sizeof(uint32_t), 0);
}

static void read_longs(struct codec *codec, uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = codec_number(codec, sizeof(*values), 0);
}

static void read_old_info(struct codec *codec, struct timecorr_info *info)
{
	info->backend = read_word(codec);
	info->tick_source = read_word(codec);
	info->frequency_origin = read_word(codec);
	info->flags = read_word(codec);
	read_longs(codec, &info->frequency_hz, 1);
	read_longs(codec, &info->frequency_error_ppb, 1);
	read_longs(codec, &info->stated_hz, 1);
	read_longs(codec, &info->resolution_ns, 1);
	read_longs(codec, &info->breaks, 1);
	codec_bytes(codec, info->boot_id, sizeof(info->boot_id));
}

static int read_old_anchor(struct contents *contents, struct codec *codec, uint64_t system_flags)
{
	const struct timecorr_timeline *timeline = &contents->timeline;
	struct entry entry = { 0 };
	uint64_t *flags = &entry.anchor.flags;

	read_longs(codec, entry.anchor.value, COLUMNS);
	read_longs(codec, entry.anchor.error + RAW, COLUMNS - RAW);
	read_longs(codec, entry.interpolation_error + RAW, CURVES - RAW);
	read_longs(codec, flags, 1);
	if (*flags & ~(uint64_t)OLD_ANCHOR_FLAGS)
		return -EBADMSG;
	/* The anchor's own flags were overwritten, so the header and the anchor before stand in. */
	if ((*flags & OLD_UNCOVERED) == OLD_UNCOVERED) {
		*flags ^= OLD_UNCOVERED;
		if (timeline->count > 0)
			*flags |= ANCHOR_UNCOVERED |
				  (last_anchor(timeline)->flags & ANCHOR_DRIVES_CLOCKS);
		if (timeline->info.flags & TIMECORR_INFO_DISTRUSTED)
			*flags = (*flags & ~(uint64_t)ANCHOR_DRIVES_CLOCKS) | ANCHOR_DISTRUSTED;
	}
	*flags |= system_flags;
	return timecorr_contents_add_entry(contents, &entry);
}

/* These blocks cannot show that one is missing, so their samples have no holes. */
static int read_old_clock(struct contents *contents, struct codec *codec)
{
	struct saved_clock clock = { 0 };
	int result;

	codec_bytes(codec, clock.spec.name, sizeof(clock.spec.name));
	read_longs(codec, &clock.spec.hz, 1);
	read_longs(codec, &clock.spec.step, 1);
	read_longs(codec, &clock.spec.band_ppb, 1);
	read_longs(codec, &clock.dropped.raw_ns, 1);
	read_longs(codec, clock.dropped.low, AXES);
	read_longs(codec, clock.dropped.high, AXES);
	clock.count = read_word(codec);
	result = timecorr_contents_add_clock(contents, &clock, codec);
	for (uint64_t i = 0; result == 0 && i < clock.count; i++) {
		struct sample *sample = &contents->samples[contents->sample_count++];
		uint64_t broke;

		*sample = (struct sample){ 0 };
		read_longs(codec, sample->at, AXES);
		read_longs(codec, &sample->half_ticks, 1);
		read_longs(codec, &sample->raw_ns, 1);
		broke = codec_number(codec, 1, 0);
		sample->broke = broke & 1;
		result = broke > 1 ? -EBADMSG : 0;
	}
	return result;
}

int timecorr_old_read(struct contents *contents, struct codec *codec, uint64_t version)
{
	struct timecorr_timeline *timeline = &contents->timeline;
	uint64_t anchors = read_word(codec), holds, clocks, system_flags;
	int result;

	read_old_info(codec, &timeline->info);
	holds = read_word(codec);
	clocks = codec_number(codec, sizeof(uint16_t), 0);
	system_flags = codec_number(codec, sizeof(uint16_t), 0) * ANCHOR_WALL_SLEWED;
	read_longs(codec, timeline->forgotten_low, COLUMNS);
	read_longs(codec, timeline->forgotten_high, COLUMNS);
	timeline->has_perf = holds & OLD_HAS_PERF;
	timeline->has_forgotten = holds & OLD_HAS_FORGOTTEN;
	timeline->time_namespace = (struct time_namespace){ 0 };
	if (holds & ~(uint64_t)(OLD_HAS_PERF | OLD_HAS_FORGOTTEN) ||
	    (version == 1 && (clocks || system_flags)))
		return -EBADMSG;
	result = timecorr_contents_start(contents, anchors, clocks, system_flags);
	while (result == 0 && timeline->count < anchors)
		result = read_old_anchor(contents, codec, system_flags);
	for (size_t i = 0; i < timeline->count; i++)
		entry_at(timeline, i)->revision = last_anchor(timeline)->value[RAW];
	while (result == 0 && contents->clock_count < clocks)
		result = read_old_clock(contents, codec);
	return result;
}
