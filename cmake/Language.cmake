# A Kokkos built with Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE gives its flags only to sources whose
# language is CUDA or HIP.
if(Kokkos_COMPILE_LANGUAGE MATCHES "CUDA|HIP")
  set(seira_language ${Kokkos_COMPILE_LANGUAGE})
  if(Kokkos_${seira_language}_ARCHITECTURES)
    set(CMAKE_${seira_language}_ARCHITECTURES ${Kokkos_${seira_language}_ARCHITECTURES})
  endif()
  set(CMAKE_${seira_language}_STANDARD 20)
  set(CMAKE_${seira_language}_EXTENSIONS OFF)
  enable_language(${seira_language})
else()
  set(seira_language CXX)
endif()

# Gives that language to the sources of all targets that the current folder has so far.
function(seira_use_kokkos_language)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE ${seira_language})
  endforeach()
endfunction()

# Adds the further arguments to a target as the one source NAME. That is quicker, since most of a
# source's time is Kokkos's headers, and nvcc miscompiles device lambdas that two sources share
# through a header. CMake's own unity build leaves out HIP, and before version 3.31 CUDA.
function(seira_add_unit target name)
  set(text "")
  foreach(source ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT units/${name}.cpp CONTENT "${text}" @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/units/${name}.cpp)
endfunction()
