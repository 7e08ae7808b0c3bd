# Readers and generators, free of Kokkos; the unit tests use them too.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(seira_support STATIC ${support_sources})
target_include_directories(seira_support PUBLIC .)
target_compile_features(seira_support PUBLIC cxx_std_20)
seira_set_warnings(seira_support)

if(NOT SEIRA_ENABLE_PERF_TESTS)
  return()
endif()

add_executable(seira_solve solve/main.cpp solve/options.cpp solve/contest.cpp solve/seira.cpp)
target_link_libraries(seira_solve PRIVATE Seira::seira seira_support)
seira_set_warnings(seira_solve)
if(KokkosKernels_FOUND)
  target_sources(seira_solve PRIVATE solve/kokkos_kernels.cpp)
  target_link_libraries(seira_solve PRIVATE ${SEIRA_KOKKOS_KERNELS})
  target_compile_definitions(seira_solve PRIVATE SEIRA_WITH_KOKKOS_KERNELS)
endif()
if(cuSPARSE_FOUND)
  target_sources(seira_solve PRIVATE solve/cusparse.cpp)
  target_link_libraries(seira_solve PRIVATE CUDA::cusparse)
  target_compile_definitions(seira_solve PRIVATE SEIRA_WITH_CUSPARSE)
endif()

if(NOT benchmark_FOUND)
  return()
endif()

add_library(seira_benchmark_main OBJECT benchmarks/main.cpp)
target_link_libraries(seira_benchmark_main PUBLIC Seira::seira seira_support benchmark::benchmark)
seira_set_warnings(seira_benchmark_main)

# Builds benchmarks/NAME.cpp, with its peers in benchmarks/NAME_cuda.cpp where those can run.
function(seira_add_benchmark name)
  add_executable(seira_bench_${name} benchmarks/${name}.cpp)
  if("CUDA" IN_LIST Kokkos_DEVICES AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/benchmarks/${name}_cuda.cpp)
    target_sources(seira_bench_${name} PRIVATE benchmarks/${name}_cuda.cpp)
  endif()
  target_link_libraries(seira_bench_${name} PRIVATE seira_benchmark_main)
  seira_set_warnings(seira_bench_${name})
endfunction()

seira_add_benchmark(ordered)
