/*
 * Forced into each file, this makes clang-cl look like Microsoft's cl to what follows, and refuse
 * what cl would. The other headers come first, as clang's own need to know the real compiler.
 */
#pragma push_macro("__clang__")
#undef __clang__
#include <windows.h>
#pragma pop_macro("__clang__")

#include <intrin.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef __clang__
#undef __GNUC__
#undef __x86_64__
#undef __aarch64__
#undef __SSE2__
#undef __ARM_NEON
#undef __SIZEOF_INT128__
#undef __SIZEOF_POINTER__
#undef __BYTE_ORDER__

#pragma GCC poison __attribute__ __asm__ __extension__ __typeof__ __int128 __inline__
#pragma GCC poison __builtin_expect __builtin_clzll __builtin_ctz __builtin_ia32_rdtsc
#pragma GCC poison __atomic_load_n __atomic_store_n __atomic_thread_fence
