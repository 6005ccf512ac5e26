warpline_library(core
  SOURCES
    arena.cpp
    buffer.cpp
    error.cpp
    layout.cpp
    program.cpp
    timeline.cpp
  USES fmt::fmt Threads::Threads)
