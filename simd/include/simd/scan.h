// Where records end. Pure functions over bytes: no I/O, no allocation.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace cleave::simd {

inline constexpr size_t nowhere = SIZE_MAX;

// One byte, or several that match from left to right. Those hold no line break, quote or escape.
class Delimiter {
 public:
  static constexpr size_t most_bytes = 8;

  constexpr Delimiter(char byte) : bytes_{byte} {}
  constexpr explicit Delimiter(std::string_view bytes) : size_(std::min(bytes.size(), most_bytes)) {
    std::copy_n(bytes.begin(), size_, bytes_.begin());
  }

  constexpr std::string_view text() const { return {bytes_.data(), size_}; }
  constexpr size_t size() const { return size_; }
  bool operator==(const Delimiter&) const = default;

 private:
  std::array<char, most_bytes> bytes_{};
  size_t size_ = 1;
};

struct Dialect {
  std::optional<Delimiter> delimiter;  // none: one column
  std::optional<char> quote;           // none: quotes are plain text
  std::optional<char> escape;          // protects the next byte
  bool escapes_only_in_quotes = false;
  char terminator = '\n';  // anything else is for plain lines, where CR means nothing
  // A CR outside quotes ends a record too. An LF right after it ends nothing: it leads the next record.
  bool cr_ends_records = false;

  bool operator==(const Dialect&) const = default;
};

// All that the scanner remembers between two bytes. It holds nothing that cannot affect later results,
// so a scan that began in the wrong state becomes equal to the right one after a field or two.
struct State {
  uint32_t bits = 0;  // zero: at the start of a record

  static State inside_plain_field();
  static State inside_quotes();
  bool in_quotes() const;
  bool operator==(const State&) const = default;
};

// What one call saw. Positions count from its first byte.
struct Summary {
  uint64_t records = 0;
  uint64_t inner_lines = 0;  // terminators that stood inside quotes, or behind an escape
  bool lf_end = false;       // a record ended in a terminator with no unescaped CR before it
  bool crlf_end = false;     // a record ended in CRLF (or in CR, where that ends records)
  // A record starts with a space, a control byte or the delimiter's first byte, and so may say nothing.
  // Always set where CR ends records.
  bool may_be_empty = false;
  bool non_ascii = false;
  // A quote stood where RFC 4180 has none, or text followed a closing one. Always set under a long delimiter.
  bool loose_quote = false;
  bool quoted_break = false;  // an LF or CR stood inside quotes, or behind an escape
  // Signs of the wrong dialect: the first byte of text, other than spaces and CRs, after a closing quote ...
  size_t text_after_multiline_field = nowhere;  // ... of a field that spans lines
  size_t text_after_backslash_quote = nowhere;  // ... that follows a backslash, when no escape is set

  // Adds what a later call saw, whose bytes start at `offset`.
  void add(const Summary& later, size_t offset);
  bool operator==(const Summary&) const = default;
};

// Scans `bytes` from `state` and leaves the exit state there. Bit i of `ends` is set where byte i is the
// last of a record; bit i of `delimiters`, which may be null, where byte i is the last of a delimiter.
// Both get (size + 63) / 64 whole words, with zeros past the last byte. No byte outside `bytes` is read.
using ScanFunction = Summary (*)(const Dialect& dialect, State& state, std::string_view bytes, uint64_t* ends,
                                 uint64_t* delimiters);

struct Kernel {
  std::string_view name;  // "AVX2", "scalar", ...
  ScanFunction scan;
};

// The kernels that this CPU can run, fastest first. The last is the scalar reference.
std::span<const Kernel> kernels();

}  // namespace cleave::simd
