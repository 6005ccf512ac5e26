#pragma once

#include "data/combine/combine_writer.h"

namespace warpline {

/// Returns what a writer has combined, as an input with the colours and the metadata of its first frame.
/// `first` is that frame. The `resolution` is taken in place of that frame's own, if it is given. Throws
/// InputError.
Input combined_picture(const CombineWriter& writer, const Input& first, const BatchOptions& options,
                       Color background, const std::optional<Resolution>* resolution, int threads);

}  // namespace warpline
