#include "platform.h"

#include <signal.h>

#include <atomic>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <pthread.h>
#include <unistd.h>
#endif

namespace driver::platform {
namespace {

std::atomic<bool> is_child{false};
std::atomic<unsigned> interrupts{0};

}  // namespace

bool is_forked_child() { return is_child; }
unsigned interrupt_count() { return interrupts; }

#ifdef _WIN32

static void (*program_handler)(int);
static std::atomic<bool> is_counting{false};

// This runs on a thread of its own, so the program must know of the signal before its wait ends.
static void on_interrupt(int number) {
    program_handler(number);
    if (is_counting) begin_counting_interrupts();  // A handler serves once.
    ++interrupts;
}

uint64_t physical_memory() {
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof status;
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

void watch_for_forks() {}

void begin_counting_interrupts() {
    is_counting = true;
    auto handler = signal(SIGINT, SIG_GET);
    if (handler == SIG_DFL || handler == SIG_IGN || handler == on_interrupt) return;
    program_handler = handler;
    signal(SIGINT, on_interrupt);
}

void end_counting_interrupts() {
    is_counting = false;
    if (signal(SIGINT, SIG_GET) == on_interrupt) signal(SIGINT, program_handler);
}

#else

static struct sigaction program_action;

static void on_interrupt(int number, siginfo_t* information, void* context) {
    ++interrupts;
    if (program_action.sa_flags & SA_SIGINFO) program_action.sa_sigaction(number, information, context);
    else program_action.sa_handler(number);
}

uint64_t physical_memory() { return uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE)); }

void watch_for_forks() {
    pthread_atfork(nullptr, nullptr, [] { is_child = true; });
}

void begin_counting_interrupts() {
    struct sigaction action;
    sigaction(SIGINT, nullptr, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || action.sa_sigaction == on_interrupt) return;
    program_action = action;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = on_interrupt;
    sigaction(SIGINT, &action, nullptr);
}

void end_counting_interrupts() {
    struct sigaction action;
    sigaction(SIGINT, nullptr, &action);
    if (action.sa_sigaction == on_interrupt) sigaction(SIGINT, &program_action, nullptr);
}

#endif

}  // namespace driver::platform
