#include "style.h"

/* Rounds down, as the kernel's logs do, and widens the bound by what is cut off. */
static char *write_number(char *out, struct result *result, enum unit unit, char mark,
			  size_t decimals)
{
	unsigned kept = decimals < unit ? (unsigned)decimals : unit;
	uint32_t rest = (uint32_t)(result->value % powers_of_ten[unit]);
	uint32_t step = powers_of_ten[unit - kept];

	if (__builtin_add_overflow(result->error_ns, rest % step, &result->error_ns))
		result->error_ns = UINT64_MAX;
	out = format_integer(out, result->value / powers_of_ten[unit]);
	if (!decimals)
		return out;
	out = format_field(out, mark, rest / step, kept);
	memset(out, '0', decimals - kept);
	return out + (decimals - kept);
}

/* Moves the result in `out` to `end` so that it ends where its stamp did, if the padding allows. */
static char *keep_width(const struct stamp *stamp, const char *line, char *out, char *end)
{
	const char *text = stamp->text.start;
	size_t width = slice_length(stamp->text), length = (size_t)(end - out);
	bool has_zeros = width > 1 && text[0] == '0' && is_digit(text[1]);
	char *start = out;

	if (length < width && (has_zeros || (out > line && (out[-1] == ' ' || out[-1] == '[')))) {
		memmove(out + (width - length), out, length);
		memset(out, has_zeros ? '0' : ' ', width - length);
		return out + width;
	}
	/* The last space stays where it parts the stamp from a word. */
	while (start + length > out + width && start > line && start[-1] == ' ' &&
	       (start - 1 == line || start[-2] == ' ' || start[-2] == '['))
		start--;
	memmove(start, out, length);
	return start + length;
}

static char *write_same(const struct style *style, const struct stamp *stamp, struct result *result,
			const char *line, char *out)
{
	if (style->clock == TIMECORR_TICKS)
		return keep_width(stamp, line, out, format_integer(out, result->value));
	if (stamp->is_date)
		return style->clock == TIMECORR_REALTIME ? format_iso(out, result->value)
							 : format_seconds(out, result->value);

	char mark = *(stamp->text.end - stamp->decimals - 1);

	return keep_width(stamp, line, out,
			  write_number(out, result, stamp->unit, mark, stamp->decimals));
}

char *style_write(const struct style *style, const struct stamp *stamp, struct result result,
		  const char *line, char *out)
{
	if (style->in_quotes)
		*out++ = '"';
	if (style->notation == AS_ISO)
		out = format_iso(out, result.value);
	else if (style->notation == AS_SAME)
		out = write_same(style, stamp, &result, line, out);
	else if (style->unit == UNIT_NS)
		out = format_integer(out, result.value);
	else
		out = write_number(out, &result, style->unit, '.',
				   style->unit == UNIT_S ? UNIT_S : 0);
	if (style->with_error)
		out = format_integer(mempcpy(out, "+-", 2), result.error_ns);
	if (style->in_quotes)
		*out++ = '"';
	return out;
}
