/*
 * A time daemon changes the rate again and again, and changes that cancel between two anchors leave
 * no trace there. But MONO gains on RAW only if it is steered, so the gains over the spans around
 * an interval show whether a daemon is at work, and how hard. clock/assumptions.h has the limits.
 *
 *   gain     |                   ,------------------o     o  anchors, 4 s apart
 *            |                  /          .   '          -  the clock
 *            |                 /   .   '                  .  the line
 *      80 us |  ,-------------o
 *            | /       .   '
 *          0 o---'------------+---------------------+--> time
 *
 * Here a stamp lies up to 77 us from the line, though every span has the same rate. Each interval
 * gains 80 us, so hidden_bend() allows 80 us + 50 ppm of 4 s = 280 us.
 */
#include "timeline/history/history.h"

#define SPANS_EACH_SIDE 8
/* It takes this many spans to show what a daemon does, or that there is none. */
#define WATCHING_SPANS 3

/* What the steered clock gained over a span, scaled to the length of the interval in question. */
struct gain {
	uint64_t ns; /* modulo 2^64 */
	uint64_t noise_ns;
};

struct evidence {
	uint64_t largest_gain, largest_change; /* beyond their noise and wander */
	size_t change_count;
	uint32_t changes[2 * SPANS_EACH_SIDE]; /* rising */
};

static struct gain gain_over(const struct timecorr_timeline *timeline, const struct anchor *a,
			     const struct anchor *b, uint64_t scaled_to_ns)
{
	int curve = steered_curve(b);
	uint64_t gain = gain_of(a, b, curve, timeline->info.frequency_hz),
		 length_ns = advance(a, b, RAW);
	uint64_t noise = error_on(a, RAW, curve) + error_on(b, RAW, curve);
	uint64_t size = timecorr_muldiv(magnitude_of(gain), scaled_to_ns, length_ns);

	return (struct gain){ (int64_t)gain < 0 ? -size : size,
			      timecorr_muldiv(noise, scaled_to_ns, length_ns) };
}

/* Kernels round their rates, so that the two clocks part a little even when nothing steers them. */
static uint64_t beyond_wander(struct gain gain, uint64_t length_ns)
{
	return subtract_capped(magnitude_of(gain.ns),
			       add_capped(gain.noise_ns, BEND_OVER(length_ns, UNSTEERED_BAND_PPB)));
}

static void add_change(struct evidence *evidence, struct gain a, struct gain b, uint64_t length_ns)
{
	struct gain change = { a.ns - b.ns, add_capped(a.noise_ns, b.noise_ns) };
	/* That rounding is constant and cancels in a change, so half the wander is enough. */
	uint64_t size = beyond_wander(change, length_ns / 2);
	size_t at = evidence->change_count++;

	evidence->largest_change = max_u64(evidence->largest_change, size);
	for (; at > 0 && evidence->changes[at - 1] > size; at--)
		evidence->changes[at] = evidence->changes[at - 1];
	evidence->changes[at] = (uint32_t)min_u64(size, UINT32_MAX);
}

static void survey(const struct timecorr_timeline *timeline, size_t interval, enum side side,
		   struct evidence *evidence)
{
	const struct anchor *a = anchor_at(timeline, interval - 1);
	uint64_t length_ns = advance(a, anchor_at(timeline, interval), RAW);
	struct gain inner = gain_over(timeline, a, anchor_at(timeline, interval), length_ns);
	size_t near = side == LATER ? interval : interval - 1;

	for (int spans = 0;; spans++) {
		size_t far = timecorr_span_end(timeline, near, side, SPAN_FOR(length_ns), RAW);
		struct gain outer;

		evidence->largest_gain =
			max_u64(evidence->largest_gain, beyond_wander(inner, length_ns));
		if (far == near || spans == SPANS_EACH_SIDE)
			return;
		outer = gain_over(timeline, anchor_at(timeline, side == LATER ? near : far),
				  anchor_at(timeline, side == LATER ? far : near), length_ns);
		add_change(evidence, inner, outer, length_ns);
		inner = outer;
		near = far;
	}
}

void timecorr_steering_note(struct timecorr_timeline *timeline, const struct anchor *next)
{
	const struct anchor *ends[] = { anchor_at(timeline, 0), last_anchor(timeline) };

	for (size_t i = 0; i < 2; i++) {
		uint64_t length_ns = advance(ends[i], next, RAW);

		timeline->steering_seen_ns = max_u64(
			timeline->steering_seen_ns,
			beyond_wander(gain_over(timeline, ends[i], next, length_ns), length_ns));
	}
}

/*
 * Any steered interval may bend by the jitter in its rate: a fixed part of its length, or a
 * multiple of the median change, which rare corrections do not raise. The spans beside a short
 * interval show those corrections themselves.
 *
 * A long interval may hold corrections in step with the anchors. All of its gain may then have come
 * at one moment, and further corrections may have cancelled. Take a daemon that adds 50 us and
 * removes them again between each two anchors: every gain is 0. But an anchor that was once
 * taken midway showed the 50 us, so the largest gain that was ever seen counts too, unscaled.
 */
static uint64_t hidden_bend(const struct timecorr_timeline *timeline, uint64_t length_ns,
			    bool is_long, uint64_t largest_ns, uint64_t median_ns)
{
	uint64_t evidence_ns = max_u64(largest_ns, timeline->steering_seen_ns);
	uint64_t bend = max_u64(BEND_OVER(length_ns, JITTER_BAND_PPB), JITTER_FACTOR * median_ns);

	/* Only Linux has a raw clock beside the steered one, to prove that no daemon is at work. */
	if (last_anchor(timeline)->flags & SYSTEM_FLAGS)
		evidence_ns = UINT64_MAX;
	if (evidence_ns == 0)
		return 0;
	if (is_long || length_ns > CORRECTION_SPACING_NS)
		bend = add_capped(max_u64(bend, largest_ns),
				  min_u64(timecorr_muldiv(evidence_ns, CANCELLING_FACTOR, 1),
					  DRIFT_OVER(length_ns, CANCELLING_PPB)));
	return min_u64(bend, BEND_OVER(length_ns, 2 * MOST_SLEW_PPB));
}

/* Gains prove little where hardly any anchors came before, as in a program that takes only two. */
static uint64_t unwatched_bend(const struct timecorr_timeline *timeline, size_t interval,
			       uint64_t length_ns)
{
	uint64_t watched_ns =
		advance(anchor_at(timeline, 0), anchor_at(timeline, interval - 1), RAW);

	return length_ns > max_u64(CORRECTION_SPACING_NS, watched_ns / WATCHING_SPANS)
		       ? BEND_OVER(length_ns, 2 * UNWATCHED_SLEW_PPB)
		       : 0;
}

uint64_t timecorr_steering_error(const struct timecorr_timeline *timeline, size_t interval)
{
	uint64_t length_ns =
		advance(anchor_at(timeline, interval - 1), anchor_at(timeline, interval), RAW);
	uint64_t age_ns = advance(anchor_at(timeline, 0), last_anchor(timeline), RAW), bend;
	struct evidence evidence = { 0 };

	/* Where the jitter is below 1 ns, the survey is not worth its cost. */
	if (BEND_OVER(length_ns, JITTER_BAND_PPB) == 0)
		return 0;
	survey(timeline, interval, EARLIER, &evidence);
	survey(timeline, interval, LATER, &evidence);
	/* A young timeline has too few spans to show the corrections in a short interval. */
	bend = hidden_bend(timeline, length_ns, length_ns > age_ns / 4,
			   max_u64(evidence.largest_gain, evidence.largest_change),
			   evidence.changes[evidence.change_count / 2]);
	if (bend == 0 && evidence.change_count >= WATCHING_SPANS)
		return 0;
	return max_u64(bend, unwatched_bend(timeline, interval, length_ns));
}

/* The queue has already added the changes of gain. */
uint64_t timecorr_steering_thinned(const struct timecorr_timeline *timeline, uint64_t length_ns,
				   uint64_t gain_ns)
{
	return max_u64(hidden_bend(timeline, length_ns, false, gain_ns, 0),
		       unwatched_bend(timeline, timeline->count - 1, length_ns));
}
