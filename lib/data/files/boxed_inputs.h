#pragma once

#include "codecs/table/box_table.h"
#include "data/files/discovery.h"
#include "warpline/batch.h"

namespace warpline {

/// Counts each input's boxes as its `pages`, and passes over those that have none. A file that the table
/// names, and that is in no input folder, becomes an input that fails.
void match_boxes(const BoxTable& table, const BatchOptions& options, const WalkRules& rules,
                 Discovery& found);

}  // namespace warpline
