#pragma once

#include "core/layout.h"
#include "kernels/common/strided_copy.h"

namespace warpline {

/// Where an array lies. The strides are in bytes, and there are none if it is dense in C order.
struct StridedPlace {
  void* data = nullptr;
  std::vector<std::int64_t> strides = {};
};

/// Plans a copy with the fewest axes and the widest words. Throws InputError if too many axes are left.
math::StridedCopy plan_strided_copy(const Layout& layout, const StridedPlace& source,
                                    const StridedPlace& destination);

}  // namespace warpline
