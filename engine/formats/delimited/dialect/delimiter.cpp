#include "formats/delimited/dialect/delimiter.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "cleave/error.hpp"
#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/header/header.h"
#include "formats/delimited/header/titles.h"
#include "io/text.h"
#include "simd/classes.h"

namespace cleave::engine {
namespace {

using simd::Delimiter;

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view usual_delimiters = ",;\t|";

bool is_usual(const Delimiter& delimiter) {
  return delimiter.size() == 1 && usual_delimiters.find(delimiter.text()) != npos;
}

// Cells seldom hold these, so a file that has them evenly means them.
bool is_never_text(const Delimiter& delimiter) {
  return static_cast<unsigned char>(delimiter.text()[0]) < ' ' || delimiter.text() == "\u00A6";
}

// Such as || and ~|~, or @@ and #|#. A run of commas is empty cells.
bool may_be_long_delimiter(std::string_view run) {
  const bool is_mirrored = std::equal(run.begin(), run.end(), run.rbegin());
  return run.size() >= 2 && run.size() <= 5 && (is_mirrored || run.find_first_not_of("|~^") == npos);
}

// Whether every comma below the first row stands between two digits.
bool splits_only_decimals(const Sample& sample) {
  if (sample.dialect.delimiter != ',') return false;
  for (const Row& row : Rows(sample.rows).subspan(sample.rows.size() > 1 ? 1 : 0)) {
    const auto splits_other = [](std::string_view a, std::string_view b) {
      return a.empty() || b.empty() || !is_digit(a.back()) || !is_digit(b.front());
    };
    if (std::ranges::adjacent_find(row.cells, splits_other) != row.cells.end()) return false;
  }
  return true;
}

// The share of rows that have the usual width; 0 where this is no table of several columns.
double evenness(const Sample& sample) {
  const size_t width = usual_width(sample.rows);
  if (width == 1) return 0;
  size_t rows = 0;
  size_t even = 0;
  size_t single_above = 0;
  for (const Row& row : sample.rows) {
    if (row.is_blank()) continue;
    single_above += single_above == rows && row.cells.size() == 1 ? 1 : 0;
    even += row.cells.size() == width ? 1 : 0;
    ++rows;
  }
  // One name above 1,5 and 2,25.
  if (single_above == 1 && width == 2 && splits_only_decimals(sample)) return 0;
  // Text holds ^, ~ and the like too, so those must stand in nearly every row, the first of them included.
  const Delimiter& delimiter = sample.dialect.delimiter.value();
  if (!is_usual(delimiter) && !is_never_text(delimiter)) {
    const Rows table =
        Rows(sample.rows).subspan(std::min(count_title_like(sample.rows), sample.rows.size() - 1));
    const bool is_lone_row = rows == 1 && width == 2 && delimiter.size() == 1;
    if (is_lone_row || table[0].cells.size() != width || even * 4 < (rows - single_above) * 3) return 0;
  }
  if (single_above > 0 && even * 2 <= rows) {
    const Rows table = Rows(sample.rows).subspan(count_title_like(sample.rows));
    if (!starts_a_table(table, sample.dialect)) return 0;
  }
  return static_cast<double>(even) / static_cast<double>(rows);
}

// Among equally even readings: the right one leaves quoted cells and values whole.
auto plausibility(const Sample& sample) {
  size_t quoted = 0;
  size_t typed = 0;
  for (const Row& row : sample.rows) {
    for (const std::string_view cell : row.cells) {
      quoted += is_quoted(cell, sample.dialect) ? 1 : 0;
      typed += is_typed(kind_of(cell, sample.dialect)) ? 1 : 0;
    }
  }
  const Delimiter& delimiter = sample.dialect.delimiter.value();
  return std::tuple(quoted, !splits_only_decimals(sample), is_never_text(delimiter), typed,
                    is_usual(delimiter), usual_width(sample.rows));
}

// Whether `longer` holds the other's delimiter, and accounts for every cut that the other makes in its rows.
bool explains(const Sample& longer, const Sample& shorter) {
  const std::string_view whole = delimiter_text(longer.dialect);
  const std::string_view part = delimiter_text(shorter.dialect);
  size_t count = 0;
  for (size_t at = 0; (at = whole.find(part, at)) != npos; at += part.size()) ++count;
  return whole != part && count * (usual_width(longer.rows) - 1) == usual_width(shorter.rows) - 1;
}

Error either_of(const Sample& one, const Sample& other, const std::string& path) {
  return {Code::bad_data, path,
          fmt::format("the delimiter could be {} or {}", delimiter_name(one.dialect.delimiter),
                      delimiter_name(other.dialect.delimiter)),
          "say which with --delimiter"};
}

// Leaves out the readings that only take a longer delimiter apart.
void prefer_longer(std::vector<Sample>& readings, const std::string& path) {
  for (size_t at = readings.size(); at-- > 0;) {
    const Sample& shorter = readings[at];
    const auto longer =
        std::ranges::find_if(readings, [&](const Sample& other) { return explains(other, shorter); });
    if (longer == readings.end()) continue;
    // 1||a may just as well have an empty column.
    const bool is_one_gap = longer->dialect.delimiter == Delimiter("||") && usual_width(longer->rows) == 2;
    if (is_one_gap && weigh_header(longer->rows, longer->dialect) == Evidence::data)
      throw either_of(*longer, shorter, path);
    readings.erase(readings.begin() + static_cast<ptrdiff_t>(at));
  }
}

// Under a delimiter that is not known, quotes would not open, and a quoted line break would cut a record.
void refuse_rare_delimiter(const Sampler& sample_with, const Sample& one_column, const std::string& path) {
  const auto has_quote = [&](const Row& row) {
    return row.record.find(*one_column.dialect.quote) != std::string_view::npos;
  };
  if (!one_column.dialect.quote || one_column.summary.quoted_break ||
      std::ranges::none_of(one_column.rows, has_quote))
    return;
  for (const char rare : std::string_view(": ")) {
    const Sample sample = sample_with(rare);
    if (sample.summary.quoted_break && sample.rows.size() > 1 && evenness(sample) == 1) {
      throw Error(Code::bad_data, path, fmt::format("the delimiter may be {}", delimiter_name(rare)),
                  "pass it as --delimiter, or --delimiter none for one column");
    }
  }
}

// Whether the pieces of text that `end` closes are two or more, and have the same number of one delimiter.
bool ends_even_records(std::string_view text, char end) {
  std::vector<std::string_view> records = io::split_at(text, end);
  records.pop_back();
  return !records.empty() && std::ranges::any_of(std::string_view(",;\t|\x01\x1F"), [&](char delimiter) {
    const size_t count = simd::count_byte(records[0], delimiter);
    const auto is_alike = [&](std::string_view record) {
      return simd::count_byte(record, delimiter) == count;
    };
    const auto alike = static_cast<size_t>(std::ranges::count_if(records, is_alike));
    return count != 0 && alike >= 2 && alike * 4 >= records.size() * 3;
  });
}

}  // namespace

std::vector<Delimiter> possible_delimiters(std::string_view text) {
  std::vector<Delimiter> possible;
  const auto add = [&](std::string_view within, std::string_view bytes) {
    if (within.find(bytes) != npos && std::ranges::count(possible, Delimiter(bytes)) == 0)
      possible.emplace_back(bytes);
  };
  for (const char& usual : usual_delimiters) add(text, {&usual, 1});
  // A rare one stands in every row, so the first few lines show it.
  const std::string_view start = text.substr(0, 2048);
  for (const std::string_view rare : {"\x01", "\x1F", "^", "~", "\u00A6"}) add(start, rare);
  constexpr std::string_view marks = "|~^@#*!:$";
  constexpr size_t most_possible = 16;
  const auto is_mark = [&](char byte) {
    return !is_letter(byte) && !is_digit(byte) && marks.find(byte) != npos;
  };
  for (auto run = start.begin();
       possible.size() < most_possible && (run = std::find_if(run, start.end(), is_mark)) != start.end();) {
    const auto end = std::find_if_not(run, start.end(), is_mark);
    if (may_be_long_delimiter({run, end})) add(start, {run, end});
    run = end;
  }
  return possible;
}

Sample choose_delimiter(const std::vector<Delimiter>& possible, const Sampler& sample_with,
                        const std::string& path) {
  std::vector<Sample> best;
  double best_evenness = 0;
  for (const Delimiter& delimiter : possible) {
    Sample sample = sample_with(delimiter);
    const double even = evenness(sample);
    if (even > best_evenness) best.clear();
    if (even > 0 && even >= best_evenness) best.push_back(std::move(sample));
    best_evenness = std::max(best_evenness, even);
  }
  if (best.empty()) {
    Sample one_column = sample_with(std::nullopt);
    refuse_rare_delimiter(sample_with, one_column, path);
    return one_column;
  }
  prefer_longer(best, path);
  if (best.size() > 1) std::ranges::sort(best, std::greater(), plausibility);
  if (best.size() > 1 && plausibility(best[0]) == plausibility(best[1]))
    throw either_of(best[0], best[1], path);
  return std::move(best.front());
}

void refuse_control_ends(std::string_view text, bool whole, const Sample& by_lines, const std::string& path) {
  if (!simd::has_control(text) || (by_lines.rows.size() > 1 && evenness(by_lines) == 1)) return;
  text = io::trimmed(text, "\r\n");
  for (const char end : std::string_view("\x1E\x1D\x1C\x02\x03\0", 6)) {
    const bool closes_the_only_line = whole && by_lines.rows.size() == 1 && text.ends_with(end);
    if (!closes_the_only_line && !ends_even_records(text, end)) continue;
    throw Error(Code::bad_data, path,
                fmt::format("its records seem to end in the byte \\x{:02X}, and cleave reads only line ends",
                            int{end}),
                fmt::format(R"(if no cell holds a line break, convert it with tr '\{:03o}' '\n')", int{end}));
  }
}

std::string delimiter_name(const std::optional<Delimiter>& delimiter) {
  if (!delimiter) return "none";
  return delimiter == '\t' ? "tab" : fmt::format("'{}'", printable(delimiter->text()));
}

}  // namespace cleave::engine
