/* All that cuda.core's C needs of the operating system and of the compiler. platform.py is the part in Python. */
#ifndef CUDA_CORE_PLATFORM_H
#define CUDA_CORE_PLATFORM_H

#include <Python.h>
#include <errno.h>
#include <signal.h>
#include <stdint.h>

typedef void (*SignalHandler)(int);
typedef void *(*ThreadWork)(void *);

#ifdef _MSC_VER
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <io.h>
#include <process.h>
#include <windows.h>

#define WAYS_TO_END_PROCESS "Ctrl-Break or taskkill"
#define UNLOCKED SRWLOCK_INIT
#define UNAWAITED CONDITION_VARIABLE_INIT
typedef SRWLOCK Lock;
typedef CONDITION_VARIABLE Condition;

static inline void lock_acquire(Lock *lock) { AcquireSRWLockExclusive(lock); }
static inline void lock_release(Lock *lock) { ReleaseSRWLockExclusive(lock); }
static inline void condition_wait(Condition *condition, Lock *lock) { SleepConditionVariableSRW(condition, lock, INFINITE, 0); }
static inline void condition_wake_one(Condition *condition) { WakeConditionVariable(condition); }
static inline void condition_wake_all(Condition *condition) { WakeAllConditionVariable(condition); }
static inline uintptr_t this_thread(void) { return GetCurrentThreadId(); }
static inline int usable_processors(void) { return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); }
static inline void after_fork_in_child(void (*handler)(void)) {}

static inline int start_background_thread(ThreadWork work) {
    return _beginthread((_beginthread_proc_type)(void (*)(void))work, 0, NULL) != (uintptr_t)-1;
}

static inline void write_from_handler(const char *text, unsigned size) { _write(2, text, size); }

static inline void intercept_interrupts(SignalHandler handler, SignalHandler *next) {
    *next = signal(SIGINT, SIG_GET);
    if (*next != SIG_DFL && *next != SIG_IGN) signal(SIGINT, handler);
}

/* A handler serves once here, and Python's puts itself back. */
static inline void keep_intercepting(SignalHandler handler, SignalHandler next) {
    if (signal(SIGINT, SIG_GET) == next) signal(SIGINT, handler);
}

#else

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define WAYS_TO_END_PROCESS "Ctrl-\\ or kill"
#define UNLOCKED PTHREAD_MUTEX_INITIALIZER
#define UNAWAITED PTHREAD_COND_INITIALIZER
typedef pthread_mutex_t Lock;
typedef pthread_cond_t Condition;

static inline void lock_acquire(Lock *lock) { pthread_mutex_lock(lock); }
static inline void lock_release(Lock *lock) { pthread_mutex_unlock(lock); }
static inline void condition_wait(Condition *condition, Lock *lock) { pthread_cond_wait(condition, lock); }
static inline void condition_wake_one(Condition *condition) { pthread_cond_signal(condition); }
static inline void condition_wake_all(Condition *condition) { pthread_cond_broadcast(condition); }
static inline uintptr_t this_thread(void) { return (uintptr_t)pthread_self(); }
static inline void after_fork_in_child(void (*handler)(void)) { pthread_atfork(NULL, NULL, handler); }

static inline int usable_processors(void) {
    cpu_set_t allowed; /* too small only on the largest machines */
    return sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE : CPU_COUNT(&allowed);
}

/* It is never joined, and gets no signals. False if there can be none. */
static inline int start_background_thread(ThreadWork work) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int is_started = !pthread_create(&thread, NULL, work, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (is_started) pthread_detach(thread);
    return is_started;
}

static inline void write_from_handler(const char *text, unsigned size) {
    int saved = errno;
    if (write(STDERR_FILENO, text, size) < 0) errno = saved;
}

/* Puts `handler` in front of the present one, if that is an ordinary function, and gives that as `next`. */
static inline void intercept_interrupts(SignalHandler handler, SignalHandler *next) {
    struct sigaction action;
    if (sigaction(SIGINT, NULL, &action)) return;
    if (action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
    *next = action.sa_handler;
    action.sa_handler = handler;
    sigaction(SIGINT, &action, NULL);
}

static inline void keep_intercepting(SignalHandler handler, SignalHandler next) {}

#endif
#endif
