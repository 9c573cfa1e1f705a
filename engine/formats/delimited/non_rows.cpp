#include "formats/delimited/non_rows.h"

#include <algorithm>
#include <array>

#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

// Takes delimiters and spaces off the front, and says whether there was a delimiter among them.
bool pass_empty_cells(std::string_view& text, std::string_view delimiter) {
  bool has_delimiter = false;
  while (!text.empty()) {
    if (!delimiter.empty() && text[0] == delimiter[0] && text.starts_with(delimiter)) {
      has_delimiter = true;
      text.remove_prefix(delimiter.size());
    } else if (text[0] == ' ' || text[0] == '\t') {
      text.remove_prefix(1);
    } else {
      break;
    }
  }
  return has_delimiter;
}

}  // namespace

BlankKind blank_kind(std::string_view text, const simd::Dialect& dialect) {
  const bool has_delimiter = pass_empty_cells(text, delimiter_text(dialect));
  return !text.empty() ? BlankKind::none : has_delimiter ? BlankKind::empty_row : BlankKind::blank_line;
}

bool is_row_count(std::string_view text) {
  static constexpr std::array<std::string_view, 5> endings = {" rows affected)", " row affected)",
                                                              " row(s) affected)", " rows)", " row)"};
  if (!text.starts_with('(')) return false;
  text = trimmed(text);
  const size_t digits_end = text.find_first_not_of("0123456789", 1);
  return digits_end > 1 && digits_end != std::string_view::npos &&
         std::ranges::count(endings, text.substr(digits_end)) != 0;
}

bool looks_like_a_total(std::string_view text, const simd::Dialect& dialect) {
  static constexpr std::array<std::string_view, 10> words = {"total",  "totals", "grand total", "subtotal",
                                                             "sum",    "summe",  "gesamt",      "gesamtsumme",
                                                             "totale", "totaal"};
  pass_empty_cells(text, delimiter_text(dialect));
  if (text.empty() || is_digit(text[0])) return false;
  const std::string_view cell = io::trimmed(text.substr(0, text.find(delimiter_text(dialect))), " \"':");
  return std::ranges::any_of(words, [&](std::string_view word) { return equals_ignoring_case(word, cell); });
}

}  // namespace cleave::engine
