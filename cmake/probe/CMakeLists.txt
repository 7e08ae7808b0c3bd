# Tells quickstart.sh what CMake finds, as shell assignments in found.sh.
cmake_minimum_required(VERSION 3.25)
project(SeiraProbe LANGUAGES CXX)
find_package(Kokkos QUIET)
find_package(GTest QUIET)
if(NOT Kokkos_FOUND OR Kokkos_VERSION VERSION_LESS 4.5)
  set(Kokkos_DIR "")
endif()
if(TARGET GTest::gmock)
  set(gtest yes)
endif()
file(WRITE ${PROJECT_BINARY_DIR}/found.sh "kokkos_dir='${Kokkos_DIR}'
kokkos_version='${Kokkos_VERSION}'
kokkos_devices='${Kokkos_DEVICES}'
kokkos_compiler='${Kokkos_CXX_COMPILER}'
gtest='${gtest}'
")
