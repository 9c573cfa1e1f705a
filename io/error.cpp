#include "cleave/error.hpp"

#include <fmt/core.h>

#include <utility>

#include "io/text.h"

namespace cleave {
namespace {

// A mistyped URL never reaches the stores, which would have taken its SAS out.
std::string without_signatures(std::string text) {
  for (const std::string_view start : {"?sig=", "&sig=", "&amp;sig="}) {
    for (size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
      at += start.size();
      text.replace(at, text.find_first_of("&' ", at) - at, "...");
    }
  }
  return text;
}

std::string describe(const Position& position) {
  std::string place = position.line != 0 ? fmt::format("line {}", position.line) : "";
  if (position.byte) place += fmt::format("{}byte {}", place.empty() ? "" : ", ", *position.byte);
  if (position.record == 0) return place;
  return fmt::format("record {}{}", position.record, place.empty() ? "" : " (" + place + ")");
}

std::string describe(const std::string& path, const std::string& cause, const std::string& advice,
                     const Position& position) {
  std::string text = path.empty() ? "" : without_signatures(path) + ": ";
  if (const std::string place = describe(position); !place.empty()) text += place + ": ";
  return printable(text + without_signatures(cause) + (advice.empty() ? "" : "; " + advice));
}

bool is_control(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  const bool c1_control = first == 0xC2 && static_cast<unsigned char>(character[1]) < 0xA0;
  return first < 0x20 || first == 0x7F || c1_control;
}

}  // namespace

Error::Error(Code code, std::string path, std::string cause, std::string advice, Position position)
    : std::runtime_error(describe(path, cause, advice, position)),
      code_(code),
      path_(without_signatures(std::move(path))),
      cause_(without_signatures(std::move(cause))),
      advice_(std::move(advice)),
      position_(position),
      retry_(code == Code::io || code == Code::busy || code == Code::changed || code == Code::cancelled) {}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t size = io::utf8_character_size(text);
    if (size == 0 || is_control(text.substr(0, size))) {
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    } else {
      shown += text.substr(0, size);
      text.remove_prefix(size);
    }
  }
  return shown;
}

}  // namespace cleave
