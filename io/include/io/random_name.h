// Names that processes choose without hearing of each other.
#pragma once

#include <cstddef>
#include <random>
#include <string>

namespace cleave::io {

// In lower-case hexadecimal.
inline std::string random_name(size_t digits) {
  thread_local std::random_device random;
  std::string name(digits, '0');
  unsigned bits = 0;
  for (size_t at = 0; at < digits; ++at, bits >>= 4U) {
    if (at % 8 == 0) bits = random();
    name[at] = "0123456789abcdef"[bits & 15U];
  }
  return name;
}

}  // namespace cleave::io
