#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/files/name_template.h"
#include "data/input.h"

namespace warpline {

using OutputNamer = std::function<std::vector<std::string>(const Input&)>;

/// Throws UsageError, with the mend, if two things would be written under one name or anything would be
/// written onto an input, by its name or through links. `also_read` and `reserved` are files that are read
/// besides the inputs, and written besides the outputs. Inputs may share an output that ends in
/// `shared_suffix`. `name` is the template in use, which a mend builds on.
void check_plan(const std::vector<Input>& inputs, const OutputNamer& outputs_of, const NameTemplate& name,
                const std::vector<Input>& also_read, const std::vector<std::string>& reserved,
                std::string_view shared_suffix, int threads);

}  // namespace warpline
