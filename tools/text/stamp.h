/* One stamp: a whole number, or seconds with a fraction. */
#ifndef STAMP_H
#define STAMP_H

#include <stdint.h>

#include "span.h"

struct stamp {
	struct span text;
	uint64_t value; /* in ns if it had a fraction */
	bool has_fraction;
};

enum stamp_form {
	STAMP_VALID,
	STAMP_WORD, /* it does not even start like a number */
	STAMP_MALFORMED,
	STAMP_NEGATIVE,
	STAMP_EXPONENT,
	STAMP_GROUPED,
	STAMP_TOO_LARGE,
	STAMP_TOO_FINE
};

/* Reads all of `text`, exactly. The decimal mark is a point or a comma. */
enum stamp_form stamp_parse(struct span text, struct stamp *stamp);

/* What is wrong and how to mend it, worded to follow the value. */
const char *stamp_explain(enum stamp_form form);

#endif
