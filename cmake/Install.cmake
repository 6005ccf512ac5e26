include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_custom_target(installable DEPENDS warpline warpline_shared warpline_manual)

install(TARGETS warpline)
install(TARGETS warpline_shared EXPORT warpline INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY lib/include/warpline TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/warpline.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/warpline.bash" RENAME warpline
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

# The shared library's dependencies are private, so its exported target is all that a user's CMake needs.
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/warpline")
install(EXPORT warpline NAMESPACE warpline:: FILE warplineConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(warplineConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/warplineConfigVersion.cmake" DESTINATION "${package_folder}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_PACKAGE_DESCRIPTION
  "Resizes, crops, rotates, aligns, combines and transforms folders of images\nand NumPy arrays, with Pillow's, SciPy's and OpenCV's numbers.")
set(CPACK_PACKAGE_CONTACT "The warpline authors" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_FILE_NAME "warpline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded on first use, so no tool sees the dependency.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libarchive13)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# From version 1.16 on, as in Ubuntu 24.04, libheif's codecs are packages of their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libheif1, libheif-plugin-libde265 | libheif1 (<< 1.16), libheif-plugin-dav1d | libheif1 (<< 1.16), \
libheif-plugin-aomenc | libheif1 (<< 1.16)")
include(CPack)
