#pragma once

#include <array>
#include <map>

#include "codecs/table/number_table.h"

namespace warpline {

/// Tells the rows that sum a table up, as spreadsheets and ImageJ add them, from its data.
class SummaryRows {
 public:
  /// Tells whether the table's current row has a label such as "Total" or "Mean". Call it for every row in
  /// turn.
  bool is_labelled(const NumberTable& table);
  /// Tells whether the values are the sums of the rows so far, whatever their label. If not, they are added.
  bool is_total(const std::array<double, 4>& values);

 private:
  bool follows_label_ = false;
  /// For each label that has been met, this tells whether it marks a summary.
  std::map<std::string, bool> labels_;
  std::size_t rows_ = 0;
  std::array<double, 4> sums_{};
  std::array<double, 4> largest_{};
};

}  // namespace warpline
