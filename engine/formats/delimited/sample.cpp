#include "formats/delimited/sample.h"

#include <algorithm>
#include <map>

#include "formats/delimited/cells.h"
#include "simd/bits.h"

namespace cleave::engine {

Sample take_sample(simd::ScanFunction scan, const simd::Dialect& dialect, std::string_view text,
                   size_t most_rows) {
  std::vector<uint64_t> ends(text.size() / 64 + 1);
  std::vector<uint64_t> delimiters(ends.size());
  simd::State state;
  Sample sample{dialect, {}, scan(dialect, state, text, ends.data(), delimiters.data())};
  const size_t lead_bytes = dialect.delimiter ? dialect.delimiter->size() - 1 : 0;
  size_t begin = 0;
  while (sample.rows.size() < most_rows) {
    const size_t last = simd::first_bit(ends.data(), begin, text.size());
    if (last == simd::nowhere) break;
    Row& row = sample.rows.emplace_back(Row{text.substr(begin, last + 1 - begin), {}});
    const std::string_view content = record_text(row.record, dialect);
    auto cell = static_cast<size_t>(content.data() - text.data());
    const size_t end = cell + content.size();
    row.cells.reserve(simd::count_bits(delimiters.data(), cell, end) + 1);
    while (cell <= end) {
      const size_t next = std::min(simd::first_bit(delimiters.data(), cell, end), end);
      row.cells.push_back(text.substr(cell, next - cell - (next == end ? 0 : lead_bytes)));
      cell = next + 1;
    }
    begin = last + 1;
  }
  sample.ends_in_quotes = sample.rows.size() < most_rows && state.in_quotes();
  for (size_t* sign :
       {&sample.summary.text_after_multiline_field, &sample.summary.text_after_backslash_quote}) {
    if (sample.rows.size() == most_rows && *sign >= begin) *sign = simd::nowhere;
  }
  return sample;
}

size_t usual_width(Rows rows) {
  std::map<size_t, size_t> rows_of_width;
  size_t usual = 1;
  for (const Row& row : rows) {
    if (row.cells.size() > 1 && ++rows_of_width[row.cells.size()] > rows_of_width[usual])
      usual = row.cells.size();
  }
  return usual;
}

std::vector<std::string> values_of(const Row& row, const simd::Dialect& dialect) {
  std::vector<std::string> values;
  values.reserve(row.cells.size());
  for (const std::string_view cell : row.cells) values.emplace_back(trimmed(cell_value(cell, dialect)));
  return values;
}

}  // namespace cleave::engine
