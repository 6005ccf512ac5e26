warpline_library(engine
  SOURCES
    batch.cpp
    chain.cpp
    devices.cpp
    embedded.cpp
    file_job.cpp
    file_program.cpp
    file_sink.cpp
    file_workload.cpp
    fingerprint.cpp
    fitter.cpp
    format_options.cpp
    in_memory.cpp
    info.cpp
    inputs.cpp
    on_gpu.cpp
    on_host.cpp
    operand_file.cpp
    outputs.cpp
    resume.cpp
    resume_check.cpp
    stack.cpp
    steps.cpp
    tally.cpp
  USES warpline_pipeline warpline_io warpline_ops warpline_gpu)
target_compile_definitions(warpline_engine PRIVATE WARPLINE_VERSION="${PROJECT_VERSION}")
