#include <posix_types.h>
