// A batch run: thumbnails of a folder. Usage: example_thumbnails FOLDER OUT

#include <warpline/warpline.h>

#include <iostream>

namespace {

struct Complaints final : warpline::BatchObserver {
  void finished(const warpline::InputResult& result) override {
    if (result.error) std::cerr << result.input << ": " << result.error->what() << '\n';
  }
};

}  // namespace

int main(int argc, char** argv) try {
  using namespace warpline;
  if (argc != 3) throw UsageError("usage: example_thumbnails FOLDER OUT");
  Complaints complaints;
  const BatchSummary summary = run_batch({.inputs = {argv[1]}, .output = argv[2]},
                                         {ResizeOptions{.targets = {{640, 640}}}}, complaints);
  std::cout << summary.done << " done on " << summary.device << '\n';
  return summary.failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
