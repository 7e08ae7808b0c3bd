# The library's GPU code on a model of a GPU; machine.hpp describes it. The width of a subgroup is a
# constant of that code, so each width is a program with its own copy of the library.
file(GLOB model_sources CONFIGURE_DEPENDS *.cpp)
foreach(width 32 64)
  set(name seira_gpu_model_${width})
  add_executable(${name})
  seira_add_unit(${name} library_${width} ${seira_sources} ${sparse_sources})
  seira_add_unit(${name} tests_${width} ${model_sources} ../ordered/test_failures.cpp
                 ../graphs/test_capture.cpp ../instance/test_callbacks.cpp
                 ../support/main.cpp ../support/tools.cpp)
  target_include_directories(${name} PRIVATE overlay ${PROJECT_SOURCE_DIR}/include ..)
  target_link_libraries(${name} PRIVATE Kokkos::kokkos Threads::Threads Boost::context
                                        seira_support GTest::gmock)
  target_compile_definitions(${name} PRIVATE SEIRA_MODEL_WIDTH=${width} SEIRA_TEST_DATA="")
  seira_set_warnings(${name})
  # -O1 compiles quickest. KOKKOS_IF_ON_DEVICE and KOKKOS_IF_ON_HOST are two branches here, and the
  # compiler cannot know that one is taken.
  target_compile_options(${name} PRIVATE -O1 -Wno-return-type $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  gtest_discover_tests(${name} TEST_PREFIX GpuModel${width}. DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS gpu_model TIMEOUT 300 ENVIRONMENT OMP_PROC_BIND=false)
endforeach()
