#include "engine/resume_check.h"

namespace warpline {

std::unique_ptr<Job> ResumeCheck::open(std::size_t index) {
  is_done_[index] = resume_.is_done(inputs_[index]) ? 1 : 0;
  return nullptr;
}

void ResumeCheck::finish(std::size_t index, std::unique_ptr<Job> /*job*/, const Outcome& /*outcome*/) {
  if (is_done_[index] != 0) progress_.skip(index);
}

Indices ResumeCheck::left() const {
  Indices left;
  for (std::size_t index = 0; index < is_done_.size(); ++index) {
    if (is_done_[index] == 0) left.push_back(index);
  }
  return left;
}

}  // namespace warpline
