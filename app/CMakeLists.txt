warpline_library(app
  SOURCES
    batch_flags.cpp
    batch_run.cpp
    command_line.cpp
    console.cpp
    dct_command.cpp
    homography_command.cpp
    info_command.cpp
    json.cpp
    matrix_value.cpp
    mistakes.cpp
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

add_executable(warpline_describe manual/completion.cpp manual/main.cpp manual/man_page.cpp)
target_link_libraries(warpline_describe PRIVATE warpline_app)
set(manual "${PROJECT_BINARY_DIR}/warpline.1" "${PROJECT_BINARY_DIR}/warpline.bash")
add_custom_command(OUTPUT ${manual} COMMAND warpline_describe ${manual} DEPENDS warpline_describe VERBATIM)
add_custom_target(warpline_manual ALL DEPENDS ${manual})
