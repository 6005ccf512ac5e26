# Settings for all of our own code. Fused multiply-adds are off, since compilers differ in where they
# form them, and both devices must give the same bits.
add_library(warpline_settings INTERFACE)
target_include_directories(warpline_settings INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}/lib/include")
target_compile_options(warpline_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 may rewrite a loop's address with a base of 0, take that for a null access, and so drop the
  # calls to a function that stores.
  target_compile_options(warpline_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-delete-null-pointer-checks>")
endif()
if(WARPLINE_WERROR)
  target_compile_options(warpline_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
if(WARPLINE_SANITIZE)
  target_compile_options(warpline_settings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${WARPLINE_SANITIZE};-fno-sanitize-recover=all>")
  target_link_options(warpline_settings INTERFACE "-fsanitize=${WARPLINE_SANITIZE}")
endif()
