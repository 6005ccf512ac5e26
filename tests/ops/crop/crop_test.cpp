#include "tests/support/catch.h"
#include "tests/support/pictures.h"
#include "tests/support/tasks.h"

namespace warpline::test {

TEST_CASE("a crop after a resize leaves no value larger than the input or the box") {
  Random random(6);
  for (const int channels : {3, 4}) {
    for (const Filter filter : {Filter::lanczos, Filter::nearest}) {
      const Payload input = noise(random, image_layout(ElementType::u8, {20, 10}, channels));
      const ResizeOptions resize{
          .targets = {{4000, 3000}}, .fit = Fit::fill, .filter = filter, .linear = channels == 4};
      const Program program =
          task_of(input, {resize, CropOptions{9, 8}, CropOptions{5, 4, Point{1, 2}}}).program;
      for (Slot slot = 0; slot < program.slot_count(); ++slot) {
        const Size size = pictures_of(program.layout(slot)).size();
        CHECK((size == Size{20, 10} || size == Size{5, 4}));
      }
    }
  }
}

}  // namespace warpline::test
