// Single characters, whatever the locale.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace cleave::engine {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_letter(char c) { return is_upper(c) || is_lower(c); }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

inline char ascii_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool equals_ignoring_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, ascii_lower, ascii_lower);
}

// Of one valid UTF-8 character of two bytes or more.
inline uint32_t code_point(std::string_view character) {
  uint32_t point = static_cast<unsigned char>(character[0]) & (0x7FU >> character.size());
  for (const unsigned char byte : character.substr(1)) point = point << 6U | (byte & 0x3FU);
  return point;
}

}  // namespace cleave::engine
