#include "simd/classes.h"

#include <algorithm>
#include <cstdint>
#include <xsimd/xsimd.hpp>

namespace cleave::simd {
namespace {

using ByteVector = xsimd::batch<int8_t>;

// `matches` takes a batch or a single byte.
template <typename Predicate>
bool any_byte(std::string_view text, Predicate matches) {
  const auto* bytes = reinterpret_cast<const int8_t*>(text.data());
  if (text.size() < ByteVector::size) return std::any_of(bytes, bytes + text.size(), matches);

  // The last batch overlaps the one before it, so no byte past the end is read.
  const size_t last = text.size() - ByteVector::size;
  for (size_t at = 0; at < last; at += ByteVector::size) {
    if (xsimd::any(matches(ByteVector::load_unaligned(bytes + at)))) return true;
  }
  return xsimd::any(matches(ByteVector::load_unaligned(bytes + last)));
}

}  // namespace

size_t ascii_prefix_size(std::string_view bytes) {
  // Several batches share one test, since nearly all text passes.
  constexpr size_t step_bytes = 4 * ByteVector::size;
  const auto* data = reinterpret_cast<const int8_t*>(bytes.data());
  size_t at = 0;
  for (; at + step_bytes <= bytes.size(); at += step_bytes) {
    ByteVector all(0);
#pragma GCC unroll 4
    for (size_t part = 0; part < step_bytes; part += ByteVector::size)
      all |= ByteVector::load_unaligned(data + at + part);
    if (xsimd::any(all < ByteVector(0))) break;
  }
  while (at + ByteVector::size <= bytes.size() &&
         !xsimd::any(ByteVector::load_unaligned(data + at) < ByteVector(0)))
    at += ByteVector::size;
  while (at < bytes.size() && data[at] >= 0) ++at;
  return at;
}

bool has_control(std::string_view bytes) {
  return any_byte(bytes, []<typename Bytes>(Bytes some) {
    return some >= Bytes(0) && some < Bytes(' ') && some != Bytes('\t') && some != Bytes('\r') &&
           some != Bytes('\n');
  });
}

size_t count_byte(std::string_view bytes, char wanted) {
  size_t count = 0;
  // The compiler turns a loop of fixed length, with a sum that fits a byte, into vector code.
  constexpr size_t step_bytes = 240;
  for (; bytes.size() >= step_bytes; bytes.remove_prefix(step_bytes)) {
    uint8_t some = 0;
    for (size_t at = 0; at < step_bytes; ++at) some += bytes[at] == wanted ? 1 : 0;
    count += some;
  }
  return count + static_cast<size_t>(std::ranges::count(bytes, wanted));
}

bool needs_quotes(std::string_view cell, char delimiter, char quote) {
  return any_byte(cell, [=]<typename Bytes>(Bytes some) {
    const auto is = [&](char byte) { return some == Bytes(static_cast<int8_t>(byte)); };
    return is(delimiter) || is(quote) || is('\r') || is('\n');
  });
}

}  // namespace cleave::simd
