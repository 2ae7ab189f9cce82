#include "os/text.h"

#include <string.h>

#define BLANKS " \t\n"

bool timecorr_text_number(const char **text, int64_t *number)
{
	const char *at = *text + strspn(*text, BLANKS);
	bool negative = *at == '-';
	size_t digits = strspn(at + negative, "0123456789");
	int64_t magnitude = 0;

	if (digits == 0 || digits > 18)
		return false;
	for (at += negative; digits > 0; digits--)
		magnitude = magnitude * 10 + (*at++ - '0');
	*number = negative ? -magnitude : magnitude;
	*text = at;
	return true;
}

bool timecorr_text_has_word(const char *text, const char *word)
{
	while (*text) {
		size_t length = strcspn(text, BLANKS);

		if (length == strlen(word) && memcmp(text, word, length) == 0)
			return true;
		text += length;
		text += strspn(text, BLANKS);
	}
	return false;
}
