/* Stand-ins for system headers, so that parsing needs neither a C library nor a graphics SDK. */
#pragma once
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define NULL ((void *)0)
