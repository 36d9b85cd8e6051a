# Builds the library from the tree that build_support/stage.py laid out in the build folder.
cmake_minimum_required(VERSION 3.26)
project(cuda_emulator LANGUAGES CXX)

include(build_support/staged.cmake)
find_package(Threads REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS "-O2 -DNDEBUG -ffunction-sections -fdata-sections ${STAGED_FLAGS}")
set(CMAKE_CXX_FLAGS_RELEASE "")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The engine sees no CUDA header, so every toolkit's build finds it in the compiler's cache.
add_library(engine OBJECT ${ENGINE_SOURCES})
set_target_properties(engine PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(cuda_emulator MODULE ${DRIVER_SOURCES})
target_compile_options(cuda_emulator PRIVATE -O1 -Itree ${TOOLKIT_FLAGS})
target_link_libraries(cuda_emulator PRIVATE engine Threads::Threads)
# Under the driver's name, so that once it is chosen, nothing in the process opens a second driver.
target_link_options(cuda_emulator PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-soname,libcuda.so.1,--version-script,tree/driver/exports.map,-Bsymbolic"
  "LINKER:--gc-sections,--as-needed,-z,nodelete,-z,defs")

install(TARGETS cuda_emulator LIBRARY DESTINATION cuda/emulator)
install(CODE "file(RPATH_REMOVE FILE \"\${CMAKE_INSTALL_PREFIX}/cuda/emulator/libcuda_emulator.so\")")
