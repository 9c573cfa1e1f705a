// The bytes that mean something in a dialect.
#pragma once

#include <optional>

#include "simd/scan.h"

namespace cleave::simd {

// Each member is a byte value or `unused`, and no two share a byte: where a dialect gives one byte two
// meanings, the one listed first wins. So an escape that is the quote leaves plain quote doubling.
struct Alphabet {
  static constexpr int unused = -1;

  int terminator = unused;
  int cr = unused;
  int quote = unused;
  int delimiter = unused;  // of one byte
  int escape = unused;
  int space = unused;
  int backslash = unused;
  bool cr_ends_records = false;
  bool escapes_only_in_quotes = false;
  std::string_view long_delimiter;  // points into the dialect

  explicit Alphabet(const Dialect& dialect) {
    terminator = unclaimed(dialect.terminator);
    if (terminator == '\n') cr = '\r';
    quote = unclaimed(dialect.quote);
    if (dialect.delimiter && dialect.delimiter->size() == 1)
      delimiter = unclaimed(dialect.delimiter->text()[0]);
    if (dialect.delimiter && dialect.delimiter->size() > 1) long_delimiter = dialect.delimiter->text();
    escape = unclaimed(dialect.escape);
    space = unclaimed(' ');
    if (escape == unused) backslash = unclaimed('\\');
    cr_ends_records = dialect.cr_ends_records && cr != unused;
    escapes_only_in_quotes = dialect.escapes_only_in_quotes;
  }

  int delimiter_start() const {
    return long_delimiter.empty() ? delimiter : static_cast<unsigned char>(long_delimiter[0]);
  }

  // How much of the long delimiter has been seen once `byte` follows its first `matched` bytes.
  size_t match_delimiter(size_t matched, char byte) const {
    for (size_t kept = matched + 1; kept-- > 0;) {
      if (long_delimiter[kept] == byte &&
          long_delimiter.starts_with(long_delimiter.substr(matched - kept, kept)))
        return kept + 1;
    }
    return 0;
  }

 private:
  int unclaimed(std::optional<char> wanted) const {
    if (!wanted) return unused;
    const int byte = static_cast<unsigned char>(*wanted);
    const bool claimed =
        byte == terminator || byte == cr || byte == quote || byte == delimiter || byte == escape;
    return claimed ? unused : byte;
  }
};

}  // namespace cleave::simd
