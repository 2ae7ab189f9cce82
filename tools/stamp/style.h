/* Writes a result as --as and --error ask. */
#ifndef STYLE_H
#define STYLE_H

#include "digits.h"
#include "stamp.h"

struct result {
	uint64_t value, error_ns;
};

enum notation {
	AS_UNIT,
	AS_ISO,
	AS_SAME
};

struct style {
	enum notation notation;
	enum unit unit;
	enum timecorr_clock clock;
	bool with_error;
	bool in_quotes; /* as JSON needs for all but a number */
};

/* A result is at most this much longer than its stamp. */
#define STYLE_GROWTH (FORMAT_SIZE + sizeof("'+-'") + FORMAT_SIZE)

/*
 * Writes at `out`, and returns the new end. To keep a column aligned it may take up spaces that
 * were written before `out`, from `line` on.
 */
char *style_write(const struct style *style, const struct stamp *stamp, struct result result,
		  const char *line, char *out);

#endif
