# Warning flags stay private to Seira's own targets.
function(seira_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
    # GCC 12 sees overlapping copies inside std::string where there are none.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(SEIRA_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE
                           $<IF:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,-Werror=all-warnings,-Werror>)
  endif()
endfunction()
