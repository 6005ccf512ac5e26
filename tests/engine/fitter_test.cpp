#include "warpline/fitter.h"

#include "tests/support/catch.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/matches.h"
#include "tests/support/pictures.h"

namespace warpline::test {

TEST_CASE("the library fits tables of different sizes, in every instruction set") {
  std::mt19937 random(1);
  std::vector<std::vector<double>> rows;
  for (const int count : {0, 3, 90, 601, 1000}) rows.push_back(synthetic_matches(random, count, 0.5));
  std::vector<ArrayView> tables(rows.size());
  std::ranges::transform(rows, tables.begin(), table_of);
  const FitOptions options{.precision = GENERATE(Precision::f32, Precision::f64), .mask = true};
  for_each_instruction_set([&] {
    const std::vector<HomographyFit> fits = HomographyFitter({}, 2).fit(tables, options);
    REQUIRE(fits.size() == tables.size());
    for (std::size_t i = 0; i < fits.size(); ++i) {
      CHECK(is_true(fits[i], 1) == (i >= 2));
      CHECK(std::ssize(fits[i].inlier_mask) == tables[i].layout.shape[0]);
      CHECK(std::ranges::count(fits[i].inlier_mask, 1) == fits[i].inliers);
    }
  });

  const std::vector<float> narrow(rows[4].begin(), rows[4].end());
  const ArrayView in_f32{{ElementType::f32, tables[4].layout.shape}, narrow.data()};
  CHECK(is_true(HomographyFitter().fit({&in_f32, 1}).front(), 1));
  CHECK(HomographyFitter().fit({}).empty());
  CHECK_THROWS_AS(HomographyFitter().fit(tables, {.threshold = -1}), UsageError);
  rows[3][9] = NAN;
  CHECK_THROWS_WITH(HomographyFitter().fit(tables), "table 3, row 2: a coordinate is not finite");
}

TEST_CASE("the library finds the shift between two crops, in every instruction set") {
  Random random(1);
  const Payload cells = noise(random, image_layout(ElementType::u8, {64, 64}, 1));
  const auto crop = [&](int left, int top) {
    Bytes pixels;
    for (int y = top; y < top + 200; ++y) {
      for (int x = left; x < left + 240; ++x) pixels.push_back(cells.data.data()[y / 5 * 64 + x / 5]);
    }
    return pixels;
  };
  const Layout layout = image_layout(ElementType::u8, {240, 200}, 1);
  const Bytes reference = crop(0, 0);
  const Bytes picture = crop(23, 11);
  const Bytes blank(layout.bytes());
  for_each_instruction_set([&] {
    const HomographyFit fit = find_homography({layout, picture.data()}, {layout, reference.data()});
    REQUIRE(fit.matrix);
    const std::array<double, 9> shift = {1, 0, 23, 0, 1, 11, 0, 0, 1};
    for (std::size_t i = 0; i < shift.size(); ++i)
      CHECK(std::abs(fit.matrix.value_or(std::array<double, 9>())[i] - shift[i]) <
            (shift[i] > 1 ? 0.02 : 2e-4));
    CHECK(!find_homography({layout, blank.data()}, {layout, reference.data()}).matrix);
  });
}

}  // namespace warpline::test
