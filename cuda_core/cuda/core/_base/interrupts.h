/* The driver's waits cannot be interrupted, so a second Ctrl-C during one says what is going on. */
#ifndef CUDA_CORE_INTERRUPTS_H
#define CUDA_CORE_INTERRUPTS_H

#include "platform.h"

#include <stdatomic.h>

static atomic_uintptr_t main_thread;
static SignalHandler next_handler;
static volatile sig_atomic_t interrupts = -1; /* during the main thread's wait; -1 outside one */

static void on_interrupt(int number) {
    static const char notice[] =
        "\ncuda.core is waiting for the GPU, and will raise KeyboardInterrupt when that work ends. "
        "To stop now, end the process with " WAYS_TO_END_PROCESS ".\n";
    if (interrupts >= 0 && ++interrupts == 2) write_from_handler(notice, sizeof notice - 1);
    next_handler(number);
    keep_intercepting(on_interrupt, next_handler);
}

/* Goes in front of the present handler, which still gets every signal. Only the first call acts. */
static inline void watch_interrupts(uintptr_t main_thread_id) {
    if (!atomic_exchange(&main_thread, main_thread_id)) intercept_interrupts(on_interrupt, &next_handler);
}

static inline void set_waiting(int waiting) {
    if (this_thread() == atomic_load_explicit(&main_thread, memory_order_relaxed)) interrupts = waiting ? 0 : -1;
}

#endif
