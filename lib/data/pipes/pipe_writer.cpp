#include "data/pipes/pipe_writer.h"

#include "core/error.h"
#include "data/spool_sink.h"
#include "io/standard_streams.h"

namespace warpline {
namespace {

/// A record is sent only if there is no result.
void send(const std::vector<SpoolSink::File>& files, Ending& ending) {
  for (const SpoolSink::File& file : files) {
    if (file.output.key.role == OutputKey::Role::transform) {
      ending.warnings.emplace_back(
          "a pipe has no place for NAME.transform.json, so give the inverse the same options and the depth");
    } else if (ending.receipt.written.empty()) {
      file.content.read_blocks(write_standard_output);
      ending.receipt.written.push_back({file.output.key, file.output.format, "-", file.content.size()});
    }
  }
}

}  // namespace

std::unique_ptr<Sink> PipeWriter::open(const Sample& /*sample*/) {
  return std::make_unique<SpoolSink>(to_.spool_bytes);
}

void PipeWriter::finish(const Sample& sample, Ending ending) {
  ending.receipt.written.clear();
  try {
    if (ending.is_committed) send(static_cast<SpoolSink&>(*ending.sink).take_files(), ending);
  } catch (const std::exception&) {
    ending.error = current_input_error();
    ending.is_committed = false;
  }
  to_.progress.advance(sample, ending);
  to_.progress.tell(result_of(sample, ending));
}

}  // namespace warpline
