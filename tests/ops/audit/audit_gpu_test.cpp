#include "tests/support/batches.h"
#include "tests/support/tasks.h"

namespace warpline::test {

TEST_CASE("a mixed batch of audits, crops and quarter turns equals the host's") {
  Random random(25);
  std::vector<Task> tasks;
  for (int item = 0; item < 40; ++item) {
    const Size size{one_of(random, {1, 2, 29, 30, 31, 32, 240, 241, 500}),
                    one_of(random, {1, 2, 7, 32, 33, 70})};
    const Payload input = noise(random, image_layout(item % 4 == 0 ? ElementType::u16 : ElementType::u8, size,
                                                     between(random, 1, 4)));
    tasks.push_back(task_of(input, {AuditOptions()}));
    const ResizeOptions resize{
        {{between(random, 40, 90), between(random, 40, 90)}}, Fit::fill, any_filter(random)};
    const CropOptions crop{between(random, 1, 30), between(random, 1, 30),
                           Point{item % 11 - 1.0, item % 7 * 1.0}, "", Color{1, 2, 3}};
    tasks.push_back(task_of(input, {resize, crop, RotateOptions{90.0 * item, static_cast<Flip>(item % 3)}}));
  }
  Batches().check_against_host(std::move(tasks));
}

}  // namespace warpline::test
