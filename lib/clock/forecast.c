#include "clock/forecast.h"

struct forecast timecorr_forecast(const struct anchor *a, const struct anchor *b, int axis,
				  int column, uint64_t distance)
{
	uint64_t length = distance_u64(a->value[axis], b->value[axis]);
	uint64_t errors = add_capped(error_on(a, axis, column), error_on(b, axis, column));

	return (struct forecast){
		timecorr_muldiv(distance, distance_u64(a->value[column], b->value[column]), length),
		add_capped(timecorr_muldiv(distance, errors, length), 2),
	};
}

uint64_t timecorr_deviation(const struct anchor *a, const struct anchor *middle,
			    const struct anchor *b, int axis, int column)
{
	uint64_t on_line = timecorr_muldiv(advance(a, middle, axis), advance(a, b, column),
					   advance(a, b, axis));

	return distance_u64(middle->value[column], add_capped(a->value[column], on_line));
}
