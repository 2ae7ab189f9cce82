# timecorr::timecorr, for add_subdirectory() and FetchContent. Everything else is built by meson.
cmake_minimum_required(VERSION 3.16...3.31)
project(timecorr C)

add_library(timecorr STATIC timecorr.c)
add_library(timecorr::timecorr ALIAS timecorr)
target_compile_features(timecorr PRIVATE c_std_11)
target_include_directories(timecorr BEFORE
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/../include>"
  PRIVATE "${PROJECT_SOURCE_DIR}")

# The host's warnings reach this folder too, and GCC adds that those of C++ are not for C.
set_target_properties(timecorr PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
target_compile_options(timecorr PRIVATE $<$<NOT:$<C_COMPILER_ID:MSVC>>:-Wno-error>)

# A plugin can link it, and then exports none of it, so that its copy cannot bind to another.
target_compile_definitions(timecorr PUBLIC TIMECORR_API=)
set_target_properties(timecorr PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

if(NOT WIN32)
  target_link_libraries(timecorr PRIVATE -pthread)
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # MinGW's gcc ignores visibility, and a DLL that marks no exports would export all of it.
  target_link_options(timecorr INTERFACE
    $<BUILD_INTERFACE:LINKER:--exclude-libs,$<TARGET_FILE_NAME:timecorr>>)
endif()
