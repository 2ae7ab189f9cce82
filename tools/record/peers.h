/* A peer is a program that `record` runs, and asks for the time on an added clock. */
#ifndef PEERS_H
#define PEERS_H

#include <signal.h>
#include <stdbool.h>

/* Adds the clock of an option NAME=COMMAND. A bad one is a usage error. */
void peers_add(const char *option);

/* Runs the commands with this signal mask. Their sessions end with this process. */
void peers_start(const sigset_t *mask);

/* Asks the peers and takes their answers for a time. It returns true as soon as `fd` is ready. */
bool peers_serve(int fd, int timeout_ms);

/* Whether a first sample is still worth waiting for. */
bool peers_are_starting(void);

/* Takes a last sample from those that answer, and ends their sessions. */
void peers_finish(void);

#endif
