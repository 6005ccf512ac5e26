#pragma once

#include "data/writer.h"

namespace warpline {

/// The sink of a FileWriter. `rules` must outlive it.
std::unique_ptr<Sink> make_file_sink(const RulesFor& rules, bool wants_digests);

}  // namespace warpline
