#pragma once

#include "data/files/outputs.h"
#include "planning/chain.h"

namespace warpline {

/// All the inputs of a run, before `--shard`, with a plan of names that loses nothing. Throws UsageError.
Discovery find_inputs(const BatchOptions& options, const Chain& chain, const Outputs& outputs, int threads);

/// For an input whose `error` is set.
InputError error_of(const Input& input);

}  // namespace warpline
