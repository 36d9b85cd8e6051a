// What the driver needs of the operating system beyond standard C++.
#pragma once

#include <cstdint>

namespace driver::platform {

uint64_t physical_memory();

void watch_for_forks();
bool is_forked_child();  // Of a process that had called `watch_for_forks`.

// Between these two, Ctrl-C is counted before it goes to the program's own handler.
void begin_counting_interrupts();
void end_counting_interrupts();
unsigned interrupt_count();

}  // namespace driver::platform
