// Each operation on host memory.

#include <warpline/warpline.h>

#include <iostream>

namespace {

template <typename T>
void show(const char* name, const warpline::Array& array) {
  std::cout << name << ":";
  const auto* values = reinterpret_cast<const T*>(array.data.data());
  for (std::size_t i = 0; i < array.data.size() / sizeof(T); ++i) std::cout << ' ' << values[i];
  std::cout << '\n';
}

}  // namespace

int main() try {
  using namespace warpline;
  const std::vector<float> values = {3, 4, 5, 12};
  const ArrayView square{{ElementType::f32, {2, 2}}, values.data()};
  const ArrayView box{{ElementType::f32, {1, 4}}, values.data()};
  const std::int32_t last = -1;

  show<float>("resize", resize(square, {.targets = {{1, 1}}, .filter = Filter::box}).front());
  const Array coefficients = dct(square, {});
  show<float>("dct", coefficients);
  show<float>("idct", dct(coefficients.view(), {.inverse = true}));
  show<float>("polar", polar(square, {.only = PolarPart::magnitude}).front());
  show<float>("unwrap", unwrap(square, {.width = 1, .height = 1}));
  show<float>("warp", warp_perspective(square, {.matrix = Homography{-1, 0, 1, 0, 1, 0, 0, 0, 1}}));
  show<float>("slice", slice(square, {.axis = 1, .start = 1, .length = 1}));
  show<float>("transpose", transpose(square, {.axes = {1, 0}}));
  show<std::int64_t>("argmax", argmax(square, {.axis = 1}).front());
  show<float>("multiply", multiply(square, square));
  show<float>("pick", pick(square, {{ElementType::i32, {}}, &last}));
  show<float>("boxes",
              boxes(box, box, {.net_width = 9, .net_height = 9, .image_width = 9, .image_height = 9}));

  const std::vector<double> matches = {0, 0, 7, 0, 90, 0, 97, 0, 90, 90, 97, 90, 0, 90, 7, 90};
  const ArrayView table{{ElementType::f64, {4, 4}}, matches.data()};
  const HomographyFit fit = HomographyFitter().fit({&table, 1}).front();
  std::cout << "shift: " << fit.matrix.value()[2] << '\n';

  const std::vector<std::uint8_t> pixels(4096);
  const ArrayView blank{{ElementType::u8, {64, 64}, true}, pixels.data()};
  std::cout << "blank pictures: " << find_homography(blank, blank).reason << '\n';
  try {
    slice(square, {.axis = 5, .length = 1});
  } catch (const InputError& error) {
    std::cout << "a missing axis: " << name_of(error.code()) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
