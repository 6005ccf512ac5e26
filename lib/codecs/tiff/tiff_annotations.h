#pragma once

#include "codecs/tiff/imagej.h"
#include "codecs/tiff/libtiff.h"
#include "codecs/tiff/tiff_samples.h"
#include "core/annotations.h"

// A TIFF's tags for its resolution, its range of values and its nodata.

namespace warpline {

/// In terms of the samples once those of an odd depth have been stretched to their type.
Annotations read_annotations(const Libtiff& tiff, const TiffSamples& samples);

/// The resolution of all pages of an ImageJ stack, from its first. In a unit that is not known it is the
/// pixels per that unit.
std::optional<Resolution> stack_resolution(const Libtiff& tiff, const ImagejDescription& description);

/// Tells whether the PageName is the mark of `write_annotations`, which is true only of its own file.
bool marks_levels(const Libtiff& tiff);

/// Tells whether the file's floats are levels, in the sense of `Layout::is_in_levels`.
bool is_in_levels(const Libtiff& tiff, const TiffSamples& samples);

void write_annotations(const Libtiff& tiff, const Annotations& annotations, const Layout& layout);

}  // namespace warpline
