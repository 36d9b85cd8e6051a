#pragma once
#include <stdint.h>
typedef decltype((char*)0 - (char*)0) ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
