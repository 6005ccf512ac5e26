# Makes the package in the build folder's python/, from where it can be imported. A wheel gets the component `python`.
set(package "${CMAKE_CURRENT_BINARY_DIR}/warpline")
set(WARPLINE_BUNDLED "" CACHE PATH "A folder with the libraries that are loaded on first use, for a wheel to hold")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

warpline_find_sources(sources src/*.cpp)
nanobind_add_module(warpline_python STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_link_libraries(warpline_python PRIVATE warpline_app)
# Pillow, OpenCV and torch have codecs and a CUDA runtime of their own, so the module exports only its entry point.
target_link_options(warpline_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(warpline_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/libs"
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
warpline_optimise_less(-O1 -O1 warpline_python)

warpline_find_sources(modules *.py *.pyi py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(module ${modules})
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${module}" "${CMAKE_CURRENT_BINARY_DIR}/${module}" SYMBOLIC)
endforeach()

# The functions are made when the package is imported, so type checkers need them written out.
set(stubs "${package}/_operations.pyi" "${package}/tensor.pyi")
add_custom_command(OUTPUT ${stubs}
  COMMAND "${Python_EXECUTABLE}" -B -m warpline._stubs "${package}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  DEPENDS warpline_python ${modules} VERBATIM)
add_custom_target(warpline_stubs ALL DEPENDS ${stubs})

set(for_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS warpline_python LIBRARY DESTINATION warpline ${for_wheel})
install(FILES ${stubs} DESTINATION warpline ${for_wheel})
if(WARPLINE_BUNDLED)
  install(DIRECTORY "${WARPLINE_BUNDLED}/" DESTINATION warpline/libs ${for_wheel})
endif()
install(FILES _warpline_command.py DESTINATION . ${for_wheel})
