#include "table/cells.h"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "cleave/error.hpp"
#include "io/text.h"
#include "simd/classes.h"
#include "text/characters.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

// Gives `take` each byte that a cell says, with whether an escape stood before it. Returns the position
// just past the closing quote, or npos.
template <class Take>
size_t read_cell(std::string_view cell, const simd::Dialect& dialect, Take take) {
  const size_t first = cell.find_first_not_of(' ');
  bool in_quotes = first != npos && cell[first] == dialect.quote;
  size_t closed_at = npos;
  for (size_t at = in_quotes ? first + 1 : 0; at < cell.size(); ++at) {
    const bool has_next = at + 1 < cell.size();
    if (cell[at] == dialect.escape && has_next) {
      take(cell[++at], true);
    } else if (!in_quotes || cell[at] != dialect.quote) {
      take(cell[at], false);
    } else if (has_next && cell[at + 1] == dialect.quote) {
      take(cell[++at], false);
    } else {
      in_quotes = false;
      closed_at = at + 1;
    }
  }
  return closed_at;
}

bool needs_protection(std::string_view text, const simd::Dialect& dialect) {
  return simd::needs_quotes(text, dialect.delimiter.value_or('\n'), dialect.quote.value_or('\n'));
}

// Builds a cell in which every byte is data: inside quotes, or failing that behind escapes.
class ProtectedCell {
 public:
  explicit ProtectedCell(const simd::Dialect& dialect) : dialect_(dialect) {}

  void add(char byte, bool escaped) {
    const bool breaks_out = dialect_.quote ? byte == dialect_.quote : needs_protection({&byte, 1}, dialect_);
    if (breaks_out && !dialect_.quote && !dialect_.escape) {
      throw Error(Code::bad_data, "", "a cell holds the delimiter or a line break, and cannot be quoted",
                  "leave out --quote none, or pass --escape");
    }
    if (escaped || breaks_out) text_ += dialect_.escape.value_or(byte);
    text_ += byte;
  }

  std::string finish() const { return dialect_.quote ? *dialect_.quote + text_ + *dialect_.quote : text_; }

 private:
  const simd::Dialect& dialect_;
  std::string text_;
};

}  // namespace

std::string_view trimmed(std::string_view text) { return io::trimmed(text, " \t"); }

bool is_quoted(std::string_view cell, const simd::Dialect& dialect) {
  const size_t closed_at = read_cell(cell, dialect, [](char, bool) {});
  return closed_at != npos && cell.find_first_not_of(' ', closed_at) == npos;
}

std::string cell_value(std::string_view cell, const simd::Dialect& dialect) {
  const auto is_special = [&](char byte) { return byte == dialect.quote || byte == dialect.escape; };
  if (std::ranges::none_of(cell, is_special)) return std::string(cell);
  std::string value;
  read_cell(cell, dialect, [&](char byte, bool) { value += byte; });
  return value;
}

std::string cell_for(std::string_view value, const simd::Dialect& dialect) {
  const bool has_escape = dialect.escape && value.find(*dialect.escape) != npos;
  if (!has_escape && !needs_protection(value, dialect)) return std::string(value);
  ProtectedCell cell(dialect);
  for (const char byte : value) cell.add(byte, byte == dialect.escape);
  return cell.finish();
}

std::string recast_cell(std::string_view cell, const simd::Dialect& dialect) {
  const bool is_safe = !simd::needs_quotes(cell, dialect.delimiter.value_or('\n'), '\n');
  if (is_safe || is_quoted(cell, dialect)) return std::string(cell);
  ProtectedCell recast(dialect);
  read_cell(cell, dialect, [&](char byte, bool escaped) { recast.add(byte, escaped); });
  return recast.finish();
}

std::string folded_name(std::string_view name) {
  std::string folded;
  for (std::string_view rest = trimmed(name); !rest.empty();) {
    const size_t size = std::max<size_t>(1, io::utf8_character_size(rest));
    if (size == 1) {
      folded += ascii_lower(rest[0]);
    } else {
      static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
      const wint_t point = code_point(rest.substr(0, size));
      // Only ever compared, so a number between two NULs serves.
      folded += '\0' +
                std::to_string(unicode != nullptr ? towlower_l(towupper_l(point, unicode), unicode) : point) +
                '\0';
    }
    rest.remove_prefix(size);
  }
  return folded;
}

}  // namespace cleave::engine
