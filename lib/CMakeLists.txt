# timecorr::timecorr, for add_subdirectory() and FetchContent. Everything else is built by meson.
cmake_minimum_required(VERSION 3.16...3.31)
project(timecorr C)

# A C++ project's options reach this folder too, and GCC warns that some are not for C.
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -Werror)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

add_library(timecorr STATIC timecorr.c)
add_library(timecorr::timecorr ALIAS timecorr)
target_compile_features(timecorr PRIVATE c_std_11)
target_include_directories(timecorr BEFORE
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/../include>"
  PRIVATE "${PROJECT_SOURCE_DIR}")

# A plugin can link it, and then exports none of it, so that its copy cannot bind to another.
target_compile_definitions(timecorr PUBLIC TIMECORR_API=)
set_target_properties(timecorr PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

if(NOT WIN32)
  target_link_libraries(timecorr PRIVATE -pthread)
endif()
