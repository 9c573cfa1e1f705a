// Takes records apart into cells, and puts them together in the table's order.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loop/text.h"
#include "table/table.h"

namespace cleave::engine {

// `text` is one record, without its line end.
size_t count_cells(simd::ScanFunction scan, const simd::Dialect& dialect, std::string_view text);

class RowCells {
 public:
  RowCells(Run& run, const Table& table) : run_(run), table_(table) {}

  // `records` are whole records of one input, inside a Text.
  void start(std::string_view records, const Layout& layout, size_t input);

  // `text` is one of those, without its line end. What follows the first `most_cells` counts as one more
  // cell.
  void split(std::string_view text, size_t most_cells);

  // Empty for one that the record lacks.
  std::string_view cell(size_t index) const {
    if (index < count_) return {starts_[index], starts_[index + 1] - delimiter_bytes_};
    return index - first_constant < constants_.size() ? constants_[index - first_constant]
                                                      : std::string_view(records_.data(), 0);
  }
  // What that cell says.
  std::string value(size_t index) const;

  // Writes the record at the end of `out`, with room for a line end after it, and returns its size. With
  // `strict`, no cell of it has a loose quote.
  size_t join(TextBuilder& out, bool strict);

 private:
  size_t join_recast(TextBuilder& out, bool strict);
  size_t requote_in_place(TextBuilder& out);
  size_t put_recast(TextBuilder& out) const;

  Run& run_;
  const Table& table_;
  const Layout* layout_ = nullptr;
  size_t delimiter_bytes_ = 1;
  bool moves_cells_as_they_are_ = false;
  std::string_view records_;
  std::string constant_text_;  // with slack after it, as a Text has
  std::vector<std::string_view> constants_;
  std::vector<uint64_t> ends_;
  std::vector<uint64_t> delimiters_;
  std::vector<const char*> starts_;  // of each cell, and of one more
  size_t count_ = 0;
  std::string_view text_;
  std::string recast_;
};

}  // namespace cleave::engine
