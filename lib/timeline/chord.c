#include "timeline/chord.h"

/* Added to every start, so that results round to the nearest. */
#define HALF (UINT64_C(1) << 63)

static struct timecorr_piece saturated(uint64_t first, uint64_t last, uint64_t result)
{
	return (struct timecorr_piece){
		.first = first,
		.last = last,
		.start = { result, 0 },
		.error_ns = UINT64_MAX,
		.estimated = true,
	};
}

struct timecorr_piece timecorr_chord_piece(const struct timecorr_chord *chord, uint64_t first,
					   uint64_t last, uint64_t value, uint64_t error_ns)
{
	struct timecorr_piece piece = {
		.first = chord->x,
		.last = UINT64_MAX,
		.start = { chord->y, HALF },
		.scale = timecorr_scale_of(chord->rise, chord->run),
		.error_ns = error_ns,
	};
	uint64_t rise = chord->run ? chord->rise : 0;

	if (last > chord->x && (last - chord->x > chord->run || chord->y > UINT64_MAX - rise))
		piece.last = add_capped(chord->x,
					timecorr_muldiv(UINT64_MAX - chord->y, chord->run, rise));
	if (value > piece.last)
		return saturated(max_u64(first, piece.last + 1), last, UINT64_MAX);
	if (first < chord->x) {
		uint64_t back =
			min_u64(chord->x - first, timecorr_muldiv(chord->y, chord->run, rise));
		struct timecorr_wide drop = scale_apply(piece.scale, back);

		piece.first -= back;
		piece.start.high -= drop.high + (drop.low > HALF);
		piece.start.low -= drop.low;
		if (value < piece.first)
			return saturated(first, min_u64(last, piece.first - 1), 0);
	}
	piece_clip(&piece, first, last);
	return piece;
}
