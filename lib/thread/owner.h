/*
 * Which thread a record belongs to. A thread can still call after its last key destructor, and
 * nothing then tells us when it ends. The next thread on its stack has the same thread pointer, and
 * under glibc even its keys' values, so the thread's id is compared too. Signal-safe.
 */
#ifndef TIMECORR_THREAD_OWNER_H
#define TIMECORR_THREAD_OWNER_H

#include <stdatomic.h>

#include "arch/pmu.h"

/* This bit of `pointer` is set once the library has seen its thread exit. */
#define OWNER_EXITING ((uintptr_t)1)

struct timecorr_owner {
	_Atomic(const volatile int *) id_word; /* where the C library keeps the thread's id */
	atomic_uintptr_t pointer;              /* its pmu_thread(); 0 if there is no owner */
	volatile int id;                       /* what `id_word` holds while it lives */
	atomic_int kernel_id; /* not `id` after a raw clone; 0 once the record is being freed */
};

/* Makes the caller the owner. It fails if the C library does not know the thread's id. */
int timecorr_owner_set(struct timecorr_owner *owner);

/* The caller's `kernel_id`. */
int timecorr_owner_kernel_id(void);

/* Asks the kernel. A thread that has just been joined may not have ended yet. */
bool timecorr_owner_has_ended(int kernel_id);

/* The record may be changing hands, so `id_word` is loaded before the pointer vouches for it. */
static inline bool owner_is_caller(const struct timecorr_owner *owner, uintptr_t self)
{
	const volatile int *id_word = atomic_load_explicit(&owner->id_word, memory_order_acquire);
	uintptr_t pointer = atomic_load_explicit(&owner->pointer, memory_order_relaxed);

	return __builtin_expect(pointer == self, 1) && __builtin_expect(*id_word == owner->id, 1);
}

#endif
