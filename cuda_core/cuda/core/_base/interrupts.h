/* The driver's waits cannot be interrupted, so a second Ctrl-C during one says what is going on. */
#ifndef CUDA_CORE_INTERRUPTS_H
#define CUDA_CORE_INTERRUPTS_H

#include <Python.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static unsigned long main_thread;
static void (*next_handler)(int);
static volatile sig_atomic_t interrupts = -1; /* during the main thread's wait; -1 outside one */

static void on_interrupt(int number) {
    static const char notice[] =
        "\ncuda.core is waiting for the GPU, and will raise KeyboardInterrupt when that work ends. "
        "To stop now, end the process with Ctrl-\\ or kill.\n";
    int saved = errno;
    if (interrupts >= 0 && ++interrupts == 2 && write(STDERR_FILENO, notice, sizeof notice - 1) < 0) errno = saved;
    next_handler(number);
}

/* Goes in front of the present handler, which still gets every signal. Only the first call acts. */
static inline void watch_interrupts(unsigned long main_thread_id) {
    struct sigaction action;
    if (__atomic_exchange_n(&main_thread, main_thread_id, __ATOMIC_ACQ_REL) || sigaction(SIGINT, NULL, &action)) return;
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
    next_handler = action.sa_handler;
    action.sa_handler = on_interrupt;
    sigaction(SIGINT, &action, NULL);
}

static inline void set_waiting(int waiting) {
    if ((unsigned long)pthread_self() == main_thread) interrupts = waiting ? 0 : -1;
}

#endif
