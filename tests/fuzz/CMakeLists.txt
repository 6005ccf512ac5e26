# warpline_fuzzer(NAME) makes fuzz_NAME from NAME.cpp.
function(warpline_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE warpline_codecs warpline_keywords)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  # Other builds only list them for the linter.
  set_target_properties(fuzz_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

add_custom_target(fuzzers)
foreach(name bmp exif gif heif jpeg npy png png_encode png_inflate png_plain pnm psd resume table tiff webp)
  warpline_fuzzer(${name})
endforeach()
# The one file, since the layers below lib/data take minutes to instrument.
target_sources(fuzz_resume PRIVATE "${PROJECT_SOURCE_DIR}/lib/data/resume/resume_records.cpp")
