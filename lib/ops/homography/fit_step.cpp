#include "ops/homography/fit_step.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "ops/convert/convert.h"
#include "ops/homography/fit_report.h"

namespace warpline {
namespace {

HostOutputs fit_outputs(const std::vector<HomographyFit>& fits, bool is_list, bool with_masks) {
  std::vector<std::string> objects(fits.size());
  std::ranges::transform(fits, objects.begin(),
                         [&](const HomographyFit& fit) { return json_of(fit, with_masks); });
  HostOutputs outputs{is_list ? fmt::format("[{}]\n", fmt::join(objects, ",\n ")) : objects.front() + "\n"};
  const auto is_unreliable = [](const HomographyFit& fit) { return !fit.matrix; };
  if (const auto first = std::ranges::find_if(fits, is_unreliable); first != fits.end()) {
    outputs.failure = InputError(
        ErrorCode::unreliable, is_list ? fmt::format("{} of {} fits are not reliable; in number {}, {}",
                                                     std::ranges::count_if(fits, is_unreliable), fits.size(),
                                                     first - fits.begin(), first->reason)
                                       : "no reliable fit: " + first->reason);
  }
  return outputs;
}

}  // namespace

FitStep::FitStep(FitOptions options) : options_(std::move(options)), settings_(fit_settings(options_)) {
  const std::vector<std::string>& columns = options_.columns;
  if (!columns.empty() && (columns.size() != 4 || std::set(columns.begin(), columns.end()).size() != 4))
    refuse("`columns` takes four different columns, those of x1, y1, x2 and y2, as in 0,1,3,4");
}

StepTraits FitStep::traits() const {
  return {.name = "homography",
          .input = {"matches of the shape (N, 4) or (B, N, 4)", InputKind::table},
          .outputs = {{"fit", OutputRole::record}}};
}

std::optional<Outline> FitStep::shape(Outline input, const StepInput& /*given*/) const {
  if ((input.rank() != 2 && input.rank() != 3) || !input.narrow_last_axis(4) || is_complex(input.type)) {
    fail(ErrorCode::mismatch, "matches must be real and (N, 4) or (B, N, 4), and these are {} {}",
         name_of(input.type), to_string(input));
  }
  return input;
}

StepPlan FitStep::add_actions(Program& program, const StepInput& input, const Outline& result) const {
  const auto* given = input.parameters<TableStarts>();
  const auto action =
      std::make_shared<FitAction>(settings_, given != nullptr ? *given : table_starts(result.layout().shape));
  const Slot fits = program.add(action, plan_cast(program, input.slot, ElementType::f64), action->outputs());
  StepPlan planned{.observed = {{"fits", fits}}};
  if (options_.mask) planned.observed.set("masks", fits + 1);
  planned.host_stage = [action, is_list = given != nullptr || result.rank() == 3,
                        with_masks = options_.mask](const Named<Payload>& observed) {
    return fit_outputs(read_fits(observed, action->starts(), action->settings()), is_list, with_masks);
  };
  return planned;
}

TableStarts table_starts(const Shape& matches) {
  constexpr std::int64_t kMostTables = 1 << 26;
  const std::int64_t tables = matches.size() == 3 ? matches[0] : 1;
  if (tables > kMostTables) fail(ErrorCode::too_large, "an array can have {} tables", kMostTables);
  TableStarts starts(tables + 1);
  for (std::int64_t table = 0; table <= tables; ++table) starts[table] = table * matches[matches.size() - 2];
  return starts;
}

}  // namespace warpline
