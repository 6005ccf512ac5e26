warpline_library(engine
  SOURCES
    batch.cpp
    chain.cpp
    devices.cpp
    file_job.cpp
    file_program.cpp
    fitter.cpp
    info.cpp
    on_host.cpp
    operand_file.cpp
    outputs.cpp
    steps.cpp
  USES warpline_pipeline warpline_io warpline_ops warpline_gpu)
target_compile_definitions(warpline_engine PRIVATE WARPLINE_VERSION="${PROJECT_VERSION}")
