# warpline_fuzzer(NAME [source...]) makes fuzz_NAME from NAME.cpp.
function(warpline_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE warpline_io)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  # Other builds only list them for the linter.
  set_target_properties(fuzz_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

add_custom_target(fuzzers)
# The one file, since all of lib/ops takes minutes to instrument.
warpline_fuzzer(jpeg "${PROJECT_SOURCE_DIR}/lib/ops/jpeg/jpeg_jobs.cpp")
foreach(name bmp exif heif npy png pnm psd resume table tiff)
  warpline_fuzzer(${name})
endforeach()
