#include "engine/resume_check.h"
#include "data/spool_sink.h"
#include "engine/matrix_file.h"
#include "engine/sample_job.h"
#include "warpline/info.h"

namespace warpline {

std::unique_ptr<Job> ResumeCheck::open(std::size_t index) {
  const Input& input = inputs_[index];
  const std::optional<std::vector<Output>> outputs = resume_.finished_outputs(input);
  if (!outputs) return nullptr;
  // If this throws, the input is done again, and so tells of its trouble.
  progress_.skip(index,
                 run_.options.describe_results ? describe(input, *outputs) : std::vector<OutputDetails>());
  is_done_[index] = 1;
  return nullptr;
}

// The records hold only digests. They show that planning the input again gives the plan that made its
// outputs.
std::vector<OutputDetails> ResumeCheck::describe(const Input& input,
                                                 const std::vector<Output>& outputs) const {
  Placements placements;
  if (!input.is_archive) {
    SampleJob job(run_, input, std::make_unique<SpoolSink>(0));
    job.load(heap());
    placements = job.planned_placements();
  }
  for (const Output& output : outputs) {
    if (output.key.role == OutputKey::Role::preview)
      placements[output.key] = {pictures_of(describe_file(output.path).layout).size()};
    if (output.key.role == OutputKey::Role::record)
      follow_record(placements, output.key.page, as_text(InputFile(output.path).read_all(heap()).view()));
  }
  std::vector<OutputDetails> results(outputs.size());
  std::ranges::transform(outputs, results.begin(),
                         [&](const Output& output) { return details_of(output, placements); });
  return results;
}

Indices ResumeCheck::left() const {
  Indices left;
  for (std::size_t index = 0; index < is_done_.size(); ++index) {
    if (is_done_[index] == 0) left.push_back(index);
  }
  return left;
}

}  // namespace warpline
