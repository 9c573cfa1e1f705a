#include "loaders/statements/literals.h"

#include <fmt/core.h>

#include <algorithm>

#include "cleave/error.hpp"
#include "formats/characters.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

using Spell = std::string (*)(std::string_view character);

// `quote` stands for the `mark` that surrounds the text. `spell` is for control characters, and for bytes
// that are not UTF-8.
std::string quoted(std::string_view text, std::string_view quote, std::string_view backslash, Spell spell,
                   std::string_view mark = "'") {
  std::string literal(mark);
  while (!text.empty()) {
    const std::string_view character = text.substr(0, std::max<size_t>(1, io::utf8_character_size(text)));
    text.remove_prefix(character.size());
    if (printable(character) != character) {
      literal += spell(character);
    } else {
      literal += character == mark ? quote : character == "\\" ? backslash : character;
    }
  }
  return literal.append(mark);
}

std::string each_byte(std::string_view bytes, fmt::format_string<unsigned> format) {
  std::string text;
  for (const unsigned char byte : bytes) text += fmt::format(format, unsigned{byte});
  return text;
}

std::string octal(std::string_view character) {
  return character == "\t" ? "\\t" : each_byte(character, "\\{:03o}");
}

// All four languages take an octal escape for a character, not for a byte.
std::string octal_or_unicode(std::string_view character) {
  if (character == "\n") return "\\n";
  if (character == "\r") return "\\r";
  if (character.size() == 1) return octal(character);
  return fmt::format("\\u{:04X}", code_point(character));
}

}  // namespace

std::string backslash_string(std::string_view text) { return quoted(text, "\\'", "\\\\", octal_or_unicode); }

std::string bigquery_name(std::string_view text) {
  return quoted(text, "\\`", "\\\\", octal_or_unicode, "`");
}

std::string redshift_string(std::string_view text) { return quoted(text, "''", "\\\\", octal); }

std::string tsql_url(std::string_view url) {
  return quoted(url, "''", "\\", [](std::string_view character) { return each_byte(character, "%{:02X}"); });
}

std::string tsql_bytes(std::string_view bytes) {
  const bool is_plain = printable(bytes) == bytes && bytes.find_first_of("'\\") == std::string_view::npos;
  return fmt::format("'{}'", is_plain ? std::string(bytes) : "0x" + each_byte(bytes, "{:02X}"));
}

std::string plain_name(std::string_view text) {
  std::string name;
  for (const char character : text) {
    const char lower = ascii_lower(character);
    if ((lower >= 'a' && lower <= 'z') || is_digit(lower)) {
      name += lower;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return !name.empty() && is_digit(name[0]) ? '_' + name : name;
}

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

}  // namespace cleave::engine
