/* Stamps that logs mark by punctuation, in whatever column they fall. */
#ifndef LOG_H
#define LOG_H

#include "span.h"

/* "[   12.345678] text" of dmesg, also after a level, a colour or "kernel: ". */
bool log_find_bracketed(struct span line, struct span *stamp);

/* The first "12345.678901: " of perf script and ftrace from `from` on. */
bool log_find_sample(struct span line, const char *from, struct span *stamp);

/* Whether such a stamp is near enough to the start of its line to be part of a command's name. */
bool log_may_be_name(struct span line, struct span stamp);

#endif
