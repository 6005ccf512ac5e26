#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "warpline/array.h"

#pragma GCC visibility push(default)
namespace warpline {

enum class Norm { ortho, backward, forward };
enum class Basis { cos, sin };
enum class Precision { f32, f64 };

/// The arguments of `scipy.fft.dctn`, `idctn`, `dstn` and `idstn`, and more; see docs/dct.md.
struct DctOptions {
  bool inverse = false;
  int type = 2;
  Norm norm = Norm::ortho;
  /// There is one basis for all axes, or one for each.
  std::vector<Basis> bases = {Basis::cos};
  /// If this is empty, a 1-D array's only axis is transformed, or else a picture's H and W.
  std::vector<int> axes;
  /// If this is unset, f64 input gives f64, and any other gives f32.
  std::optional<Precision> precision;
  /// The side of the tiles that are transformed alone; 0 for none.
  std::int64_t block = 0;
  /// How many of the lowest coefficients stay, of each tile; 0 for all. Not with `inverse`.
  std::int64_t keep_width = 0;
  std::int64_t keep_height = 0;
  /// A batch also writes a picture of the log magnitudes. Not with `inverse`.
  bool preview = false;

  /// In a batch the inverse follows the forward transform in whatever these options leave at its default. A
  /// flag here makes even the default value hold.
  struct Given {
    bool type = false;
    bool norm = false;
    bool bases = false;
  } given;
};

/// Transforms on the calling thread. Throws UsageError for the options and InputError for the data.
Array dct(const ArrayView& input, const DctOptions& options);

}  // namespace warpline
#pragma GCC visibility pop
