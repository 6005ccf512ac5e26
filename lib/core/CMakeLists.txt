warpline_library(core
  SOURCES
    arena.cpp
    buffer.cpp
    digest.cpp
    error.cpp
    escape.cpp
    layout.cpp
    outline.cpp
    paths.cpp
    program.cpp
    shares.cpp
    timeline.cpp
  USES fmt::fmt PkgConfig::xxhash Threads::Threads)
if(WARPLINE_XXHASH_DISPATCH)
  set_source_files_properties(digest.cpp PROPERTIES COMPILE_DEFINITIONS WARPLINE_XXHASH_DISPATCH)
endif()
