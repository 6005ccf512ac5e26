// Times the library's fits of synthetic matches from host memory, and checks them. Prints one JSON line.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/error.h"
#include "planning/batch_values.h"
#include "tests/support/matches.h"
#include "warpline/fitter.h"

int main(int argc, char** argv) try {
  using namespace warpline;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 5)
    refuse("usage: warpline_fit_bench cpu|cuda TABLES MATCHES INLIER_SHARE ITERATIONS");
  // Enough different tables that they do not stay in the caches.
  constexpr std::size_t kMostDistinct = 2000;
  std::vector<ArrayView> tables(std::stoul(arguments[1]));
  std::vector<std::vector<double>> rows(std::min(tables.size(), kMostDistinct));
  std::mt19937 random(1);
  for (auto& table : rows)
    table = test::synthetic_matches(random, std::stoi(arguments[2]), std::stod(arguments[3]));
  for (std::size_t i = 0; i < tables.size(); ++i) tables[i] = test::table_of(rows[i % rows.size()]);

  const HomographyFitter fitter(read_device({"device", arguments[0]}));
  std::vector<HomographyFit> fits;
  std::array<double, 3> seconds{};
  for (double& time : seconds) {
    const auto start = std::chrono::steady_clock::now();
    fits = fitter.fit(tables, {.iterations = std::stoll(arguments[4])});
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  const auto solved =
      std::ranges::count_if(fits, [](const HomographyFit& fit) { return test::is_true(fit, 1.5); });
  fmt::print("{{\"seconds\": {:.6f}, \"solved\": {}}}\n", seconds[1], solved);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
