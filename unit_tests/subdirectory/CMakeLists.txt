# A consumer that takes Seira, at SEIRA_SOURCE, by add_subdirectory.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)
add_subdirectory(${SEIRA_SOURCE} seira)
add_executable(consumer ${SEIRA_SOURCE}/docs/examples/ordered_blocks.cpp)
target_link_libraries(consumer PRIVATE Seira::seira)
enable_testing()
add_test(NAME consumer COMMAND consumer)
