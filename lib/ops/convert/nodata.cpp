#include "ops/convert/nodata.h"

#include <cmath>

#include "core/layout.h"
#include "ops/convert/convert.h"

namespace warpline {

Slot plan_hide_nodata(Program& program, Slot slot, double nodata) {
  slot = plan_sample_type(program, slot);
  const Layout given = program.layout(slot);
  Layout hidden = with_type(given, precision_for(given.type));
  hidden.is_in_levels = given.is_in_levels || !is_float(given.type);
  const math::Conversion conversion{
      .kind = math::Conversion::Kind::hide_nodata, .from = given.type, .to = hidden.type, .nodata = nodata};
  return program.add(std::make_shared<ConvertAction>(conversion), slot, {hidden});
}

Slot plan_around_nodata(Program& program, Slot slot, double nodata, const std::function<Slot(Slot)>& compute,
                        std::optional<Slot> fallback) {
  slot = plan_sample_type(program, slot);
  const Layout given = program.layout(slot);
  const Slot computed = compute(plan_hide_nodata(program, slot, nodata));
  Layout result = program.layout(computed);
  const math::Conversion conversion{.kind = math::Conversion::Kind::restore_nodata,
                                    .from = result.type,
                                    .to = given.type,
                                    .nodata = nodata};
  result.type = given.type;
  result.is_in_levels = given.is_in_levels;
  return program.add(std::make_shared<ConvertAction>(conversion), computed, {result}, fallback);
}

bool has_nodata(const Payload& values, double nodata) {
  bool is_found = false;
  math::visit_real_type(values.layout.type, [&](auto type) {
    using T = typename decltype(type)::Type;
    const double wanted = std::is_same_v<T, float> ? static_cast<float>(nodata) : nodata;
    is_found = std::ranges::any_of(std::span(values.data.as<const T>(), values.layout.bytes() / sizeof(T)),
                                   [&](T sample) {
                                     const auto value = static_cast<double>(sample);
                                     return value == wanted || (std::isnan(value) && std::isnan(wanted));
                                   });
  });
  return is_found;
}

}  // namespace warpline
