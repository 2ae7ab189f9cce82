/* The stamps' clock: what the text says of it, and whether a guessed stamp can be of it. */
#ifndef FROM_H
#define FROM_H

#include "converter.h"
#include "text/finder.h"

struct from {
	bool is_given;         /* by --from, which the text cannot overrule */
	bool takes_any_number; /* from a clock to itself, numbers only change their form */
	bool is_contradicted;
};

/* The lowest stamp that a program can have taken. The converter must have started. */
uint64_t from_earliest(const struct converter *converter);

/* Looks at a line that may be of a header, and may change `*clock`. False with a failure. */
bool from_read_header(struct from *from, const struct record *record, struct clock *clock);

/* Returns false with a failure if a stamp, mostly the first, shows the text to be misread. */
bool from_check_guess(const struct from *from, const struct finder *finder,
		      const struct converter *converter, const struct stamp *stamp,
		      struct place place);

#endif
