#include "formats/delimited/cells.h"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "cleave/error.hpp"
#include "formats/characters.h"
#include "io/text.h"
#include "simd/classes.h"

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
    // Spark keeps a backslash that stands before anything but a quote or another backslash.
    const bool escapes = cell[at] == dialect.escape && has_next &&
                         (!dialect.escapes_only_in_quotes ||
                          (in_quotes && (cell[at + 1] == dialect.quote || cell[at + 1] == dialect.escape)));
    if (escapes) {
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
  return breaks_out_of_cell(text, dialect) || (dialect.quote && text.find(*dialect.quote) != npos);
}

// Builds a cell in which every byte is data: inside quotes, or failing that behind escapes.
class ProtectedCell {
 public:
  explicit ProtectedCell(const simd::Dialect& dialect) : dialect_(dialect) {}

  void add(char byte, bool escaped) {
    const bool breaks_out = dialect_.quote
                                ? byte == dialect_.quote
                                : byte == '\r' || byte == '\n' || delimiter_text(dialect_).find(byte) != npos;
    if (breaks_out && !dialect_.quote && (!dialect_.escape || dialect_.escapes_only_in_quotes)) {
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

std::string protected_cell(std::string_view value, const simd::Dialect& dialect) {
  ProtectedCell cell(dialect);
  for (const char byte : value) cell.add(byte, byte == dialect.escape);
  return cell.finish();
}

bool opens_quote(std::string_view cell, const simd::Dialect& dialect) {
  const size_t first = cell.find_first_not_of(' ');
  return first != npos && cell[first] == dialect.quote;
}

}  // namespace

uint64_t count_lines(std::string_view records, const simd::Dialect& dialect) {
  if (!dialect.cr_ends_records) return simd::count_byte(records, '\n');
  // The LF of a CRLF leads the next record, so one in front is taken for that.
  uint64_t lines = 0;
  char before = '\r';
  for (const char byte : records) {
    lines += byte == '\r' || (byte == '\n' && before != '\r') ? 1 : 0;
    before = byte;
  }
  return lines;
}

std::string_view trimmed(std::string_view text) { return io::trimmed(text, " \t"); }

bool is_quoted(std::string_view cell, const simd::Dialect& dialect) {
  const size_t closed_at = read_cell(cell, dialect, [](char, bool) {});
  return closed_at != npos && cell.find_first_not_of(' ', closed_at) == npos;
}

bool has_loose_quote(std::string_view cell, const simd::Dialect& dialect) {
  if (!dialect.quote || cell.empty()) return false;
  const bool opens = cell[0] == dialect.quote;
  if (dialect.escape) {
    if (opens) return read_cell(cell, dialect, [](char, bool) {}) != cell.size();
    bool has_bare_quote = opens_quote(cell, dialect);
    read_cell(cell, dialect,
              [&](char byte, bool escaped) { has_bare_quote |= byte == dialect.quote && !escaped; });
    return has_bare_quote;
  }
  if (!opens) return cell.find(*dialect.quote) != npos;
  size_t at = cell.find(*dialect.quote, 1);
  while (at < cell.size() - 1 && cell[at + 1] == dialect.quote) at = cell.find(*dialect.quote, at + 2);
  return at != cell.size() - 1;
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
  return protected_cell(value, dialect);
}

bool breaks_out_of_cell(std::string_view text, const simd::Dialect& dialect) {
  const std::string_view delimiter = delimiter_text(dialect);
  if (!simd::needs_quotes(text, delimiter.empty() ? '\n' : delimiter[0], '\n')) return false;
  // The end of the text may also join the delimiter that follows to make an earlier match.
  return delimiter.size() < 2 || simd::needs_quotes(text, '\n', '\n') ||
         std::string(text).append(delimiter).find(delimiter) != text.size();
}

std::string recast_cell(std::string_view cell, const simd::Dialect& from, const simd::Dialect& to,
                        bool strict) {
  if (!quotes_alike(from, to)) {
    const std::string value = cell_value(cell, from);
    return opens_quote(cell, from) ? protected_cell(value, to) : cell_for(value, to);
  }
  const bool is_safe = !breaks_out_of_cell(cell, to) || is_quoted(cell, to);
  if (is_safe && !(strict && has_loose_quote(cell, to))) return std::string(cell);
  ProtectedCell recast(to);
  // An escape that was plain text outside quotes must stay so inside them.
  read_cell(cell, to, [&](char byte, bool escaped) { recast.add(byte, escaped || byte == to.escape); });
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
