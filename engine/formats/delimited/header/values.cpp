#include "formats/delimited/header/values.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "formats/characters.h"
#include "formats/delimited/cells.h"

namespace cleave::engine {
namespace {

// string_view's find_first_of and its kin call memchr for each byte.
class ByteSet {
 public:
  consteval explicit ByteSet(std::string_view members) {
    for (const unsigned char member : members) has_[member] = true;
  }
  bool operator()(char byte) const { return has_[static_cast<unsigned char>(byte)]; }

 private:
  std::array<bool, 256> has_{};
};

constexpr ByteSet in_exponent("+-0123456789");
// The bytes past ASCII are those of the no-break spaces that group thousands.
constexpr ByteSet in_digits("0123456789.,' \u00A0\u202F");
constexpr ByteSet between_date_parts("-/.:,+ ");
constexpr ByteSet in_uuid("0123456789abcdefABCDEF-");

bool made_of(std::string_view text, const ByteSet& allowed) {
  return std::ranges::all_of(text, std::cref(allowed));
}

bool says_nothing(std::string_view value) {
  static constexpr std::string_view marks[] = {
      "",    "NULL", "null", "Null", "NA",   "N/A",     "n/a",     "\\N",   "NaN",   "nan",    "None",
      "nil", "-",    "?",    "TBD",  "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?"};
  return (value.size() <= 7 && std::ranges::find(marks, value) != std::end(marks)) ||
         (value[0] == '-' && value.find_first_not_of('-') == std::string_view::npos);
}

// Signs, currencies, per cent and the brackets of accountants, on either side.
std::string_view without_ornaments(std::string_view value) {
  static constexpr std::array<std::string_view, 13> ornaments = {
      "-", "+", "\u2212", "$", "\u20AC", "\u00A3", "\u00A5", "%", "(", ")", " ", "<", ">"};
  for (size_t before = 0; before != value.size() && !value.empty();) {
    before = value.size();
    for (const std::string_view ornament : ornaments) {
      if (value.starts_with(ornament)) value.remove_prefix(ornament.size());
      if (value.ends_with(ornament)) value.remove_suffix(ornament.size());
    }
  }
  return value;
}

bool is_number(std::string_view value) {
  if (std::ranges::none_of(value, is_digit)) {
    const std::string_view word = value.substr(value[0] == '-' || value[0] == '+' ? 1 : 0);
    return word == "inf" || word == "Inf" || word == "Infinity";
  }
  if (std::ranges::all_of(value, is_digit)) return true;
  if (is_letter(value.front())) return false;
  if (!is_digit(value.front()) || !is_digit(value.back())) value = without_ornaments(value);
  if (value.empty()) return false;
  const size_t exponent = std::min(value.find('e'), value.find('E'));
  if (exponent != std::string_view::npos &&
      (!is_digit(value.back()) || !made_of(value.substr(exponent + 1), in_exponent))) {
    return false;
  }
  const std::string_view digits = value.substr(0, exponent);
  return std::ranges::any_of(digits, is_digit) && made_of(digits, in_digits);
}

bool is_date_word(std::string_view word) {
  static constexpr std::string_view words[] = {
      "t",    "z",    "am",     "pm",        "utc",     "gmt",      "st",       "nd",    "rd",
      "th",   "jan",  "feb",    "mar",       "apr",     "may",      "jun",      "jul",   "aug",
      "sep",  "sept", "oct",    "nov",       "dec",     "january",  "february", "march", "april",
      "june", "july", "august", "september", "october", "november", "december", "mon",   "tue",
      "wed",  "thu",  "fri",    "sat",       "sun"};
  return std::ranges::any_of(words,
                             [&](std::string_view known) { return equals_ignoring_case(known, word); });
}

// Dates and times in any order of their parts: two or more runs of digits, and only the words of dates.
bool is_date(std::string_view value) {
  if (std::ranges::none_of(value, is_digit)) return false;
  size_t numbers = 0;
  for (size_t at = 0; at < value.size();) {
    const size_t begin = at++;
    if (is_digit(value[begin])) {
      while (at < value.size() && is_digit(value[at])) ++at;
      ++numbers;
    } else if (is_letter(value[begin])) {
      while (at < value.size() && is_letter(value[at])) ++at;
      if ((begin == 0 && at < 3) || !is_date_word(value.substr(begin, at - begin))) return false;
    } else if (!between_date_parts(value[begin])) {
      return false;
    }
  }
  return numbers >= 2;
}

bool is_email(std::string_view value) {
  const size_t at = value.find('@');
  return at != std::string_view::npos && at > 0 && value.find('.', at + 2) < value.size() - 1 &&
         value.find_first_of(" ,;") == std::string_view::npos;
}

bool is_uuid(std::string_view value) {
  return value.size() == 36 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-' &&
         made_of(value, in_uuid);
}

bool is_url(std::string_view value) {
  const size_t scheme_end = value.find("://");
  return scheme_end != std::string_view::npos && scheme_end != 0 && is_letter(value[0]) &&
         value.find(' ') > scheme_end;
}

}  // namespace

ValueKind kind_of(std::string_view cell, const simd::Dialect& dialect) {
  std::string_view value = trimmed(cell);
  if (value.size() >= 2 && value.front() == dialect.quote && value.back() == dialect.quote) {
    value = trimmed(value.substr(1, value.size() - 2));
  }
  if (value.size() > 320) return ValueKind::text;
  if (says_nothing(value)) return ValueKind::nothing;
  if (is_uuid(value)) return ValueKind::uuid;
  if (is_number(value)) return ValueKind::number;
  if (is_date(value)) return ValueKind::date;
  if (is_url(value)) return ValueKind::url;
  return is_email(value) ? ValueKind::email : ValueKind::text;
}

}  // namespace cleave::engine
