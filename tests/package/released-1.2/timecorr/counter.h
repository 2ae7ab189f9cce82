/*
 * Selects the counter instruction. A port defines TIMECORR_HAVE_COUNTER, timecorr_counter_read()
 * and timecorr_counter_read_ordered(). Without one, the inline calls are the exported ones.
 */
#ifndef TIMECORR_COUNTER_H
#define TIMECORR_COUNTER_H

#ifndef TIMECORR_H
#error "Include <timecorr.h> instead."
#endif

#if defined(__x86_64__) || defined(__i386__)
#include "x86.h"
#elif defined(__aarch64__)
#include "aarch64.h"
#elif defined(__riscv)
#include "riscv.h"
#endif

#endif
