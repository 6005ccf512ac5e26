// The library's operations on the caller's device memory.

#include "core/error.h"
#include "engine/in_memory.h"
#include "ops/align/align_step.h"
#include "ops/homography/fit_report.h"
#include "ops/homography/fit_step.h"
#include "runtime/cuda.h"
#include "warpline/gpu.h"

namespace warpline {

struct GpuOperation::State {
  bool fits() const {
    return std::holds_alternative<FitOptions>(options) || std::holds_alternative<AlignOptions>(options);
  }

  MemoryOperation::Planned plan(const Layout& input, const std::optional<ArrayView>& second,
                                bool is_for_fit) {
    if (is_for_fit != fits()) refuse("fit() is for FitOptions and AlignOptions, and run() for all others");
    std::optional<MemoryOperation>& operation = second ? with_second : alone;
    if (!operation) operation.emplace(options, second.has_value());
    return operation->plan(input, second ? std::optional(operand_on_device(*stream, *second)) : std::nullopt);
  }

  /// The search is not safe from numbers that are not finite, and a table is small, so the host looks.
  void check_matches(const ArrayView& matches) const {
    if (precision_for(matches.layout.type) != matches.layout.type)
      fail(ErrorCode::mismatch, "matches must be f32 or f64, and these are {}", name_of(matches.layout.type));
    const Buffer copy = stream->fetch(matches);
    const auto count = static_cast<std::size_t>(product(matches.layout.shape));
    const std::vector<double> numbers =
        matches.layout.type == ElementType::f64
            ? std::vector<double>(copy.as<double>(), copy.as<double>() + count)
            : std::vector<double>(copy.as<float>(), copy.as<float>() + count);
    if (const auto row = first_row_not_finite(numbers))
      fail(ErrorCode::damaged, "row {}: a coordinate is not finite", *row);
  }

  StepOptions options;
  std::unique_ptr<CallerStream> stream;
  std::optional<MemoryOperation> alone;
  std::optional<MemoryOperation> with_second;
};

GpuOperation::GpuOperation(const StepOptions& options, void* stream)
    : state_(std::make_unique<State>(
          State{options, open_stream(shared_cuda_device(current_cuda_device()), stream)})) {
  if (auto* align = std::get_if<AlignOptions>(&state_->options)) align->warps = align->preview = false;
}

GpuOperation::GpuOperation(GpuOperation&& other) noexcept = default;
GpuOperation& GpuOperation::operator=(GpuOperation&& other) noexcept = default;
GpuOperation::~GpuOperation() = default;

std::vector<Layout> GpuOperation::result_layouts(const Layout& input,
                                                 const std::optional<Layout>& second) const {
  const Program program =
      state_->plan(input, second ? std::optional(ArrayView{*second}) : std::nullopt, false).program;
  std::vector<Layout> layouts;
  for (const Slot slot : program.results()) layouts.push_back(program.layout(slot));
  return layouts;
}

std::vector<Layout> GpuOperation::run(const ArrayView& input, const std::vector<GpuBuffer>& results,
                                      const std::optional<ArrayView>& second) {
  Program program = state_->plan(input.layout, second, false).program;
  if (results.size() != program.results().size())
    refuse("there are {} results, and {} buffers for them", program.results().size(), results.size());
  std::vector<void*> addresses;
  for (const GpuBuffer& buffer : results) {
    const std::size_t bytes = program.layout(program.results()[addresses.size()]).bytes();
    if (buffer.bytes < bytes)
      refuse("result {} takes {} bytes, and its buffer has {}", addresses.size(), bytes, buffer.bytes);
    addresses.push_back(buffer.data);
  }
  program.read_operands(heap());
  std::vector<Layout> layouts;
  for (Payload& result : state_->stream->run(program, input.data, addresses))
    layouts.push_back(std::move(result.layout));
  return layouts;
}

std::vector<HomographyFit> GpuOperation::fit(const ArrayView& input, const std::optional<ArrayView>& second) {
  MemoryOperation::Planned planned = state_->plan(input.layout, second, true);
  if (!second) state_->check_matches(input);
  planned.program.read_operands(heap());
  const Named<Payload> observed =
      planned.observations.values(state_->stream->run(planned.program, input.data, {}));
  if (second) return {read_alignment(observed)};
  return read_fits(observed, table_starts(input.layout.shape),
                   fit_settings(std::get<FitOptions>(state_->options)));
}

}  // namespace warpline
