#pragma once
#include <stdint.h>
typedef uint32_t VdpDevice;
typedef uint32_t VdpVideoSurface;
typedef uint32_t VdpOutputSurface;
/* Really a function type; only its address is ever passed. */
typedef unsigned long long VdpGetProcAddress;
