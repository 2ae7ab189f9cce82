#include "table.h"

const char *separator_name(char separator)
{
	switch (separator) {
	case '\t':
		return "tab";
	case ';':
		return "semicolon";
	case ',':
		return "comma";
	default:
		return "space";
	}
}

const char *find_closing_quote(const char *opening, const char *end)
{
	const char *at = find_byte(opening + 1, end, '"');

	while (end - at > 1 && at[1] == '"')
		at = find_byte(at + 2, end, '"');
	return at;
}

static struct span trim(struct span text)
{
	text.start = skip_blanks(text.start, text.end);
	while (text.end > text.start && is_blank(text.end[-1]))
		text.end--;
	return text;
}

static struct span unwrap(struct span field)
{
	field = trim(field);
	if (span_length(field) < 2)
		return field;
	if ((*field.start == '"' || *field.start == '\'') && field.end[-1] == *field.start)
		return trim((struct span){ field.start + 1, field.end - 1 });
	field.end -= field.end[-1] == ':';
	return field;
}

bool fields_next(struct fields *fields, struct span *field)
{
	const char separator = fields->separator;
	const char *at = fields->rest.start, *end = fields->rest.end;

	while (at < end && (*at == ' ' || (*at == '\t' && separator != '\t')))
		at++;
	if (fields->exhausted || (at == end && separator == ' '))
		return false;

	const char *start = at;

	if (at < end && *at == '"')
		at = find_closing_quote(at, end);
	if (separator == ' ')
		at = find_byte(at, find_byte(at, end, ' '), '\t');
	else
		at = find_byte(at, end, separator);
	*field = unwrap((struct span){ start, at });
	fields->exhausted = at == end;
	fields->rest.start = at == end ? at : at + 1;
	return true;
}

bool table_field(struct span row, char separator, unsigned column, struct span *field)
{
	struct fields fields = fields_of(row, separator);

	while (fields_next(&fields, field))
		if (--column == 0)
			return true;
	return false;
}

unsigned table_width(struct span row, char separator)
{
	struct fields fields = fields_of(row, separator);
	struct span field;
	unsigned width = 0;

	while (fields_next(&fields, &field))
		width++;
	return width;
}
