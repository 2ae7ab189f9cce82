/* A seccomp filter may kill on perf_event_open, as systemd's usual one does. */
#ifndef SECCOMP_H
#define SECCOMP_H

/* NULL if this process survives asking for perf, and otherwise a sentence with the remedy. */
const char *danger_of_perf(void);

#endif
