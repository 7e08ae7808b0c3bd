cmake_minimum_required(VERSION 3.25)
project(Seira VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Ordered execution for Kokkos")

option(SEIRA_ENABLE_TESTS "Build the unit tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(SEIRA_ENABLE_PERF_TESTS "Build the benchmarks and programs" ${PROJECT_IS_TOP_LEVEL})
option(SEIRA_ENABLE_COMM "Build Seira::comm if MPI is found" ON)
option(SEIRA_ENABLE_NCCL "Give Seira::comm the NCCL transport if NCCL is found" ON)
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
file(GLOB comm_sources CONFIGURE_DEPENDS src/comm/*.cpp)
file(GLOB_RECURSE comm_headers CONFIGURE_DEPENDS include/Seira/comm/*.hpp)
list(APPEND comm_headers ${PROJECT_SOURCE_DIR}/include/Seira/comm.hpp)
file(GLOB sparse_sources CONFIGURE_DEPENDS src/sparse/*.cpp)
file(GLOB mpi_check_sources CONFIGURE_DEPENDS src/mpi_check/*.cpp)
list(REMOVE_ITEM seira_sources ${comm_sources} ${mpi_check_sources})
list(REMOVE_ITEM seira_headers ${comm_headers})

# Most of a source's compile time is Kokkos's headers, so sources are compiled in groups.
set_source_files_properties(${seira_sources} ${comm_sources} ${mpi_check_sources}
                            PROPERTIES UNITY_GROUP core)
set_source_files_properties(${sparse_sources} PROPERTIES UNITY_GROUP sparse)

# A further argument is the kind of library.
function(seira_add_library name exported sources headers)
  add_library(${name} ${ARGN} ${sources})
  add_library(Seira::${exported} ALIAS ${name})
  target_sources(${name} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
  target_compile_features(${name} PUBLIC cxx_std_20)
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${exported} POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET default UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  seira_set_warnings(${name})
endfunction()

seira_add_library(seira seira "${seira_sources}" "${seira_headers}")
target_link_libraries(seira PUBLIC Kokkos::kokkos Threads::Threads)

if(SEIRA_HAS_COMM)
  seira_add_library(seira_comm comm "${comm_sources}" "${comm_headers}")
  target_link_libraries(seira_comm PUBLIC seira MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(seira_comm PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  if(NCCL_FOUND)
    target_compile_definitions(seira_comm PRIVATE SEIRA_WITH_NCCL)
    target_include_directories(seira_comm SYSTEM PRIVATE ${SEIRA_NCCL_INCLUDE_DIR})
    target_link_libraries(seira_comm PRIVATE ${SEIRA_NCCL_LIBRARY})
  endif()

  # Its functions must replace MPI's in any order of linking. So it is a static library of one
  # object, which the option pulls in.
  seira_add_library(seira_mpi_check mpi_check "${mpi_check_sources}" "" STATIC)
  target_link_libraries(seira_mpi_check PUBLIC seira MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(seira_mpi_check PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_options(seira_mpi_check INTERFACE LINKER:-u,seira_mpi_check)
endif()

include(cmake/Install.cmake)

if(SEIRA_ENABLE_PERF_TESTS OR SEIRA_ENABLE_TESTS)
  add_subdirectory(perf_tests)
endif()
if(SEIRA_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
  add_subdirectory(docs/examples)
endif()
