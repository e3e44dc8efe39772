/* Sleeping on a word, and a lock that never sleeps. Waking a thread takes tens of microseconds, so
 * these serve where a mutex or a condition would put a second thread to sleep on the way. */
#ifndef CWI_BASE_FUTEX_H
#define CWI_BASE_FUTEX_H

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns when woken, after at most `seconds`, or at once unless the 32-bit word holds `expected`.
 */
static inline void cwi_futex_wait(void *word, uint32_t expected, double seconds)
{
    seconds = seconds < 3600 ? seconds : 3600;
    struct timespec limit = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &limit, NULL, 0);
}

static inline void cwi_futex_wake(void *word, int threads)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads, NULL, NULL, 0);
}

/* For a lock that is taken for a few instructions. */
static inline void cwi_spin_lock(atomic_bool *lock)
{
    while (atomic_exchange_explicit(lock, true, memory_order_acquire)) {
        for (unsigned tries = 1; atomic_load_explicit(lock, memory_order_relaxed); tries++) {
            if (tries % 4096 == 0) {
                sched_yield();
            }
        }
    }
}

static inline void cwi_spin_unlock(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
