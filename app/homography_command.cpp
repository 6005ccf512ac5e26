#include <memory>

#include "app/matrix_value.h"
#include "app/operation.h"
#include "app/option_values.h"
#include "app/warp_flags.h"

namespace warpline::app {
namespace {

using Text = const std::string&;

constexpr const char* kFittingGroup = "Fitting";
constexpr const char* kAligningGroup = "Aligning images";
constexpr const char* kGivenGroup = "Warping by a given map";
constexpr const char* kWarpingGroup = "Warping";

void add_fit_flags(CLI::App& command, FitOptions& options) {
  command.option_defaults()->group(kFittingGroup);
  const auto take_columns = [&](Text text) {
    for (const std::string_view name : split(text, ',')) options.columns.emplace_back(name);
  };
  add_value(command, "--columns", "A,B,C,D", take_columns,
            "Those of x1, y1, x2 and y2, by number from 0 or by name");
  add_choice<FitMethod>(command, "--method", options.method,
                        {{"msac", FitMethod::msac},
                         {"ransac", FitMethod::ransac},
                         {"lmeds", FitMethod::lmeds},
                         {"lsq", FitMethod::lsq}},
                        "How to fit (msac, locally optimised and refined)");
  add_value(
      command, "--threshold", "PX", [&](Text text) { options.threshold = parse_real("--threshold", text); },
      "The greatest error of an inlier (3)");
  add_value(
      command, "--iterations", "MAX",
      [&](Text text) { options.iterations = parse_count("--iterations", text, 1, INT32_MAX); },
      "The most samples to try (100000)");
  add_value(
      command, "--confidence", "P", [&](Text text) { options.confidence = parse_real("--confidence", text); },
      "Stop once a clean sample is this likely to have been tried (0.999)");
  add_value(
      command, "--seed", "N", [&](Text text) { options.seed = parse_count("--seed", text, 0, INT64_MAX); },
      "Of the samples (0)");
  add_choice<Precision>(command, "--precision", options.precision,
                        {{"f32", Precision::f32}, {"f64", Precision::f64}},
                        "Of the search; the last refit is in f64 (f32)");
  command.add_flag("--mask", options.mask, "Add inlier_mask, 0 or 1 for each match");
}

std::array<Point, 4> parse_corners(Text text) {
  std::vector<Point> points;
  for (const std::string_view word : split(text, ' ')) {
    if (!word.empty()) points.push_back(parse_point("--corners", word));
  }
  if (points.size() != 4)
    refuse("--corners {}: expected four points in quotes, as in '10,5 400,20 390,300 0,310'", text);
  return {points[0], points[1], points[2], points[3]};
}

double parse_aspect(Text text) {
  const std::vector<std::string_view> sides = split(text, ':');
  const double width = parse_number<double>(sides.front()).value_or(0);
  const double height = parse_number<double>(sides.back()).value_or(0);
  if (sides.size() != 2 || !(width > 0 && height > 0))
    refuse("--aspect {}: expected WIDTH:HEIGHT, as in 210:297", text);
  return width / height;
}

void add_perspective_flags(CLI::App& command, PerspectiveOptions& options) {
  command.option_defaults()->group(kGivenGroup);
  add_value(
      command, "--matrix", "H", [&](Text text) { parse_matrix(text, options); },
      "Nine numbers, or a file: text, .npy, or a fit's JSON");
  command.add_flag("--inverse", options.inverse, "Warp by the inverse of --matrix");
  add_value(
      command, "--corners", "'X,Y X,Y X,Y X,Y'", [&](Text text) { options.corners = parse_corners(text); },
      "Rectify a page: its top left, top right, bottom right and bottom left");
  add_value(
      command, "--aspect", "W:H", [&](Text text) { options.aspect = parse_aspect(text); }, "Of that page");
  command.option_defaults()->group(kWarpingGroup);
  const auto take_size = [&](Text text) {
    options.holds_all = text == "auto";
    const Size size = options.holds_all ? Size() : parse_sides("--size", text);
    options.width = size.width;
    options.height = size.height;
  };
  add_value(command, "--size", "WxH|auto", take_size,
            "Of the output (the reference's, input's or page's); auto holds it all, and writes NAME.json");
  add_warp_flags(command, options.warp);
}

void add_align_flags(CLI::App& command, AlignOptions& options) {
  command.option_defaults()->group(kAligningGroup);
  add_value(
      command, "--reference", "REF", [&](Text text) { options.reference = text; },
      "Align each image to this one, or to its namesake in this folder");
  command.add_flag_callback(
      "--no-warp", [&] { options.warps = false; }, "Write only NAME.json");
  command.add_flag("--preview", options.preview, "Also write NAME.preview.png, a picture of the matches");
}

struct Flags {
  AlignOptions align;
  PerspectiveOptions perspective;
};

StepOptions read_options(const CLI::App& command, Flags flags, const BatchOptions& batch) {
  PerspectiveOptions& perspective = flags.perspective;
  perspective.warp.background = fill_color(batch);
  for (const char* flag : {"--iterations", "--confidence", "--seed"}) {
    if (flags.align.fit.method == FitMethod::lsq && command.count(flag) > 0)
      refuse("{} has no use with --method lsq, which draws no samples", flag);
  }
  if (command.count("--reference") > 0) {
    refuse_group(command, kGivenGroup, "has no use with --reference, which finds the matrix");
    if (!flags.align.warps) refuse_group(command, kWarpingGroup, "has no use with --no-warp");
    if (perspective.holds_all)
      refuse(
          "--size auto needs a matrix: find it with --reference and --no-warp, then give NAME.json to "
          "--matrix");
    flags.align.width = perspective.width;
    flags.align.height = perspective.height;
    flags.align.warp = perspective.warp;
    return flags.align;
  }
  refuse_group(command, kAligningGroup, "needs --reference");
  if (perspective.matrix || perspective.corners) {
    refuse_group(command, kFittingGroup, "is for fitting, and has no use with --matrix or --corners");
    return perspective;
  }
  refuse_group(command, kGivenGroup, "needs --matrix or --corners");
  refuse_group(command, kWarpingGroup, "needs --matrix or --corners, or --reference");
  refuse_group(command, kPixelsGroup, "is for pictures, and has no use with tables of matches");
  return flags.align.fit;
}

}  // namespace

Operation add_homography(CLI::App& parent) {
  CLI::App* command = parent.add_subcommand(
      "homography", "Align images to a reference, fit tables of matches, or warp by a matrix");
  command->footer(
      "Examples:\n"
      "  warpline homography scans/ --reference form.png -o aligned/\n"
      "  warpline homography matches.csv\n"
      "  warpline homography tables/ -o fits/ --threshold 2 --mask\n"
      "  warpline homography a.jpg -o aligned.jpg --matrix fits/a.json\n"
      "  warpline homography page.jpg -o flat.png --corners '112,80 930,141 871,1290 40,1203' --aspect "
      "210:297");
  const auto flags = std::make_shared<Flags>();
  add_align_flags(*command, flags->align);
  add_fit_flags(*command, flags->align.fit);
  add_perspective_flags(*command, flags->perspective);
  return {command,
          [command, flags](const BatchOptions& batch) { return read_options(*command, *flags, batch); },
          true};
}

}  // namespace warpline::app
