# Reads what stage.py laid out in the build folder, installs its data, and sets up the compiler's cache.
if(NOT EXISTS "${CMAKE_BINARY_DIR}/inputs.cmake")
  message(FATAL_ERROR "Build with pip or `ci/pixi run build`: the source is staged before CMake runs.")
endif()
include("${CMAKE_BINARY_DIR}/inputs.cmake")
set(CMAKE_INSTALL_MESSAGE NEVER)
install(DIRECTORY "${CMAKE_BINARY_DIR}/data/" DESTINATION .)

# conda's compiler adds its environment as a search path, which would steer dlopen.
function(remove_search_path installed_file)
  if(NOT WIN32)
    install(CODE "file(RPATH_REMOVE FILE \"\${CMAKE_INSTALL_PREFIX}/${installed_file}\")")
  endif()
endfunction()

find_program(CCACHE ccache)
foreach(language C CXX)
  if(CCACHE AND NOT CMAKE_${language}_COMPILER_LAUNCHER)
    # Each conda environment has its own copy of the compiler, so know it by content, not by date.
    # Staged files are brand new, but nothing changes them during the build.
    set(CMAKE_${language}_COMPILER_LAUNCHER "${CCACHE}" "base_dir=${CMAKE_BINARY_DIR}" compiler_check=content
      sloppiness=locale,include_file_ctime,include_file_mtime)
  endif()
endforeach()
