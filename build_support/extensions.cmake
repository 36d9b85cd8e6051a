# Builds every extension of the tree that stage.py laid out in the build folder.
include("${CMAKE_CURRENT_LIST_DIR}/staged.cmake")
if(NOT CYTHON_PYTHON)
  set(CYTHON_PYTHON "${PYTHON}")
endif()
set(TREE "${CMAKE_BINARY_DIR}/tree")

if(MSVC)  # Visual Studio 2022 17.9 is the first with both __typeof__ and <stdatomic.h>.
  set(flags "/std:c17 /experimental:c11atomics /utf-8 /Gy /Gw /bigobj")
  set(include_first /FI)
else()
  set(flags "-fwrapv -fno-strict-aliasing -ffunction-sections -fdata-sections")
  set(include_first -include)
  add_link_options("LINKER:--gc-sections,--exclude-libs,ALL")
endif()
# The user's CFLAGS come last, so that they can change the optimisation or add a sanitizer.
set(CMAKE_C_FLAGS "-O2 -DNDEBUG ${flags} ${STAGED_FLAGS}")
set(CMAKE_C_FLAGS_RELEASE "")
set(CMAKE_C_VISIBILITY_PRESET hidden)

if(WIN32)
  string(REGEX MATCH "[0-9]+t?" python "${EXTENSION_SUFFIX}")
  link_libraries("${PYTHON_LIBRARY_DIR}/python${python}.lib")
  if(python MATCHES "t$")  # Both kinds of Python have the same headers there.
    add_compile_definitions(Py_GIL_DISABLED=1)
  endif()
else()
  add_link_options("LINKER:--as-needed,-z,noseparate-code")
endif()

# Builds `source` as the module at `path` (such as cuda/bindings/driver); the target has dots.
function(add_extension path source)
  string(REPLACE "/" "." target "${path}")
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  add_library(${target} MODULE "${source}")
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME "${name}" SUFFIX "${EXTENSION_SUFFIX}"
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/${folder}")
  install(TARGETS ${target} LIBRARY DESTINATION "${folder}")
  remove_search_path("${path}${EXTENSION_SUFFIX}")
endfunction()

# Copied, so that ccache sees the same command in every checkout.
configure_file("${CMAKE_CURRENT_LIST_DIR}/reference_counts.h" reference_counts.h COPYONLY)

foreach(source IN LISTS CYTHON_SOURCES)
  string(REGEX REPLACE "\\.pyx$" "" path "${source}")
  set(translated "${CMAKE_BINARY_DIR}/c/${path}.c")
  set(inputs "${TREE}/${source}" "${CMAKE_CURRENT_LIST_DIR}/translate.py")
  if(EXISTS "${TREE}/${path}.pxd")
    list(APPEND inputs "${TREE}/${path}.pxd")  # The depfile cannot know of a new one.
  endif()
  add_custom_command(
    OUTPUT "${translated}"
    COMMAND "${CYTHON_PYTHON}" -m build_support.translate "${TREE}" "${source}" "${translated}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    DEPENDS ${inputs}
    DEPFILE "${translated}.d"
    COMMENT "Translating ${source}"
    VERBATIM)
  set_source_files_properties("${translated}" PROPERTIES
    COMPILE_OPTIONS "${include_first};${CMAKE_BINARY_DIR}/reference_counts.h")
  add_extension("${path}" "${translated}")
endforeach()
