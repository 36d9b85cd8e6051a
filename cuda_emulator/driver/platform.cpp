#include "platform.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>

namespace driver::platform {
namespace {

std::atomic<bool> is_child{false};
std::atomic<unsigned> interrupts{0};
struct sigaction program_action;

void on_interrupt(int number, siginfo_t* information, void* context) {
    ++interrupts;
    if (program_action.sa_flags & SA_SIGINFO) program_action.sa_sigaction(number, information, context);
    else program_action.sa_handler(number);
}

}  // namespace

uint64_t physical_memory() { return uint64_t(sysconf(_SC_PHYS_PAGES)) * uint64_t(sysconf(_SC_PAGESIZE)); }

void watch_for_forks() {
    pthread_atfork(nullptr, nullptr, [] { is_child = true; });
}

bool is_forked_child() { return is_child; }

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

unsigned interrupt_count() { return interrupts; }

}  // namespace driver::platform
