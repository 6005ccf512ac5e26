warpline_library(io
  SOURCES
    atomic_file.cpp
    bmp.cpp
    formats.cpp
    gif.cpp
    input_file.cpp
    jpeg.cpp
    metadata.cpp
    npy.cpp
    npy_header.cpp
    png.cpp
    pnm.cpp
    source.cpp
    stb.cpp
    tiff.cpp
  USES warpline_core GIF::GIF JPEG::JPEG PNG::PNG TIFF::TIFF PkgConfig::stb)
