// Records that people and export tools put among the rows, and that say nothing. Each text is one record
// without its line end.
#pragma once

#include <string_view>

#include "simd/scan.h"

namespace cleave::engine {

inline constexpr char ctrl_z = '\x1A';

enum class BlankKind {
  none,
  blank_line,  // nothing but spaces, if that
  empty_row,   // nothing but delimiters and spaces
};

// The same test as the scanner's `may_be_empty`.
inline bool may_be_blank(char byte, const simd::Dialect& dialect) {
  return static_cast<unsigned char>(byte) <= ' ' ||
         (dialect.delimiter && byte == dialect.delimiter->text()[0]);
}

BlankKind blank_kind(std::string_view text, const simd::Dialect& dialect);

// As in "(2 rows affected)" and "(1 row)", with which database shells end their output.
bool is_row_count(std::string_view text);

// Whether the first cell that says anything is a word such as Total.
bool looks_like_a_total(std::string_view text, const simd::Dialect& dialect);

}  // namespace cleave::engine
