// Counts in sentences.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleave::engine {

inline const char* plural_s(uint64_t count) { return count == 1 ? "" : "s"; }

// "1 file", "2 files"
inline std::string counted(uint64_t count, std::string_view noun) {
  return (std::to_string(count) + ' ').append(noun).append(plural_s(count));
}

}  // namespace cleave::engine
