#include "math/line.h"

/* Added to every start, so that results round to the nearest. */
#define HALF (UINT64_C(1) << 63)

static void saturate(struct line *line, uint64_t first, uint64_t last, uint64_t result)
{
	*line = (struct line){ max_u64(line->first, first),
			       min_u64(line->last, last),
			       { result, 0 },
			       .error_ns = UINT64_MAX,
			       .estimated = true };
}

void timecorr_line_draw(struct line *line, uint64_t x, uint64_t y, uint64_t run, uint64_t rise,
			uint64_t value)
{
	uint64_t first = line->first, lowest = x, highest = UINT64_MAX;

	if (!line_holds(line, value))
		return;
	rise = run ? rise : 0;
	if (line->last > x && (line->last - x > run || y > UINT64_MAX - rise))
		highest = add_capped(x, timecorr_muldiv(UINT64_MAX - y, run, rise));
	if (first < x)
		lowest -= min_u64(x - first, timecorr_muldiv(y, run, rise));
	if (value > highest) {
		saturate(line, highest + 1, UINT64_MAX, UINT64_MAX);
	} else if (value < lowest) {
		saturate(line, 0, lowest - 1, 0);
	} else {
		struct wide drop;

		line->scale = timecorr_scale_of(rise, run);
		drop = scale_apply(line->scale, x - lowest);
		line->first = lowest;
		line->start = (struct wide){ y - drop.high - (drop.low > HALF), HALF - drop.low };
		line_clip(line, first, highest);
	}
}
