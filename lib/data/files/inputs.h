#pragma once

#include "data/files/discovery.h"
#include "data/files/outputs.h"
#include "planning/chain.h"

namespace warpline {

/// All the inputs of a run, before a shard is taken, with a plan of names that loses nothing. Throws
/// UsageError.
Discovery find_inputs(const BatchOptions& options, const Chain& chain, const Outputs& outputs, int threads,
                      BatchObserver& observer);
/// Whether a walk takes a file of this name for a chain that starts with that step.
bool is_wanted(std::string_view name, const StepTraits& first);
/// Why the input cannot be opened, if that is known already.
std::optional<InputError> error_of(const Input& input);

}  // namespace warpline
