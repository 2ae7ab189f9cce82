/* What the suites need of each instruction set. */
#ifndef TEST_CPU_H
#define TEST_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* Retires INSTRUCTIONS_PER_TURN * turns instructions and a fixed few more, on Arm and RISC-V. */
#define INSTRUCTIONS_PER_TURN 2
void spin(uint32_t turns);

/* Has a signal handler answer counter reads from `read`. False if they do not trap here. */
bool emulate_counter_reads(uint64_t (*read)(uint32_t index));

/* Page indexes that this CPU has an instruction for, up to the first 0. */
extern const uint32_t counter_indexes[];

/* Calls `step` after each instruction of `body` while it says so. False if it cannot here. */
bool single_step(void (*body)(void), bool (*step)(void));

#endif
