warpline_library(core
  SOURCES
    arena.cpp
    buffer.cpp
    error.cpp
    layout.cpp
    outline.cpp
    paths.cpp
    program.cpp
    timeline.cpp
  USES fmt::fmt Threads::Threads)
