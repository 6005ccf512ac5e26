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
  std::vector<std::string_view> words = split(given.text, ' ');
  std::erase(words, "");
  if (words.size() != 4) given.expected("four points in quotes, as in '10,5 400,20 390,300 0,310'");
  const auto point = [&](std::size_t i) { return FieldText{given.name, words[i]}.point(); };
  return {point(0), point(1), point(2), point(3)};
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
            "The table's columns that hold x1, y1, x2 and y2, by name or by number from 0",
            [&](const FieldText& given) {
              for (const std::string_view name : split(given.text, ',')) options.columns.emplace_back(name);
            });
  table
      .choice("model", options.model,
              {{"homography", Model::homography},
               {"affine", Model::affine},
               {"similarity", Model::similarity},
               {"rigid", Model::rigid},
               {"translation", Model::translation}},
              "The kind of motion that the matrix may describe")
      .default_note("homography; for pictures without clear features, the simplest that fits");
  table
      .choice("method", options.method,
              {{"msac", FitMethod::msac},
               {"ransac", FitMethod::ransac},
               {"lmeds", FitMethod::lmeds},
               {"lsq", FitMethod::lsq}},
              "How to fit the matrix; all but lsq tolerate wrong matches")
      .default_note("with local optimisation and a robust refit");
  table.real("threshold", options.threshold, "PX",
             "A match is an inlier if its error is at most this many pixels");
  table.integer("iterations", options.iterations, "MAX", {1, INT32_MAX},
                "Try at most this many random samples of matches");
  table.real("confidence", options.confidence, "P",
             "Stop once a sample with no wrong match has been drawn with this probability");
  table.integer("seed", options.seed, "N", {0, INT64_MAX}, "The seed for the random choice of samples");
  table.choice("precision", options.precision, {{"f32", Precision::f32}, {"f64", Precision::f64}},
               "The type of float that the search uses; the last refit is always in f64");
  table.flag("mask", options.mask,
             "Add inlier_mask to the JSON, with 1 for each inlier and 0 for each other match");
}

template <>
void declare_fields(FieldTable& table, PerspectiveOptions& options) {
  table.group(kGivenMapGroup);
  table.add("matrix", FieldType::list, "H", {&options.matrix},
            options.matrix ? fmt::format("{}", fmt::join(*options.matrix, ",")) : "",
            "Warp by this matrix: nine numbers row by row, or a text, .npy or JSON file",
            [&](const FieldText& given) { set_matrix(given, options); });
  table.ignore({&options.matrix_file});
  table.flag("inverse", options.inverse, "Warp by the inverse of `matrix`");
  table.add("corners", FieldType::points, "'X,Y X,Y X,Y X,Y'", {&options.corners},
            options.corners ? corners_text(*options.corners) : "",
            "Straighten the page with these corners: top left, top right, bottom right, bottom left",
            [&](const FieldText& given) { options.corners = read_corners(given); });
  table.add("aspect", FieldType::ratio, "W:H", {&options.aspect},
            options.aspect ? value_text(*options.aspect) + ":1" : "",
            "The proportions of the page that `corners` marks, such as 210:297 for A4",
            [&](const FieldText& given) { options.aspect = read_aspect(given); });

  table.group(kWarpingGroup);
  table.add("size", FieldType::size, "WxH|auto", {&options.width, &options.height, &options.holds_all},
            (options.holds_all ? "auto" : "") + value_text(Size{options.width, options.height}),
            "The size of the output, or auto to hold the whole warped picture and write NAME.json "
            "(the size of the reference, the input or the page)",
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
