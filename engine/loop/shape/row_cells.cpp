#include "loop/shape/row_cells.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "formats/delimited/cells.h"
#include "simd/classes.h"

namespace cleave::engine {

size_t count_cells(simd::ScanFunction scan, const simd::Dialect& dialect, std::string_view text) {
  std::array<uint64_t, 64> ends;
  std::array<uint64_t, 64> delimiters;
  simd::State state;
  size_t count = 1;
  for (size_t at = 0; at < text.size(); at += 64 * ends.size()) {
    const std::string_view some = text.substr(at, 64 * ends.size());
    scan(dialect, state, some, ends.data(), delimiters.data());
    count += simd::count_bits(delimiters.data(), 0, some.size());
  }
  return count;
}

void RowCells::start(std::string_view records, const Layout& layout, size_t input) {
  layout_ = &layout;
  delimiter_bytes_ = std::max<size_t>(1, delimiter_text(layout.dialect).size());
  moves_cells_as_they_are_ = delimiter_bytes_ == 1 && delimiter_text(table_.dialect()).size() <= 1 &&
                             quotes_alike(layout.dialect, table_.dialect());
  records_ = records;
  ends_.resize(records.size() / 64 + 1);
  delimiters_.resize(ends_.size());
  starts_.resize(layout.width + 2);
  simd::State state;
  run_.scan()(layout.dialect, state, records, ends_.data(), delimiters_.data());

  std::vector<std::string> constants = table_.constants(input);
  constant_text_.clear();
  for (std::string& constant : constants) constant_text_ += constant = cell_for(constant, table_.dialect());
  constant_text_.append(Text::slack_bytes, '\0');
  constants_.clear();
  const char* at = constant_text_.data();
  for (const std::string& constant : constants)
    constants_.emplace_back(std::exchange(at, at + constant.size()), constant.size());
}

std::string RowCells::value(size_t index) const {
  return cell_value(cell(index), index < first_constant ? layout_->dialect : table_.dialect());
}

void RowCells::split(std::string_view text, size_t most_cells) {
  text_ = text;
  const auto begin = static_cast<size_t>(text.data() - records_.data());
  const size_t end = begin + text.size();
  const char** start = starts_.data();
  const char** const last_start = start + most_cells;
  *start = text.data();
  for (size_t base = begin; base < end && start != last_start; base = (base | 63) + 1) {
    uint64_t word = delimiters_[base / 64] >> (base % 64);
    if (end - base < 64) word &= (uint64_t{1} << (end - base)) - 1;
    for (; word != 0 && start != last_start; word &= word - 1)
      *++start = records_.data() + base + std::countr_zero(word) + 1;
  }
  *++start = text.data() + text.size() + delimiter_bytes_;
  count_ = static_cast<size_t>(start - starts_.data());
}

size_t RowCells::join(TextBuilder& out, bool strict) {
  if (!layout_->rewrites_cells) return requote_in_place(out);
  if (count_ > layout_->width) {
    throw Error(Code::bad_data, "",
                fmt::format("has {} cells for {} columns, so they cannot be rearranged",
                            count_cells(run_.scan(), layout_->dialect, text_), layout_->width),
                "quote the cell that holds the delimiter");
  }
  const char delimiter = table_.dialect().delimiter.value_or(',').text()[0];
  if (strict || !moves_cells_as_they_are_ ||
      (layout_->dialect.delimiter != delimiter && text_.find(delimiter) != std::string_view::npos))
    return join_recast(out, strict);

  char* const begin = out.reserve(text_.size() + layout_->cell_of_column.size() + constant_text_.size());
  char* at = begin;
  for (const size_t index : layout_->cell_of_column) {
    const std::string_view from = cell(index);
    // A copy of fixed size is one move, and a Text has slack for it on both sides.
    std::memcpy(at, from.data(), 32);
    if (from.size() > 32) std::memcpy(at, from.data(), from.size());
    at += from.size();
    *at++ = delimiter;
  }
  --at;
  // A CR that came to stand last would pass for half of the line end.
  return at != begin && at[-1] == '\r' ? join_recast(out, strict) : static_cast<size_t>(at - begin);
}

size_t RowCells::join_recast(TextBuilder& out, bool strict) {
  const simd::Dialect& dialect = table_.dialect();
  const bool may_keep_cells = !strict && quotes_alike(layout_->dialect, dialect);
  recast_.clear();
  for (const size_t& index : layout_->cell_of_column) {
    if (&index != layout_->cell_of_column.data()) recast_ += delimiter_text(dialect);
    const std::string_view from = cell(index);
    if (index >= first_constant || (may_keep_cells && !breaks_out_of_cell(from, dialect))) {
      recast_ += from;
    } else {
      recast_ += recast_cell(from, layout_->dialect, dialect, strict);
    }
  }
  return put_recast(out);
}

// The row keeps its own number of cells, as under --ragged it may.
size_t RowCells::requote_in_place(TextBuilder& out) {
  const simd::Dialect& dialect = table_.dialect();
  const std::string record = std::string(text_) + '\n';
  const Sample sample = take_sample(run_.scan(), dialect, record, 1);
  recast_.clear();
  for (const std::string_view& from : sample.rows.at(0).cells) {
    if (&from != sample.rows[0].cells.data()) recast_ += delimiter_text(dialect);
    recast_ += recast_cell(from, dialect, dialect, true);
  }
  return put_recast(out);
}

size_t RowCells::put_recast(TextBuilder& out) const {
  std::memcpy(out.reserve(recast_.size() + 2), recast_.data(), recast_.size());
  return recast_.size();
}

}  // namespace cleave::engine
