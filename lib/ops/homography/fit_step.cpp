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

Record record_of(const std::vector<HomographyFit>& fits, bool is_list, bool with_masks) {
  std::vector<std::string> objects(fits.size());
  std::ranges::transform(fits, objects.begin(),
                         [&](const HomographyFit& fit) { return json_of(fit, with_masks); });
  Record record{is_list ? fmt::format("[{}]\n", fmt::join(objects, ",\n ")) : objects.front() + "\n", {}};
  const auto is_unreliable = [](const HomographyFit& fit) { return !fit.matrix; };
  if (const auto first = std::ranges::find_if(fits, is_unreliable); first != fits.end()) {
    record.failure = InputError(ErrorCode::unreliable,
                                is_list ? fmt::format("{} of {} fits are not reliable; in number {}, {}",
                                                      std::ranges::count_if(fits, is_unreliable), fits.size(),
                                                      first - fits.begin(), first->reason)
                                        : "no reliable fit: " + first->reason);
  }
  return record;
}

}  // namespace

FitStep::FitStep(FitOptions options) : options_(std::move(options)), settings_(fit_settings(options_)) {
  const std::vector<std::string>& columns = options_.columns;
  if (!columns.empty() && (columns.size() != 4 || std::set(columns.begin(), columns.end()).size() != 4))
    refuse("`columns` takes four different columns, those of x1, y1, x2 and y2, as in 0,1,3,4");
}

StepTraits FitStep::traits() const {
  return {.name = "homography",
          .needs = "matches of the shape (N, 4) or (B, N, 4)",
          .tags = {},
          .default_format = Format::npy,
          .yield = Yield::record,
          .reads_any_array = true,
          .table_columns = options_.columns,
          .has_record = true};
}

Outlines FitStep::outline(Outline input, const Layout* /*operand*/) const {
  return !input.is_complex && (input.rank() == 2 || input.rank() == 3) && input.narrow_last_axis(4)
             ? Outlines{input}
             : Outlines();
}

StepPlan FitStep::plan(Program& program, const StepInput& input) const {
  constexpr std::int64_t kMostTables = 1 << 26;
  const Layout layout = program.layout(input.slot);
  const bool is_list = layout.shape.size() == 3;
  if ((!is_list && layout.shape.size() != 2) || layout.shape.back() != 4 || is_complex(layout.type)) {
    fail(ErrorCode::mismatch, "matches must be real and (N, 4) or (B, N, 4), and these are {} {}",
         name_of(layout.type), to_string(layout.shape));
  }
  const std::int64_t tables = is_list ? layout.shape[0] : 1;
  if (tables > kMostTables) fail(ErrorCode::too_large, "an array can have {} tables", kMostTables);
  std::vector<std::int64_t> starts(tables + 1);
  for (std::int64_t table = 0; table <= tables; ++table)
    starts[table] = table * layout.shape[is_list ? 1 : 0];
  const auto action = std::make_shared<FitAction>(settings_, std::move(starts));
  StepPlan planned;
  planned.recorded =
      program.add_all(action, plan_cast(program, input.slot, ElementType::f64), action->outputs());
  planned.recorded.resize(options_.mask ? 2 : 1);
  planned.record = [action, is_list](std::span<const Payload> values) {
    return record_of(read_fits(*action, values[0], values.size() > 1 ? &values[1] : nullptr), is_list,
                     values.size() > 1);
  };
  return planned;
}

}  // namespace warpline
