/*
 * Version 3 of the block. It is a row of records. A field holds the miss of a forecast that writer
 * and reader make alike, and a record leaves out the fields that miss by 0. Each code_ function
 * describes one record, and serves both to write it and to read it.
 */
#include "timeline/block/block.h"

/* The header's flags. */
#define HAS_PERF 0x1u
#define FORGOT_WALL 0x2u
#define FORGOT_OTHERS 0x4u
#define KNOWS_NAMESPACE 0x8u
#define WALL_SLEWED 0x10u
#define RAW_STEERED 0x20u
#define HEADER_FLAGS 0x3fu
/* A sample's. */
#define AFTER_BREAK 0x1u
#define AFTER_HOLE 0x2u

/* A reader skips an unknown field from this one on, and refuses an earlier one. */
#define FIRST_OPTIONAL_FIELD 32
#define MOST_FIELDS 19
/* The stated frequency stands for one interval of this part of a second, before the first. */
#define FIRST_PACE_PART 256

struct fields {
	struct codec *codec;
	uint64_t present; /* a bit for each field that misses */
	size_t count;
	uint64_t misses[MOST_FIELDS]; /* these wait while writing, as `present` goes first */
};

/* Seven bits a byte, the lowest first. The top bit says that another byte follows. */
static uint64_t code_varint(struct codec *codec, uint64_t written)
{
	uint64_t value = 0, byte = 0x80;

	for (int shift = 0; byte & 0x80 && shift < 64; shift += 7, written >>= 7) {
		byte = codec_number(codec, 1, written > 0x7f ? (written & 0x7f) | 0x80 : written);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}

static struct fields open_record(struct codec *codec)
{
	return (struct fields){ .codec = codec, .present = codec->in ? code_varint(codec, 0) : 0 };
}

/* Returns the field's value. A miss is modulo 2^64, and has its sign in its lowest bit. */
static uint64_t field(struct fields *record, uint64_t written, uint64_t forecast)
{
	uint64_t bit = UINT64_C(1) << record->count++, miss = written - forecast;

	if (record->codec->in) {
		miss = record->present & bit ? code_varint(record->codec, 0) : 0;
		return forecast + (miss >> 1 ^ -(miss & 1));
	}
	record->present |= miss ? bit : 0;
	record->misses[record->count - 1] = miss << 1 ^ -(miss >> 63);
	return written;
}

/* A field whose forecast is the value that it replaces. */
static uint64_t update(struct fields *record, uint64_t written, uint64_t *last)
{
	return *last = field(record, written, *last);
}

static uint64_t flags_field(struct fields *record, uint64_t written, uint64_t forecast,
			    uint64_t known)
{
	uint64_t flags = field(record, written, forecast);

	record->codec->unknown |= (flags & ~known) != 0;
	return flags & known;
}

static void close_record(struct fields *record)
{
	struct codec *codec = record->codec;
	size_t first = codec->in ? record->count : 0;

	if (!codec->in)
		code_varint(codec, record->present);
	for (size_t i = first; i < 64 && record->present >> i; i++) {
		if (!(record->present >> i & 1))
			continue;
		code_varint(codec, codec->in ? 0 : record->misses[i]);
		codec->unknown |= i >= record->count && i < FIRST_OPTIONAL_FIELD;
	}
}

struct header {
	uint64_t anchors, clocks, flags, wall_step_ns;
	struct timecorr_info info;
	struct time_namespace time_namespace;
};

static void code_header(struct codec *codec, struct header *header)
{
	struct timecorr_info *info = &header->info;
	struct time_namespace *offsets = &header->time_namespace;
	uint64_t lacks = (info->flags & INFO_LACKS_ANY) / INFO_LACKS(0);
	struct fields record;

	header->anchors = codec_number(codec, sizeof(uint16_t), header->anchors);
	codec_bytes(codec, info->boot_id, sizeof(info->boot_id));
	record = open_record(codec);
	header->flags = flags_field(&record, header->flags, 0, HEADER_FLAGS);
	header->clocks = field(&record, header->clocks, 0);
	info->backend = (uint32_t)field(&record, info->backend, 0);
	info->tick_source = (uint32_t)field(&record, info->tick_source, 0);
	info->frequency_origin = (uint32_t)field(&record, info->frequency_origin, 0);
	info->frequency_hz = field(&record, info->frequency_hz, 0);
	info->frequency_error_ppb = field(&record, info->frequency_error_ppb, 0);
	info->stated_hz = field(&record, info->stated_hz, info->frequency_hz);
	info->resolution_ns = field(&record, info->resolution_ns, 0);
	info->breaks = field(&record, info->breaks, 0);
	info->flags = (uint32_t)field(&record, info->flags & ~INFO_LACKS_ANY, 0) & ~INFO_LACKS_ANY;
	info->flags |= (uint32_t)flags_field(&record, lacks, 0, (1 << COLUMNS) - 1) * INFO_LACKS(0);
	header->wall_step_ns = flags_field(&record, header->wall_step_ns, 0, MOST_WALL_STEP_NS);
	offsets->mono_ns = field(&record, offsets->mono_ns, 0);
	offsets->boot_ns = field(&record, offsets->boot_ns, 0);
	close_record(&record);
}

/* In memory, a column that has lost no history has the ends of its range swapped. */
static void code_forgotten(struct codec *codec, uint64_t flags, uint64_t low[COLUMNS],
			   uint64_t high[COLUMNS])
{
	struct fields record = open_record(codec);

	for (int column = 0; column < COLUMNS; column++) {
		bool lost = is_wall(column) || flags & FORGOT_OTHERS;
		uint64_t *least = lost ? &low[column] : &high[column];
		uint64_t *most = lost ? &high[column] : &low[column];

		*least = field(&record, *least, 0);
		*most = field(&record, *most, *least);
	}
	close_record(&record);
}

static void start_trend(struct trend *trend, const struct timecorr_timeline *timeline)
{
	uint64_t ns = NS_PER_S / FIRST_PACE_PART;

	*trend = (struct trend){ .pace = { timeline->info.frequency_hz / FIRST_PACE_PART, ns, ns,
					   timeline->has_perf ? ns : 0 } };
}

/* A curve is forecast to keep its pace against the axis, whose value has been coded. */
static void code_curve(struct fields *record, const struct trend *trend, struct anchor *anchor,
		       int curve, int axis)
{
	uint64_t moved = timecorr_muldiv(advance(&trend->last, anchor, axis), trend->pace[curve],
					 trend->pace[axis]);

	anchor->value[curve] =
		field(record, anchor->value[curve], trend->last.value[curve] + moved);
}

/* The fields that miss most often come first, so that `present` is short. */
static void code_anchor(struct codec *codec, struct trend *trend, struct entry *entry,
			bool wall_slewed)
{
	struct anchor *anchor = &entry->anchor, *last = &trend->last;
	uint64_t *errors = entry->interpolation_error;
	uint64_t perf_error = wall_slewed ? 0 : errors[PERF];
	uint64_t wall_error = wall_slewed ? errors[THINNED_WALL] : 0;
	struct fields record = open_record(codec);

	anchor->value[TICKS] =
		field(&record, anchor->value[TICKS], last->value[TICKS] + trend->step_ticks);
	for (int curve = RAW; curve < CURVES; curve++) {
		code_curve(&record, trend, anchor, curve, curve == RAW ? TICKS : RAW);
		anchor->error[curve] = field(&record, anchor->error[curve], last->error[curve]);
		update(&record, curve == PERF ? perf_error : errors[curve], &trend->errors[curve]);
	}
	anchor->flags = flags_field(&record, anchor->flags & ANCHOR_FLAGS,
				    last->flags & ~(uint64_t)INTERVAL_FLAGS, ANCHOR_FLAGS);
	for (int column = CURVES; column < COLUMNS; column++) {
		int base = column == BOOT ? MONO : column - 1;

		anchor->value[column] = field(&record, anchor->value[column],
					      last->value[column] + advance(last, anchor, base));
		anchor->error[column] = field(&record, anchor->error[column], last->error[column]);
	}
	update(&record, wall_error, &trend->wall_error);
	if (trend->count == 0)
		trend->found_ns = anchor->value[RAW];
	entry->revision = update(&record, entry->revision, &trend->found_ns);
	close_record(&record);
	memcpy(errors, trend->errors, sizeof(trend->errors));
	if (wall_slewed)
		errors[THINNED_WALL] = trend->wall_error;
	if (trend->count++ > 0 && !(anchor->flags & BREAK_COUNTER)) {
		trend->step_ticks = advance(last, anchor, TICKS);
		for (int curve = 0; curve < CURVES; curve++)
			trend->pace[curve] = trend->pace[curve] / 2 + advance(last, anchor, curve);
	}
	*last = *anchor;
}

static void code_clock(struct codec *codec, struct saved_clock *clock)
{
	struct timecorr_clock_spec *spec = &clock->spec;
	struct dropped *dropped = &clock->dropped;
	struct fields record;

	for (size_t i = 0; i < sizeof(spec->name) && (i == 0 || spec->name[i - 1]); i++)
		codec_bytes(codec, &spec->name[i], 1);
	record = open_record(codec);
	clock->count = field(&record, clock->count, 0);
	spec->hz = field(&record, spec->hz, 0);
	spec->step = field(&record, spec->step, 0);
	spec->band_ppb = field(&record, spec->band_ppb, 0);
	spec->bits = field(&record, spec->bits, 0);
	dropped->raw_ns = field(&record, dropped->raw_ns, 0);
	for (int axis = 0; axis < AXES; axis++) {
		dropped->low[axis] = field(&record, dropped->low[axis], 0);
		dropped->high[axis] = field(&record, dropped->high[axis], dropped->low[axis]);
	}
	clock->divisor = field(&record, clock->divisor, 0);
	close_record(&record);
}

/* The samples of a clock so far: the last, and the step to it. */
struct sample_trend {
	struct sample last;
	uint64_t step[AXES];
};

static void code_sample(struct codec *codec, struct sample_trend *trend, struct sample *sample,
			uint64_t tick_hz)
{
	const struct sample *last = &trend->last;
	uint64_t flags = (sample->broke ? AFTER_BREAK : 0) | (sample->holes ? AFTER_HOLE : 0);
	uint64_t *at = sample->at, *step = trend->step, ticks, counted = 0, ns;
	struct fields record = open_record(codec);

	at[ON_TICKS] = field(&record, at[ON_TICKS], last->at[ON_TICKS] + step[ON_TICKS]);
	ticks = at[ON_TICKS] - last->at[ON_TICKS];
	if (step[ON_TICKS] > 0)
		counted = timecorr_muldiv(ticks, step[ON_VALUES], step[ON_TICKS]);
	at[ON_VALUES] = field(&record, at[ON_VALUES], last->at[ON_VALUES] + counted);
	sample->half_ticks = field(&record, sample->half_ticks, last->half_ticks);
	ns = timecorr_muldiv(ticks + sample->half_ticks - last->half_ticks, NS_PER_S, tick_hz);
	sample->raw_ns = field(&record, sample->raw_ns, last->raw_ns + ns);
	flags = flags_field(&record, flags, 0, AFTER_BREAK | AFTER_HOLE);
	close_record(&record);
	sample->broke = (flags & AFTER_BREAK) != 0;
	sample->holes = (flags & AFTER_HOLE) != 0;
	for (int axis = 0; last->raw_ns != 0 && !sample->broke && axis < AXES; axis++)
		step[axis] = at[axis] - last->at[axis];
	trend->last = *sample;
}

/* Reading */

static int read_saved_clock(struct contents *contents, struct codec *codec)
{
	struct sample_trend trend = { 0 };
	struct saved_clock clock = { 0 };
	int result;

	code_clock(codec, &clock);
	result = timecorr_contents_add_clock(contents, &clock, codec);
	for (uint64_t i = 0; result == 0 && i < clock.count; i++) {
		struct sample *sample = &contents->samples[contents->sample_count++];

		*sample = (struct sample){ 0 };
		code_sample(codec, &trend, sample, contents->timeline.info.frequency_hz);
	}
	return result;
}

int timecorr_format_read(struct contents *contents, struct codec *codec)
{
	struct timecorr_timeline *timeline = &contents->timeline;
	struct header header = { 0 };
	struct trend trend;
	uint64_t system_flags;
	int result;

	code_header(codec, &header);
	timeline->info = header.info;
	timeline->time_namespace = header.time_namespace;
	timeline->time_namespace.known = header.flags & KNOWS_NAMESPACE;
	timeline->has_perf = header.flags & HAS_PERF;
	timeline->has_forgotten = header.flags & (FORGOT_WALL | FORGOT_OTHERS);
	if (timeline->has_forgotten)
		code_forgotten(codec, header.flags, timeline->forgotten_low,
			       timeline->forgotten_high);
	system_flags = (header.flags & WALL_SLEWED ? ANCHOR_WALL_SLEWED : 0) |
		       (header.flags & RAW_STEERED ? ANCHOR_RAW_STEERED : 0) |
		       header.wall_step_ns << WALL_STEP_SHIFT;
	result = timecorr_contents_start(contents, header.anchors, header.clocks, system_flags);
	start_trend(&trend, timeline);
	while (result == 0 && timeline->count < header.anchors) {
		struct entry entry = { 0 };

		code_anchor(codec, &trend, &entry, header.flags & WALL_SLEWED);
		entry.anchor.flags |= system_flags;
		result = codec->at > codec->end ? -EBADMSG
						: timecorr_contents_add_entry(contents, &entry);
	}
	while (result == 0 && contents->clock_count < header.clocks)
		result = read_saved_clock(contents, codec);
	return result;
}

/* Writing */

void timecorr_format_write_header(struct codec *codec, struct trend *trend,
				  const struct timecorr_timeline *timeline, size_t clocks,
				  bool whole)
{
	uint64_t system_flags = last_anchor(timeline)->flags & SYSTEM_FLAGS;
	uint64_t low[COLUMNS], high[COLUMNS];
	struct header header = { .clocks = clocks,
				 .wall_step_ns = system_flags >> WALL_STEP_SHIFT,
				 .info = timeline->info,
				 .time_namespace = timeline->time_namespace };

	memcpy(low, timeline->forgotten_low, sizeof(low));
	memcpy(high, timeline->forgotten_high, sizeof(high));
	header.flags = (timeline->has_perf ? HAS_PERF : 0) |
		       (timeline->time_namespace.known ? KNOWS_NAMESPACE : 0) |
		       (system_flags & ANCHOR_WALL_SLEWED ? WALL_SLEWED : 0) |
		       (system_flags & ANCHOR_RAW_STEERED ? RAW_STEERED : 0);
	if (timeline->has_forgotten && whole)
		header.flags |= low[RAW] > high[RAW] ? FORGOT_WALL : FORGOT_WALL | FORGOT_OTHERS;
	codec->at = PREAMBLE_SIZE;
	code_header(codec, &header);
	if (header.flags & FORGOT_WALL)
		code_forgotten(codec, header.flags, low, high);
	start_trend(trend, timeline);
}

void timecorr_format_write_anchor(struct codec *codec, struct trend *trend,
				  const struct timecorr_timeline *timeline, size_t i,
				  const uint64_t errors[CURVES])
{
	struct codec count = { .out = codec->out, .at = PREAMBLE_SIZE, .end = codec->end };
	struct entry entry = { .anchor = *anchor_at(timeline, i) };

	if (trend->count == 0)
		entry.anchor.flags &= ~(uint64_t)(BREAKS | ANCHOR_UNCOVERED);
	else
		memcpy(entry.interpolation_error, errors, sizeof(entry.interpolation_error));
	if (perf_is_fresh(timeline, &entry.anchor))
		entry.anchor.flags |= ANCHOR_PERF_FRESH;
	entry.revision = timeline->loaded ? entry_at(timeline, i)->revision
					  : last_anchor(timeline)->value[RAW];
	code_anchor(codec, trend, &entry, entry.anchor.flags & ANCHOR_WALL_SLEWED);
	codec_number(&count, sizeof(uint16_t), trend->count);
}

/* One gap tells no step. If slow samples within it did, and were dropped, a reader needs that. */
static uint64_t divisor_to_tell(const struct series *series)
{
	const struct learnt *learnt = &series->learnt;

	return series->count == 2 && series->spec.step == 0 && !learnt->from_one_gap &&
			       !learnt->scatters
		       ? learnt->divisor
		       : 0;
}

void timecorr_format_write_clock(struct codec *codec, const struct timecorr_timeline *timeline,
				 const struct series *series, const struct dropped *dropped,
				 size_t first, size_t end)
{
	struct saved_clock clock = { series->spec, *dropped, end - first, divisor_to_tell(series) };
	struct sample_trend trend = { 0 };

	clock.spec.hz = series_hz(series);
	code_clock(codec, &clock);
	for (size_t i = first; i < end && codec->at <= MOST_BLOCK_SIZE; i++) {
		struct sample sample = series->samples[i];

		/* A reader may lack the anchors that show a suspend, so it counts as a break. */
		sample.broke |=
			i > 0 && timecorr_sleep_parts(timeline, &series->samples[i - 1], &sample);
		/* Only samples loaded from version 2 cover the time before the first. */
		sample.holes = i > first ? sample.holes != series->samples[i - 1].holes
					 : sample.holes || !timeline->loaded;
		code_sample(codec, &trend, &sample, timeline->info.frequency_hz);
	}
}

static void write_share(struct codec *codec, const struct timecorr_timeline *timeline,
			const struct series *series, size_t share, struct series *scratch)
{
	if (series->count > share) {
		struct limits limits = timecorr_limits_of(timeline, series);

		timecorr_series_thin(&limits, scratch, series, share);
		series = scratch;
	}
	timecorr_format_write_clock(codec, timeline, series, &series->dropped, 0, series->count);
}

size_t timecorr_format_write(const struct timecorr_timeline *timeline, size_t clocks,
			     uint8_t *block, struct series *scratch)
{
	struct codec codec = { .end = MOST_BLOCK_SIZE - CHECKSUM_SIZE };
	struct trend trend;

	codec.out = block;
	timecorr_format_write_header(&codec, &trend, timeline, clocks, true);
	/* The errors are saved, so that a reader gets the bounds that the writer had. */
	for (size_t i = 0; i < timeline->count; i++) {
		uint64_t errors[CURVES] = { 0 };

		for (int curve = RAW; i > 0 && curve < CURVES; curve++)
			errors[curve] = timecorr_interpolation_error(timeline, i, curve);
		timecorr_format_write_anchor(&codec, &trend, timeline, i, errors);
	}
	/* Samples that miss their forecasts widely may not fit, but a quarter of them always do. */
	for (size_t start = codec.at, most = MOST_SAVED_SAMPLES;; most /= 2, codec.at = start) {
		for (size_t i = 0; i < clocks; i++)
			write_share(&codec, timeline, timeline->added[i], most / clocks, scratch);
		if (codec.at <= codec.end)
			return codec.at + CHECKSUM_SIZE;
	}
}
