#pragma once
#include <stdint.h>
typedef long ssize_t;
typedef long off_t;
typedef long loff_t;
struct timespec {
    long tv_sec;
    long tv_nsec;
};
