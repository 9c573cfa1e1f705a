// The first records of an input, taken apart, to decide things from.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simd/scan.h"

namespace cleave::engine {

struct Row {
  std::string_view record;  // with its line end
  std::vector<std::string_view> cells;

  bool is_blank() const {
    return cells.size() == 1 && cells[0].find_first_not_of(" \t") == std::string_view::npos;
  }
};

using Rows = std::span<const Row>;

struct Sample {
  simd::Dialect dialect;
  std::vector<Row> rows;  // whole records only
  // Of the rows; and of what follows them, if they are fewer than were asked for.
  simd::Summary summary;
  bool ends_in_quotes = false;
};

// The result points into `text`.
Sample take_sample(simd::ScanFunction scan, const simd::Dialect& dialect, std::string_view text,
                   size_t most_rows);

// The commonest number of cells among the rows that have several, or 1.
size_t usual_width(Rows rows);

std::vector<std::string> values_of(const Row& row, const simd::Dialect& dialect);

}  // namespace cleave::engine
