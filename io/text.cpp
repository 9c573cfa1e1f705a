#include "io/text.h"

#include <fmt/core.h>

#include <charconv>
#include <cstring>

namespace cleave::io {

size_t utf8_character_size(std::string_view text) {
  const auto byte = [&](size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0; };
  const int first = byte(0);
  if (first < 0x80) return text.empty() ? 0 : 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  const int lowest = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
  const int highest = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  const size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
  for (size_t at = 2; at < size; ++at) {
    if ((byte(at) & 0xC0) != 0x80) return 0;
  }
  return size;
}

size_t find_invalid_utf8(std::string_view text) {
  size_t at = 0;
  for (size_t size = 0; at < text.size() && (size = utf8_character_size(text.substr(at))) != 0;) at += size;
  return at;
}

std::string percent_encode(std::string_view text, bool (*is_reserved)(unsigned char)) {
  std::string encoded;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text[0]);
    const size_t size = utf8_character_size(text);
    const bool is_plain = size != 0 && first != '%' && (is_reserved == nullptr || !is_reserved(first));
    if (is_plain) {
      encoded += text.substr(0, size);
    } else {
      encoded += fmt::format("%{:02X}", first);
    }
    text.remove_prefix(is_plain ? size : 1);
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const char* digits = text.data() + at + 1;
    unsigned char byte = 0;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return decoded;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return pieces;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path += folder;
  if (!folder.empty() && !name.empty() && !folder.ends_with('/')) path += '/';
  path += name;
  return path;
}

std::string_view base_name(std::string_view path) {
  // These run for every input, and rfind goes a byte at a time.
  const auto* slash =
      path.empty() ? nullptr : static_cast<const char*>(memrchr(path.data(), '/', path.size()));
  return slash == nullptr ? path : path.substr(slash + 1 - path.data());
}

std::string_view folder_of(std::string_view path) {
  const size_t with_slash = path.size() - base_name(path).size();
  return path.substr(0, with_slash <= 1 ? with_slash : with_slash - 1);
}

}  // namespace cleave::io
