#include "formats/delimited/header/text_header.h"

#include <algorithm>

#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/header/names.h"

namespace cleave::engine {
namespace {

constexpr size_t most_text_columns = 64;

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }
bool has_lower(std::string_view text) { return std::ranges::any_of(text, is_lower); }
bool starts_upper(std::string_view text) { return is_upper(text[0]); }
bool is_in_capitals(std::string_view text) { return !has_lower(text) && std::ranges::any_of(text, is_upper); }
bool is_beyond_ascii(std::string_view text) { return !std::ranges::all_of(text, is_ascii); }
bool has_slash(std::string_view text) { return text.find_first_of("/\\") != std::string_view::npos; }

// "AB-1207x" gives "A-9a".
std::string shape_of(std::string_view text) {
  std::string shape;
  for (const char byte : text) {
    const char kind = is_digit(byte)                      ? '9'
                      : is_upper(byte)                    ? 'A'
                      : is_lower(byte) || !is_ascii(byte) ? 'a'
                                                          : byte;
    if (!shape.ends_with(kind)) shape += kind;
  }
  return shape;
}

// The first cell of a column, and those below it that say anything.
class TextColumn {
 public:
  TextColumn(const Row& first, Rows below, size_t at, const simd::Dialect& dialect)
      : first_(trimmed(cell_value(first.cells[at], dialect))) {
    for (const Row& row : below) {
      if (at < row.cells.size() && row.cells != first.cells &&
          kind_of(row.cells[at], dialect) != ValueKind::nothing)
        cells_.emplace_back(trimmed(cell_value(row.cells[at], dialect)));
    }
    std::erase(cells_, "");
  }

  size_t recurrences() const { return static_cast<size_t>(std::ranges::count(cells_, first_)); }

  // A name is no evidence above other names, as in a list of columns.
  int name_points() const {
    const int score = name_score(first_);
    const auto is_alike = [&](const std::string& cell) { return name_score(cell) >= score; };
    return score == 0 || (!cells_.empty() && is_alike(cells_[0])) || count(is_alike) * 4 > cells_.size()
               ? 0
               : score;
  }

  // Whether every cell has a trait that the first lacks.
  bool differs_in_form() const {
    if (cells_.size() < 2 || first_.empty()) return false;
    const auto only_below = [&](auto has_trait) {
      return !has_trait(first_) && count(has_trait) == cells_.size();
    };
    return only_below(has_digit) || only_below(has_slash) || only_below(is_in_capitals) ||
           (is_lower(first_[0]) && only_below(starts_upper)) ||
           (cells_.size() >= 3 &&
            (only_below(is_beyond_ascii) || (first_.size() > 3 && only_below(has_lower))));
  }

  // Whether all differ from the first only in their digits, as s1, s2 and s3 do.
  bool is_series() const {
    const auto without_digits = [](std::string text) {
      std::erase_if(text, is_digit);
      return text;
    };
    const std::string stem = without_digits(first_);
    return cells_.size() >= 2 && has_digit(first_) && std::ranges::any_of(stem, is_letter) &&
           count([&](const std::string& cell) { return has_digit(cell) && without_digits(cell) == stem; }) ==
               cells_.size();
  }

  // Whether the first has a form that names seldom have, and most cells have it too.
  bool is_alike_in_form() const {
    constexpr size_t telling_prefix_bytes = 6;
    if (cells_.size() < 2 || first_.empty() || name_score(first_) != 0) return false;
    const auto most = [&](auto is_alike) { return count(is_alike) * 5 >= cells_.size() * 4; };
    const std::string shape = shape_of(first_);
    const std::string prefix = first_.substr(0, telling_prefix_bytes);
    const bool is_code = has_digit(first_) || (is_in_capitals(first_) && cells_.size() >= 8);
    return (has_digit(first_) && most([&](const std::string& cell) { return shape_of(cell) == shape; })) ||
           (is_code && most([&](const std::string& cell) {
              return cell.size() == first_.size() && has_lower(cell) == has_lower(first_) &&
                     has_digit(cell) == has_digit(first_);
            })) ||
           (first_[0] == '/' && most([](const std::string& cell) { return cell[0] == '/'; })) ||
           (first_.size() > 2 * prefix.size() &&
            most([&](const std::string& cell) { return cell.starts_with(prefix); }));
  }

 private:
  size_t count(auto matches) const { return static_cast<size_t>(std::ranges::count_if(cells_, matches)); }

  std::string first_;
  std::vector<std::string> cells_;
};

}  // namespace

bool continues_a_series(const Row& first, Rows below, const simd::Dialect& dialect) {
  for (size_t at = 0; at < std::min(first.cells.size(), most_text_columns); ++at) {
    if (has_digit(first.cells[at]) && TextColumn(first, below, at, dialect).is_series()) return true;
  }
  return false;
}

Evidence weigh_text_header(const Row& first, Rows below, const simd::Dialect& dialect) {
  size_t filled = 0;
  size_t name_points = 0;
  size_t points = 0;
  size_t recurrences = 0;
  bool is_alike = false;
  for (size_t at = 0; at < std::min(first.cells.size(), most_text_columns); ++at) {
    if (kind_of(first.cells[at], dialect) == ValueKind::nothing) continue;
    const TextColumn column(first, below, at, dialect);
    // A header seldom has one name twice.
    const int named = std::ranges::count(first.cells, first.cells[at]) == 1 ? column.name_points() : 0;
    ++filled;
    name_points += named;
    points += std::min(2, named + (column.differs_in_form() ? 1 : 0));
    recurrences += column.recurrences();
    is_alike = is_alike || column.is_alike_in_form();
  }
  // One difference in form may be chance.
  const bool is_header = (points * 2 > filled || points >= 5) && (name_points != 0 || points >= 2);
  if (is_header)
    return is_alike || (recurrences != 0 && name_points <= filled) ? Evidence::conflict : Evidence::header;
  if (is_alike || recurrences >= 2) return name_points < 2 ? Evidence::data : Evidence::conflict;
  return recurrences != 0 ? Evidence::conflict : Evidence::none;
}

}  // namespace cleave::engine
