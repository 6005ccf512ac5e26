#include "ops/homography/homography_fields.h"

#include <fmt/ranges.h>

#include "core/paths.h"
#include "core/text.h"
#include "ops/definition.h"
#include "ops/homography/fit_step.h"
#include "ops/homography/matrix_text.h"
#include "ops/homography/perspective_step.h"
#include "ops/warp/warp_fields.h"

namespace warpline {
namespace {

void set_matrix(const FieldText& given, PerspectiveOptions& options) {
  const std::string text(given.text);
  options.matrix = parse_matrix(text);
  if (options.matrix) return;
  if (!is_taken(text)) given.expected("a file, or nine numbers by rows, as in 1,0,20,0,1,10,0,0,1");
  options.matrix_file = text;
}

std::array<Point, 4> read_corners(const FieldText& given) {
  std::vector<Point> points;
  for (const std::string_view word : split(given.text, ' ')) {
    if (!word.empty()) points.push_back(FieldText{given.name, word}.point());
  }
  if (points.size() != 4) given.expected("four points in quotes, as in '10,5 400,20 390,300 0,310'");
  return {points[0], points[1], points[2], points[3]};
}

std::string corners_text(const std::array<Point, 4>& corners) {
  std::string text;
  for (const Point corner : corners) text.append(text.empty() ? "" : " ").append(value_text(corner));
  return text;
}

double read_aspect(const FieldText& given) {
  const std::vector<std::string_view> sides = split(given.text, ':');
  const double width = parse_number<double>(sides.front()).value_or(0);
  const double height = parse_number<double>(sides.back()).value_or(0);
  if (sides.size() != 2 || !(width > 0 && height > 0)) given.expected("WIDTH:HEIGHT, as in 210:297");
  return width / height;
}

void set_canvas(const FieldText& given, PerspectiveOptions& options) {
  options.holds_all = given.text == "auto";
  const Size size = options.holds_all ? Size() : given.size();
  options.width = size.width;
  options.height = size.height;
}

}  // namespace

template <>
void declare_fields(FieldTable& table, FitOptions& options) {
  table.group(kFittingGroup);
  table.add("columns", FieldType::list, "A,B,C,D", {&options.columns},
            fmt::format("{}", fmt::join(options.columns, ",")),
            "Those of x1, y1, x2 and y2, by number from 0 or by name", [&](const FieldText& given) {
              for (const std::string_view name : split(given.text, ',')) options.columns.emplace_back(name);
            });
  table
      .choice("model", options.model,
              {{"homography", Model::homography},
               {"affine", Model::affine},
               {"similarity", Model::similarity},
               {"rigid", Model::rigid},
               {"translation", Model::translation}},
              "What the matrix may do")
      .default_note("homography, or for pictures the richest that their evidence can hold");
  table
      .choice("method", options.method,
              {{"msac", FitMethod::msac},
               {"ransac", FitMethod::ransac},
               {"lmeds", FitMethod::lmeds},
               {"lsq", FitMethod::lsq}},
              "How to fit")
      .default_note("locally optimised and refined");
  table.real("threshold", options.threshold, "PX", "The greatest error of an inlier");
  table.integer("iterations", options.iterations, "MAX", {1, INT32_MAX}, "The most samples to try");
  table.real("confidence", options.confidence, "P",
             "Stop once a clean sample is this likely to have been tried");
  table.integer("seed", options.seed, "N", {0, INT64_MAX}, "Of the samples");
  table.choice("precision", options.precision, {{"f32", Precision::f32}, {"f64", Precision::f64}},
               "Of the search; the last refit is in f64");
  table.flag("mask", options.mask, "Add inlier_mask, 0 or 1 for each match");
}

template <>
void declare_fields(FieldTable& table, PerspectiveOptions& options) {
  table.group(kGivenMapGroup);
  table.add("matrix", FieldType::list, "H", {&options.matrix},
            options.matrix ? fmt::format("{}", fmt::join(*options.matrix, ",")) : "",
            "Nine numbers, or a file: text, .npy, or a fit's JSON",
            [&](const FieldText& given) { set_matrix(given, options); });
  table.ignore({&options.matrix_file});
  table.flag("inverse", options.inverse, "Warp by the inverse of `matrix`");
  table.add("corners", FieldType::points, "'X,Y X,Y X,Y X,Y'", {&options.corners},
            options.corners ? corners_text(*options.corners) : "",
            "Rectify a page: its top left, top right, bottom right and bottom left",
            [&](const FieldText& given) { options.corners = read_corners(given); });
  table.add("aspect", FieldType::ratio, "W:H", {&options.aspect},
            options.aspect ? value_text(*options.aspect) + ":1" : "", "Of that page",
            [&](const FieldText& given) { options.aspect = read_aspect(given); });

  table.group(kWarpingGroup);
  table.add("size", FieldType::size, "WxH|auto", {&options.width, &options.height, &options.holds_all},
            (options.holds_all ? "auto" : "") + value_text(Size{options.width, options.height}),
            "Of the output (the reference's, input's or page's); auto holds it all, and writes NAME.json",
            [&](const FieldText& given) { set_canvas(given, options); });
  table.include(options.warp);
}

template <>
std::unique_ptr<const Step> make_step_for(const FitOptions& options, std::uint64_t /*max_pixels*/) {
  return std::make_unique<FitStep>(options);
}

template <>
std::unique_ptr<const Step> make_step_for(const PerspectiveOptions& options, std::uint64_t max_pixels) {
  return std::make_unique<PerspectiveStep>(options, max_pixels);
}

}  // namespace warpline
