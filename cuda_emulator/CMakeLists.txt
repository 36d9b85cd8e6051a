# Builds the library from the tree that build_support/stage.py laid out in the build folder.
cmake_minimum_required(VERSION 3.26)
project(cuda_emulator LANGUAGES CXX)

include(build_support/staged.cmake)
find_package(Threads REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
if(MSVC)
  set(flags "/EHsc /permissive- /Zc:preprocessor /utf-8 /Gy /Gw /bigobj")
  set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
else()
  # On Arm, GCC would fuse a * b + c, which changes its bits.
  set(flags "-ffp-contract=off -ffunction-sections -fdata-sections")
endif()
set(CMAKE_CXX_FLAGS "-O2 -DNDEBUG ${flags} ${STAGED_FLAGS}")
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The engine sees no CUDA header, so every toolkit's build finds it in the compiler's cache.
add_library(engine OBJECT ${ENGINE_SOURCES})
set_target_properties(engine PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(cuda_emulator MODULE ${DRIVER_SOURCES})
target_compile_options(cuda_emulator PRIVATE -O1 -Itree ${TOOLKIT_FLAGS})
target_link_libraries(cuda_emulator PRIVATE engine Threads::Threads)
install(TARGETS cuda_emulator LIBRARY DESTINATION cuda/emulator)
remove_search_path(cuda/emulator/libcuda_emulator.so)

# The C++ library is linked in. The C library is Python's, whose signal handlers and environment the driver sees.
if(MSVC)
  target_link_options(cuda_emulator PRIVATE /NODEFAULTLIB:libucrt /DEFAULTLIB:ucrt)
else()
  target_link_options(cuda_emulator PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()

# It has the driver's name, so that once it is chosen, nothing in the process opens a second driver.
set(exports cuInit cuDriverGetVersion cuGetErrorName cuGetErrorString cuGetExportTable cuGetProcAddress_v2)
if(WIN32)
  set_target_properties(cuda_emulator PROPERTIES PREFIX "" OUTPUT_NAME nvcuda)
  list(JOIN exports "\n" lines)
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\n${lines}\n")
  target_sources(cuda_emulator PRIVATE "${CMAKE_BINARY_DIR}/exports.def")
else()
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ${exports}; local: *; };\n")
  target_link_options(cuda_emulator PRIVATE
    "LINKER:-soname,libcuda.so.1,--version-script,exports.map,-Bsymbolic,--as-needed,-z,nodelete,-z,defs")
endif()
