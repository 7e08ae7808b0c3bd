cmake_minimum_required(VERSION 3.25)
project(Seira VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Ordered execution for Kokkos")

option(SEIRA_ENABLE_TESTS "Build the unit tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(SEIRA_ENABLE_PERF_TESTS "Build the benchmarks and programs" ${PROJECT_IS_TOP_LEVEL})
option(SEIRA_WARNINGS_AS_ERRORS "Treat warnings in Seira's own targets as errors" OFF)
set(SEIRA_TEST_DATA "" CACHE PATH "Folder of outside test data; tests that need it skip without")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Warnings.cmake)

file(GLOB_RECURSE seira_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE seira_headers CONFIGURE_DEPENDS include/*.hpp)
add_library(seira ${seira_sources})
add_library(Seira::seira ALIAS seira)
target_sources(seira PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${seira_headers})
target_compile_features(seira PUBLIC cxx_std_20)
target_link_libraries(seira PUBLIC Kokkos::kokkos Threads::Threads)
set_target_properties(seira PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default)
# Most of a source's compile time is Kokkos's headers.
set_target_properties(seira PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 13)
seira_set_warnings(seira)

include(cmake/Install.cmake)

if(SEIRA_ENABLE_PERF_TESTS OR SEIRA_ENABLE_TESTS)
  add_subdirectory(perf_tests)
endif()
if(SEIRA_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
  add_subdirectory(docs/examples)
endif()
