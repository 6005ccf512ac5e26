warpline_library(app
  SOURCES
    batch_flags.cpp
    batch_run.cpp
    console.cpp
    dct_command.cpp
    homography_command.cpp
    info_command.cpp
    json.cpp
    matrix_value.cpp
    operation.cpp
    option_values.cpp
    polar_command.cpp
    process.cpp
    record_file.cpp
    records.cpp
    resize_command.cpp
    run_command.cpp
    step_text.cpp
    tensor_command.cpp
  USES warpline_engine CLI11::CLI11 nlohmann_json::nlohmann_json spdlog::spdlog)

add_executable(warpline main.cpp)
target_link_libraries(warpline PRIVATE warpline_app)
