// Picks out the records of a scanned text that deserve a closer look.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace cleave::simd {

struct UsualRecord {
  size_t width = 1;
  std::array<bool, 256> is_odd_start{};  // by its first byte
};

// From the scanner's two bitmaps of `text`. Sets a bit in `odd` where a record starts that has another number
// of fields, or an odd first byte. Returns the size of the longest record.
size_t mark_odd_records(std::string_view text, const uint64_t* ends, const uint64_t* delimiters,
                        const UsualRecord& usual, uint64_t* odd);

}  // namespace cleave::simd
