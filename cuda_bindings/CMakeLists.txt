cmake_minimum_required(VERSION 3.26)
project(cuda_bindings LANGUAGES C)

include(build_support/extensions.cmake)

# The only module that links a CUDA library; every other one is loaded on first call.
if(EXISTS "${TREE}/cuda/bindings/_cudart.c")
  add_extension(cuda/bindings/_cudart "${TREE}/cuda/bindings/_cudart.c")
  target_link_libraries(cuda.bindings._cudart PRIVATE "${STATIC_RUNTIME}")
  if(MSVC)  # It asks for the static C library, and Python has the shared one.
    target_link_options(cuda.bindings._cudart PRIVATE /NODEFAULTLIB:libcmt)
  elseif(NOT WIN32)
    target_link_libraries(cuda.bindings._cudart PRIVATE dl rt pthread)
  endif()
endif()
