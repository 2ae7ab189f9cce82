#include "finder.h"

#include <inttypes.h>

#include "choose.h"

/* The longest name that the kernel keeps for a task. */
#define NAME_LIMIT 15
/* Beside a line's own stamp, a number shorter than 0.000000 does not look like another. */
#define SHORTEST_STAMP 8
/* A whole number this many times below a neighbour with a fraction is unlikely to count ns. */
#define UNIT_GAP 10000
/* Stamps in neighbouring rows seldom differ by this many digits. */
#define LENGTH_GAP 5
/* The messages of one boot are never this far out of order, unless late in it. */
#define REBOOT_GAP_NS 10000000000u

const char *finder_quoting(const struct finder *finder)
{
	const char *separators = finder->table.separators;

	if ((finder->format && finder->format != &table_format) || separators[0] == ' ')
		return NULL;
	return separators[1] ? "\t;," : separators;
}

/* Spreadsheets write 12.0 seconds as 12, which alone would mean 12 ns. */
static bool keeps_unit(const struct finder *finder, const struct stamp *stamp, struct place place)
{
	bool is_whole = stamp->unit == UNIT_NS;
	uint64_t whole = is_whole ? stamp->value : finder->last.value;
	uint64_t seconds_ns = is_whole ? finder->last.value : stamp->value;

	if (is_whole == (finder->last.unit == UNIT_NS) || whole >= seconds_ns / UNIT_GAP)
		return true;
	return fail_at(place,
		       "'%" PRIu64 "' on line %" PRIu64 " counts ns, yet line %" PRIu64
		       " has seconds; if it means seconds, give --unit s",
		       whole, is_whole ? place.line : finder->last_line,
		       is_whole ? finder->last_line : place.line);
}

/* Warns if the pattern finds what looks like a stamp, and returns whether it did. */
static bool doubt(struct pattern *pattern, const struct record *record, const char *why)
{
	bool found = pattern_find(pattern, record->text, record->text.start, record->place);

	if (found)
		warn_of_lookalike(record->place, pattern_group(pattern, record->text, 1), why);
	return found;
}

/* A line without a stamp passes, though not in silence if it seems to have one. */
static bool pass(struct finder *finder, struct format *format, const struct record *record)
{
	const struct slice line = record->text;

	if (finder->has_stamp && pattern_find(&format->next_boot, line, line.start, record->place))
		return fail_at(record->place,
			       "%s starts another boot, and a timeline holds only one; choose its "
			       "boot with 'journalctl -b'",
			       QUOTED(line));
	if (format == &table_format && finder->first_line && !is_comment(line) &&
	    !finder->other_lines++)
		finder->first_other_line = record->place.line;
	if (is_comment(line))
		doubt(&format->lookalike, record, "the line is a comment");
	else if (!doubt(&format->lookalike, record, format->advice) && format->clock)
		doubt(&stray_seconds, record, "the line has another layout; --pattern can find it");
	return !has_failed();
}

static bool is_far_shorter(struct slice number, struct slice stamp)
{
	return slice_length(number) <= PID_DIGITS &&
	       slice_length(number) + LENGTH_GAP <= slice_length(stamp);
}

static bool is_padded(struct slice line, struct slice field)
{
	return field.start > line.start && field.start[-1] == ' ';
}

/*
 * Any word of a notice or of a continued line can fall into the stamps' column. Between spaces, a
 * number is such a word if it is far below the last stamp, and far shorter or newly indented. After
 * another separator it is one if it is far shorter and newly follows a space, as in prose.
 */
static bool is_word(const struct finder *finder, struct slice line, const struct stamp *stamp,
		    enum stamp_form form)
{
	const struct stamp *last = &finder->last;
	bool is_continued = finder->margin && is_blank(*line.start) &&
			    finder->margin != (size_t)(stamp->text.end - line.start);

	if (form != STAMP_VALID)
		return form == STAMP_WORD || is_continued;
	if (finder->table.separators[0] != ' ')
		return is_far_shorter(stamp->text, last->text) && !finder->was_padded &&
		       is_padded(line, stamp->text);
	if (is_continued || (is_far_shorter(stamp->text, last->text) &&
			     slice_length(stamp->text) < slice_length(line)))
		/* It is below in either unit, since a spreadsheet may write 12.0 as 12. */
		return stamp->value < last->value / 2 &&
		       stamp->value / powers_of_ten[stamp->unit] <
			       last->value / powers_of_ten[last->unit] / 2;
	return table_is_count(&finder->table, ' ', line, stamp);
}

static bool take(struct finder *finder, const struct record *record, struct slice text)
{
	const struct slice line = record->text;
	const struct table *table = finder->format == &table_format ? &finder->table : NULL;
	struct stamp stamp;
	struct stamp_verdict verdict = stamp_parse(text, &finder->rules, &stamp);

	if (table && is_word(finder, line, &stamp, verdict.form))
		return pass(finder, &table_format, record);
	if (table && verdict.form == STAMP_MALFORMED)
		return fail_at(record->place,
			       "%s %s; check --column and --separator, which line %" PRIu64
			       " set to %s, or start the line with '# ' to let it pass",
			       QUOTED(text), verdict.why, finder->first_line,
			       separator_name(table->separators[0]));
	if (verdict.form != STAMP_VALID)
		return fail_at(record->place, "%s %s", QUOTED(text), verdict.why);
	if (table && table->separators[0] != ' ')
		finder->was_padded = is_padded(line, text);
	else if (table && table->column <= 1)
		finder->margin = is_blank(*line.start) ? 0 : (size_t)(text.end - line.start);
	else if (table && finder->last.value && is_far_shorter(finder->last.text, text))
		warn_at((struct place){ record->place.name, finder->last_line },
			"column %u is converted, though it is far shorter than on line %" PRIu64
			" and may be no stamp; if so, find the stamps with --pattern",
			table->column, record->place.line);
	if (stamp.value && finder->last.value && !keeps_unit(finder, &stamp, record->place))
		return false;
	if (finder->format->next_boot.source && stamp.value < finder->last.value / 2 &&
	    finder->last.value - stamp.value > REBOOT_GAP_NS) {
		warn_at(record->place,
			"the time falls back to %s, as at another boot; a timeline holds only one",
			QUOTED(text));
		finder->last.value = 0;
	}
	if (stamp.value) {
		finder->last = stamp;
		finder->last_line = record->place.line;
	}
	return finder->has_stamp = finder->take(finder->context, &stamp, record->place);
}

static bool search_row(struct finder *finder, const struct record *record)
{
	const struct table *table = &finder->table;
	struct slice field;

	if (is_comment(record->text) ||
	    !table_field(table, record->text, table->separators[0], &field))
		return pass(finder, &table_format, record);
	if (record->has_several_lines && !table_check_quotes(table, record, &finder->rules, field))
		return false;
	return field.start == field.end || take(finder, record, field);
}

static bool search_message(struct finder *finder, const struct record *record)
{
	struct format *format = finder->format;
	const struct slice line = record->text;
	struct slice named;

	if (is_remark(record) || !pattern_find(&format->stamp, line, line.start, record->place))
		return pass(finder, format, record);

	const struct slice stamp = pattern_group(&format->stamp, line, 1);

	for (struct slice other = stamp;
	     pattern_find(&format->lookalike, line, other.end, record->place);) {
		other = pattern_group(&format->lookalike, line, 1);
		if (slice_length(other) < SHORTEST_STAMP)
			continue;
		if (!format->starts_with_name ||
		    stamp.end - skip_blanks(line.start, line.end) >= NAME_LIMIT) {
			warn_of_lookalike(record->place, other, "the line has a stamp before it");
			break;
		}
		if (finder->table.column && table_field(&finder->table, line, ' ', &named) &&
		    (named.start == stamp.start || named.start == other.start))
			return take(finder, record, named);
		return fail_at(
			record->place,
			"either %s or %s could be the stamp; name it with --column, or leave "
			"out the command's name with 'perf script -F -comm'",
			QUOTED(stamp), QUOTED(other));
	}
	return !has_failed() && take(finder, record, stamp);
}

/* Fails if the number goes on around `stamp`, with more digits, a fraction or an exponent. */
static bool check_whole(const struct record *record, struct slice match, struct slice stamp)
{
	const struct slice line = record->text;
	const char *first = stamp.start, *next = stamp.end;

	/* A pattern that matches what precedes a point has taken that point for a separator. */
	if (first - line.start > 1 && first[-1] == '.' && first - match.start <= 1)
		first -= is_digit(first[-2]);
	while (first > line.start && is_digit(first[-1]))
		first--;
	/* In a name such as trace-77.1767060158441, a number too long for decimals is whole. */
	first -= first < stamp.start && first > line.start && first[-1] == '-';
	if (first < stamp.start && stamp.start[-1] == '.' && slice_length(stamp) > MOST_DECIMALS &&
	    first > line.start && !strchr(" \t:=,;([{\"", first[-1]))
		first = stamp.start;
	if (line.end - next > 2 && (*next == 'e' || *next == 'E') && next[1] == '+')
		next += 2;
	else if (line.end - next > 1 && (*next == '.' || *next == 'e' || *next == 'E'))
		next++;
	return (first == stamp.start && (next == line.end || !is_digit(*next))) ||
	       fail_at(record->place, "--pattern takes only %s of the number in %s", QUOTED(stamp),
		       QUOTED(((struct slice){ first, line.end })));
}

static bool search_by_pattern(struct finder *finder, const struct record *record)
{
	struct pattern *pattern = &pattern_format.stamp;
	const struct slice line = record->text;
	const char *from = line.start, *taken = line.start;

	while (from < line.end && pattern_find(pattern, line, from, record->place)) {
		struct slice match = pattern_group(pattern, line, 0);
		struct slice stamp = pattern_group(pattern, line, 1);

		from = match.end > from ? match.end : from + 1;
		if (stamp.start == stamp.end || stamp.start < taken)
			continue;
		if (!check_whole(record, match, stamp) || !take(finder, record, stamp))
			return false;
		taken = stamp.end;
	}
	return taken > line.start ? !has_failed() : pass(finder, &pattern_format, record);
}

bool finder_search(struct finder *finder, const struct record *record)
{
	const struct slice line = record->text;
	struct table *table = &finder->table;

	if (skip_blanks(line.start, line.end) == line.end)
		return true;
	finder->has_text |= !is_comment(line);
	if (!finder->first_line) {
		if (!choose_format(&finder->format, table, &finder->rules, record))
			return !has_failed() &&
			       (is_comment(line) || pass(finder, &table_format, record));
		finder->first_line = record->place.line;
		if (finder->format == &table_format)
			finder->is_guess =
				!table->column && count_fields(line, table->separators[0]) > 1;
		if (!finder->has_unit && finder->rules.clock != TIMECORR_TICKS)
			finder->rules.whole = finder->format->unit;
		/* A log has seconds wherever it has a fraction. */
		if (finder->format->clock)
			finder->rules.fractional = UNIT_S;
	}
	if (finder->format == &table_format)
		return search_row(finder, record);
	if (finder->format == &pattern_format)
		return search_by_pattern(finder, record);
	return search_message(finder, record);
}

bool finder_finish(const struct finder *finder, const char *name)
{
	const struct place place = { .name = name };
	unsigned column = finder->table.column ? finder->table.column : 1;

	if (finder->other_lines)
		warn_at((struct place){ name, finder->first_other_line },
			"%" PRIu64 " line(s), from this on, have no stamp in column %u and pass",
			finder->other_lines, column);
	if (finder->has_stamp || !finder->has_text)
		return true;
	if (finder->format == &pattern_format)
		return fail_at(place, "found no stamp with --pattern");
	if (finder->first_line)
		return fail_at(place,
			       "found no stamp in the %s format; is its time field left out?",
			       finder->format->name);
	return fail_at(
		place,
		"found no stamp in column %u; give --column N, --unit, --format or --pattern",
		column);
}
