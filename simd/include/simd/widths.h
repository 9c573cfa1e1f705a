// How wide and how long the records of a scanned text are.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cleave::simd {

// From the scanner's two bitmaps of `size_bytes` bytes. Sets a bit in `uneven` where a record starts that has
// another number of fields than `width`, and returns the size of the longest record.
size_t mark_uneven_records(const uint64_t* ends, const uint64_t* delimiters, size_t size_bytes, size_t width,
                           uint64_t* uneven);

}  // namespace cleave::simd
