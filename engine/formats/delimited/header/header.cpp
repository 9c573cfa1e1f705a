#include "formats/delimited/header/header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <set>

#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/header/text_header.h"
#include "formats/delimited/non_rows.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr size_t rows_weighed = 32;
constexpr size_t most_typed_columns = 256;

struct KindCounts {
  std::array<size_t, static_cast<size_t>(ValueKind::kinds)> cells_of_kind{};

  size_t of(ValueKind kind) const { return cells_of_kind[static_cast<size_t>(kind)]; }
  size_t typed() const { return std::accumulate(cells_of_kind.begin() + 2, cells_of_kind.end(), size_t{0}); }
  size_t filled() const { return typed() + of(ValueKind::text); }

  ValueKind kind() const {
    if (typed() == 0 || typed() * 10 < filled() * 9) return ValueKind::text;
    const auto* commonest = std::max_element(cells_of_kind.begin() + 2, cells_of_kind.end());
    return static_cast<ValueKind>(commonest - cells_of_kind.begin());
  }
};

// As when files were joined with cat, so with a BOM, quotes or capitals of its own.
bool repeats(const Row& row, const Row& header) {
  return std::ranges::equal(row.cells, header.cells, [](std::string_view cell, std::string_view name) {
    constexpr std::string_view around = " \"\xEF\xBB\xBF";
    return equals_ignoring_case(io::trimmed(cell, around), io::trimmed(name, around));
  });
}

std::vector<KindCounts> survey(Rows rows, size_t width, const simd::Dialect& dialect, const Row* header) {
  std::vector<KindCounts> columns(std::min(width, most_typed_columns));
  for (const Row& row : rows.first(std::min(rows.size(), rows_weighed))) {
    // A total or a trailer under a short table would pass for text in its first column.
    const bool is_last_of_several = &row != rows.data() && &row == &rows.back();
    if (is_last_of_several && (row.cells.size() != width || looks_like_a_total(row.record, dialect)))
      continue;
    if (is_row_count(row.cells[0]) || (header != nullptr && repeats(row, *header))) continue;
    for (size_t at = 0; at < std::min(columns.size(), row.cells.size()); ++at) {
      ++columns[at].cells_of_kind[static_cast<size_t>(kind_of(row.cells[at], dialect))];
    }
  }
  return columns;
}

// The row's typed cells, if they are all whole numbers.
std::vector<long> whole_numbers(const Row& row, const simd::Dialect& dialect) {
  std::vector<long> numbers;
  for (const std::string_view cell :
       std::span(row.cells).first(std::min(row.cells.size(), most_typed_columns))) {
    if (!is_typed(kind_of(cell, dialect))) continue;
    const std::string value(trimmed(cell_value(cell, dialect)));
    const char* end = value.data() + value.size();
    const auto parsed = std::from_chars(value.data(), end, numbers.emplace_back());
    if (parsed.ptr != end || parsed.ec != std::errc() || numbers.back() < 0) return {};
  }
  return numbers;
}

bool is_year(long number) { return number >= 1900 && number <= 2100; }

// country,2023 above DE,10 is as likely a header as a row.
bool has_lone_year(const Row& first, Rows below, const simd::Dialect& dialect) {
  const std::vector<long> numbers = whole_numbers(first, dialect);
  const auto is_near = [&](const Row& row) {
    return std::ranges::any_of(whole_numbers(row, dialect),
                               [&](long number) { return std::abs(number - numbers[0]) < 500; });
  };
  return numbers.size() == 1 && numbers[0] >= 1990 && numbers[0] <= 2040 && !below.empty() &&
         kind_of(first.cells[0], dialect) == ValueKind::text && std::ranges::none_of(below, is_near);
}

// Any row of data may count up by chance, so that takes a second sign.
Evidence weigh_counting_header(const Row& first, Rows below, const std::vector<KindCounts>& columns,
                               const simd::Dialect& dialect) {
  const std::vector<long> numbers = whole_numbers(first, dialect);
  if (numbers.size() < 2 || is_year(numbers[0]) || trimmed(first.cells[0]).empty()) return Evidence::header;
  for (size_t at = 0; at < columns.size(); ++at) {
    const ValueKind kind = kind_of(first.cells[at], dialect);
    if (kind == ValueKind::number ? columns[at].of(kind) == 0 && columns[at].filled() != 0
                                  : is_typed(columns[at].kind()))
      return Evidence::header;
  }
  const bool is_above_fractions =
      std::ranges::all_of(below, [&](const Row& row) { return whole_numbers(row, dialect).empty(); });
  return numbers.size() >= (is_above_fractions ? 3 : 6) ? Evidence::header : Evidence::conflict;
}

bool is_unit(std::string_view text) {
  static constexpr std::string_view units[] = {
      "%",   "s",   "ms",  "sec", "min", "h",    "m",   "mm",  "cm",     "km", "g",   "kg",
      "mg",  "t",   "l",   "ml",  "V",   "mV",   "W",   "kW",  "kWh",    "Hz", "lb",  "lbs",
      "oz",  "ft",  "mi",  "mph", "psi", "rpm",  "dB",  "mA",  "ns",     "us", "GBP", "Pa",
      "hPa", "kPa", "bar", "ppm", "deg", "degC", "EUR", "USD", "\u20AC", "$"};
  const bool is_bracketed =
      (text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')'));
  const bool is_ratio = text.size() <= 8 && text.find('/') != std::string_view::npos;
  return is_bracketed || is_ratio || text.starts_with("\u00B0") || std::ranges::count(units, text) != 0;
}

}  // namespace

std::vector<ValueKind> column_kinds(Rows rows, size_t width, const simd::Dialect& dialect,
                                    const Row* header) {
  std::vector<ValueKind> kinds;
  for (const KindCounts& column : survey(rows, width, dialect, header)) kinds.push_back(column.kind());
  return kinds;
}

bool counts_up(const Row& row, const simd::Dialect& dialect) {
  const std::vector<long> numbers = whole_numbers(row, dialect);
  // The lone 0 of a pandas series.
  if (numbers.size() < 2) return row.cells.size() == 2 && row.cells[0].empty() && row.cells[1] == "0";
  const auto out_of_step = [](long a, long b) { return b - a != 1 && !(is_year(a) && is_year(b) && a != b); };
  return std::ranges::adjacent_find(numbers, out_of_step) == numbers.end();
}

bool has_underline(Rows rows) {
  if (rows.size() < 2) return false;
  const std::vector<std::string_view>& dashes = rows[1].cells;
  // psql draws one line across all the columns.
  if (dashes.size() == 1 && dashes[0].find("-+-") != std::string_view::npos)
    return dashes[0].find_first_not_of("-+") == std::string_view::npos;
  // Short dashes may stand for NULL, so each must cover its name, or be three long.
  const auto underlines = [](std::string_view name, std::string_view cell) {
    cell = io::trimmed(cell, " \t\"");
    const size_t name_bytes = io::trimmed(name, " \t\"").size();
    return cell.find_first_not_of(cell.starts_with('=') ? '=' : '-') == std::string_view::npos &&
           (cell.size() >= 3 || cell.size() == name_bytes);
  };
  const auto is_long = [](std::string_view cell) { return io::trimmed(cell, " \t\"").size() >= 2; };
  return std::ranges::equal(rows[0].cells, dashes, underlines) && std::ranges::any_of(dashes, is_long);
}

bool has_units(Rows rows, const simd::Dialect& dialect) {
  if (rows.size() < 3 || rows[1].cells.size() != rows[0].cells.size() || rows[1].cells == rows[0].cells)
    return false;
  const auto has_type = [&](std::string_view cell) { return is_typed(kind_of(cell, dialect)); };
  const auto cells = std::span(rows[1].cells).first(std::min(rows[1].cells.size(), most_typed_columns));
  if (std::ranges::any_of(cells, has_type) || std::ranges::any_of(rows[0].cells, has_type)) return false;
  const std::vector<ValueKind> kinds = column_kinds(rows.subspan(2), cells.size(), dialect, rows.data());
  std::set<std::string> texts;
  for (size_t at = 0; at < kinds.size(); ++at) {
    if (is_typed(kinds[at]) && kind_of(cells[at], dialect) == ValueKind::text)
      texts.emplace(trimmed(cell_value(cells[at], dialect)));
  }
  // One word alone, such as "unknown", is likelier to stand for a missing value.
  return texts.size() >= 2 || std::ranges::any_of(texts, is_unit);
}

Evidence weigh_header(Rows rows, const simd::Dialect& dialect) {
  const Row& first = rows.front();
  const auto has_type = [&](std::string_view cell) { return is_typed(kind_of(cell, dialect)); };
  if ((has_underline(rows) && std::ranges::none_of(first.cells, has_type)) || has_units(rows, dialect))
    return Evidence::header;
  const Rows below = rows.subspan(1, std::min(rows.size() - 1, rows_weighed));
  const std::vector<KindCounts> columns = survey(
      below, first.cells.size(), dialect, std::ranges::any_of(first.cells, has_type) ? nullptr : &first);
  if (!below.empty() && counts_up(first, dialect)) {
    // Small figures count up by chance, and are no match for years.
    const auto is_of_years = [&](const Row& row) {
      return std::ranges::all_of(whole_numbers(row, dialect), is_year);
    };
    const auto alike = std::ranges::count_if(below, [&](const Row& row) {
      return counts_up(row, dialect) && (is_of_years(row) || !is_of_years(first));
    });
    if (alike * 4 <= std::ssize(below)) return weigh_counting_header(first, below, columns, dialect);
  }
  bool for_header = false;
  bool for_data = false;
  for (size_t at = 0; at < columns.size(); ++at) {
    const ValueKind kind = kind_of(first.cells[at], dialect);
    if (is_typed(kind) && (columns[at].of(kind) != 0 || below.empty())) {
      for_data = true;
    } else if (kind != ValueKind::nothing && is_typed(columns[at].kind())) {
      for_header = true;
    }
  }
  if (for_header)
    return for_data || continues_a_series(first, below, dialect) ? Evidence::conflict : Evidence::header;
  if (for_data) return has_lone_year(first, below, dialect) ? Evidence::conflict : Evidence::data;
  return weigh_text_header(first, below, dialect);
}

}  // namespace cleave::engine
