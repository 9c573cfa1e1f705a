// Paths, names and numbers as text. Local paths and store URLs both separate their steps with a slash.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleave::io {

inline constexpr std::string_view utf8_bom = "\xEF\xBB\xBF";

// The bytes in the first character of `text`, or 0 where it is not valid UTF-8.
size_t utf8_character_size(std::string_view text);

// Where the first byte that is not UTF-8 stands, or the size of `text`.
size_t find_invalid_utf8(std::string_view text);

inline bool is_utf8(std::string_view text) { return find_invalid_utf8(text) == text.size(); }

// Spells as %XX each byte that is reserved or is not UTF-8, and % itself.
std::string percent_encode(std::string_view text, bool (*is_reserved)(unsigned char) = nullptr);
// A % that starts no escape stands for itself.
std::string percent_decode(std::string_view text);

// Inline, and not by find_first_not_of, which calls memchr for each byte: every sampled cell comes here.
inline std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n") {
  const auto is_unwanted = [&](char byte) { return std::ranges::find(unwanted, byte) != unwanted.end(); };
  while (!text.empty() && is_unwanted(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_unwanted(text.back())) text.remove_suffix(1);
  return text;
}

// Empty pieces too, so there is always one more than there are separators.
std::vector<std::string_view> split_at(std::string_view text, char separator);
// Nothing, unless all of `text` is decimal digits.
std::optional<uint64_t> parse_number(std::string_view text);

std::string join_path(std::string_view folder, std::string_view name);
std::string_view base_name(std::string_view path);
// Everything before the last step: empty for a bare name, "/" for a name in the root.
std::string_view folder_of(std::string_view path);

// Whether Spark and Athena pass over a file or folder of this name.
inline bool is_hidden_name(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

}  // namespace cleave::io
