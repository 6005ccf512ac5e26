#pragma once

#include "data/files/inputs.h"
#include "data/reader.h"

namespace warpline {

/// A sample for each of the `chosen` inputs, of which none is looked into.
class FileReader final : public Reader {
 public:
  /// The arguments must outlive it.
  FileReader(const std::vector<Input>& inputs, const Indices& chosen) : inputs_(inputs), chosen_(chosen) {}

  bool has(std::size_t number) override { return number < chosen_.size(); }
  Sample get(std::size_t number) override {
    const Input& input = inputs_[chosen_[number]];
    return {.number = number, .origin = chosen_[number], .input = &input, .error = error_of(input)};
  }

 private:
  const std::vector<Input>& inputs_;
  const Indices& chosen_;
};

}  // namespace warpline
