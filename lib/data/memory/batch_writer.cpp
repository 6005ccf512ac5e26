#include "data/memory/batch_writer.h"

#include <cmath>

#include "core/error.h"
#include "data/memory/memory_sink.h"

namespace warpline {
namespace {

/// Returns the box around where the view's outer corners come from.
std::array<std::int64_t, 4> box_of(const Placement& view) {
  if (!view.matrix) return {};
  const auto [a, b, c, d, e, f, g, h, i] = *view.matrix;
  std::array<double, 4> box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
  for (const double u : {-0.5, static_cast<double>(view.size.width) - 0.5}) {
    for (const double v : {-0.5, static_cast<double>(view.size.height) - 0.5}) {
      // The adjugate is the inverse but for a factor, which the division takes out.
      const double w = (d * h - e * g) * u + (b * g - a * h) * v + (a * e - b * d);
      const double x = ((e * i - f * h) * u + (c * h - b * i) * v + (b * f - c * e)) / w + 0.5;
      const double y = ((f * g - d * i) * u + (a * i - c * g) * v + (c * d - a * f)) / w + 0.5;
      box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y)};
    }
  }
  return {std::llround(box[0]), std::llround(box[1]), std::llround(box[2]), std::llround(box[3])};
}

bool is_mirrored(const Placement& view) {
  const Homography map = view.matrix.value_or(Homography());
  return map[0] * map[4] < map[1] * map[3];
}

std::string describe_row(const Layout& layout) {
  return fmt::format("{} {}", name_of(layout.type), to_string(layout.shape));
}

}  // namespace

BatchWriter::BatchWriter(const Dataset& dataset, const Epoch& epoch, std::size_t first_place,
                         EpochReader& reader, BatchingOptions options)
    : dataset_(dataset),
      epoch_(epoch),
      first_place_(first_place),
      reader_(reader),
      options_(std::move(options)) {
  gathering_.batch.end_place = first_place;
  reader_.allow(2 * epoch.options().batch_size);
}

std::unique_ptr<Sink> BatchWriter::open(const Sample& /*sample*/) {
  return std::make_unique<MemorySink>();
}

void BatchWriter::finish(const Sample& sample, Ending ending) {
  // A sample that was stopped leaves a gap, so that no later row comes out of its turn.
  if (sample.kind != Sample::Kind::data || (!ending.is_committed && !ending.error)) return;
  const std::size_t place = reader_.place_of(sample);
  Row row{.item = sample.origin, .view = ending.view};
  if (ending.error) {
    row.remarks.push_back({row.item, ending.error->code(), ending.error->what()});
  } else {
    row.results = static_cast<MemorySink&>(*ending.sink).take_results();
    for (std::string& warning : ending.warnings)
      row.remarks.push_back({row.item, std::nullopt, std::move(warning)});
  }

  std::vector<Gathered> complete;
  std::unique_lock lock(rows_mutex_);
  if (auto earlier = replaced_.extract(place)) {
    std::ranges::move(row.remarks, std::back_inserter(earlier.mapped()));
    row.remarks = std::move(earlier.mapped());
  }
  if (ending.error && !options_.stops_at_failure && reader_.substitute(sample)) {
    replaced_[place] = std::move(row.remarks);
    return;
  }
  rows_.put(place - first_place_, std::move(row));
  rows_.drain(lock, [&](std::span<Row> ready) {
    for (Row& next : ready) gather(next, complete);
  });
  lock.unlock();
  for (Gathered& gathered : complete) publish(std::move(gathered));
}

void BatchWriter::gather(Row& row, std::vector<Gathered>& complete) {
  Batch& batch = gathering_.batch;
  std::ranges::move(row.remarks, std::back_inserter(batch.remarks));
  ++batch.end_place;
  const bool is_left_out = row.results.empty();
  // With `shuffle` a place stays empty only once all its substitutes have failed.
  const bool ends_run = is_left_out && (options_.stops_at_failure || epoch_.options().shuffle);
  if (ends_run) {
    reader_.stop();
  } else if (is_left_out) {
    reader_.allow(1);
  } else {
    if (!std::exchange(has_widened_, true)) widen_for(row);
    batch.items.push_back(static_cast<std::int64_t>(row.item));
    batch.boxes.push_back(box_of(row.view));
    batch.flipped.push_back(is_mirrored(row.view) ? 1 : 0);
    gathering_.rows.push_back(std::move(row.results));
  }
  if (ends_run || batch.items.size() == epoch_.options().batch_size || batch.end_place == epoch_.places())
    complete.push_back(std::exchange(gathering_, {gathering_.number + 1, {.end_place = batch.end_place}}));
}

// The size of a row is known only once there is one.
void BatchWriter::widen_for(const Row& first) {
  std::size_t bytes = 1;
  for (const Payload& result : first.results) bytes += result.layout.bytes();
  const std::size_t rows = std::min(options_.most_rows_ahead, options_.most_bytes_ahead / bytes);
  reader_.allow(rows - std::min(rows, 2 * epoch_.options().batch_size));
}

void BatchWriter::join_rows(Gathered& gathered) const {
  const std::vector<std::vector<Payload>>& rows = gathered.rows;
  Batch& batch = gathered.batch;
  if (!options_.stacks) {
    for (std::vector<Payload>& row : gathered.rows) {
      for (const Payload& result : std::exchange(row, {}))
        batch.arrays.push_back(options_.join(result.layout, std::array{&result}));
    }
    return;
  }
  for (std::size_t output = 0; !rows.empty() && output < rows.front().size(); ++output) {
    Layout layout = rows.front()[output].layout;
    std::vector<const Payload*> parts;
    for (const std::vector<Payload>& row : rows) {
      const Layout& own = row[output].layout;
      if (own.type != layout.type || own.shape != layout.shape) {
        fail(ErrorCode::mismatch,
             "{} gives {} and {} gives {}, so they make no batch; end the pipeline with a step that fixes "
             "the size",
             dataset_[batch.items[parts.size()]].name, describe_row(own), dataset_[batch.items.front()].name,
             describe_row(layout));
      }
      parts.push_back(&row[output]);
    }
    layout.shape.insert(layout.shape.begin(), std::ssize(parts));
    batch.arrays.push_back(options_.join(std::move(layout), parts));
  }
}

void BatchWriter::publish(Gathered gathered) {
  try {
    join_rows(gathered);
  } catch (...) {
    gathered.batch.arrays.clear();
    gathered.batch.error = std::current_exception();
  }
  const std::lock_guard lock(done_mutex_);
  done_.emplace(gathered.number, std::move(gathered.batch));
  has_done_.notify_all();
}

void BatchWriter::conclude() {
  const std::lock_guard lock(done_mutex_);
  has_ended_ = true;
  has_done_.notify_all();
}

bool BatchWriter::wait(std::chrono::milliseconds patience) {
  std::unique_lock lock(done_mutex_);
  return has_done_.wait_for(lock, patience, [this] { return is_ready(); });
}

std::optional<Batch> BatchWriter::take() {
  std::unique_lock lock(done_mutex_);
  has_done_.wait(lock, [this] { return is_ready(); });
  auto next = done_.extract(taken_);
  if (!next) return std::nullopt;
  ++taken_;
  lock.unlock();
  reader_.allow(next.mapped().items.size());
  return std::move(next.mapped());
}

}  // namespace warpline
