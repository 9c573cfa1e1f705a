// Takes text apart at a separator.
#pragma once

#include <string_view>

#include "io/text.h"

namespace cleave::engine {

using io::split_at;

// Takes the first piece, and the separator after it, off the front of `text`.
inline std::string_view take_until(std::string_view& text, std::string_view separator) {
  const size_t at = text.find(separator);
  const std::string_view piece = text.substr(0, at);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + separator.size());
  return piece;
}

}  // namespace cleave::engine
