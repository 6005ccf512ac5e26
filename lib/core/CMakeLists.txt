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
