#pragma once

#include <string>
#include <vector>

#include "data/files/discovery.h"
#include "warpline/batch.h"

// The inputs that --files-from adds, and those that --shard keeps.

namespace warpline {

/// Adds each file, mirrored relative to `root`; a folder is passed over, since lists name their files too.
/// Throws UsageError for one outside `root`. No mirrored path has a "..", so none leads out of the output.
void add_listed_inputs(std::vector<std::string> paths, const std::string& root, Discovery& found);

bool is_in_shard(const Input& input, Shard shard);

/// Returns the shard's part of a file name, such as "3-of-8".
std::string name_of(Shard shard);
bool is_shard_name(std::string_view name);

}  // namespace warpline
