#pragma once
// NVRTC has va_list built in.
