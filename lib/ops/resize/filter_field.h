#pragma once

#include "core/field_table.h"

namespace warpline {

inline void declare_filter(FieldTable& table, Filter& member) {
  table.choice("filter", member,
               {{"lanczos", Filter::lanczos},
                {"bicubic", Filter::bicubic},
                {"bilinear", Filter::bilinear},
                {"hamming", Filter::hamming},
                {"box", Filter::box},
                {"nearest", Filter::nearest}},
               "The resampling filter, which gives the pixels of Pillow's filter of that name");
}

}  // namespace warpline
