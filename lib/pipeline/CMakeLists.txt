warpline_library(pipeline
  SOURCES
    device_feeder.cpp
    discovery.cpp
    letter_case.cpp
    name_template.cpp
    plan_check.cpp
    resources.cpp
    scheduler.cpp
    selection.cpp
    work_board.cpp
  USES warpline_core)
