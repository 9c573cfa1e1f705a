// Questions about bitmaps and about bytes.
#include "simd/bits.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "simd/classes.h"

namespace cleave::simd {
namespace {

TEST(Bits, AnswerForEveryRange) {
  const std::vector<size_t> positions = {0, 1, 17, 63, 64, 127, 192, 200, 255};
  uint64_t bits[4] = {};
  for (const size_t at : positions) set_bit(bits, at);

  for (size_t begin = 0; begin <= 256; ++begin) {
    std::vector<size_t> in_range;
    for (size_t end = begin; end <= 256; ++end) {
      SCOPED_TRACE(std::to_string(begin) + " to " + std::to_string(end));
      ASSERT_EQ(count_bits(bits, begin, end), in_range.size());
      ASSERT_EQ(first_bit(bits, begin, end), in_range.empty() ? nowhere : in_range.front());
      ASSERT_EQ(last_bit(bits, begin, end), in_range.empty() ? nowhere : in_range.back());
      for (size_t n = 0; n <= in_range.size() + 1; ++n) {
        ASSERT_EQ(nth_bit(bits, begin, end, n), n >= 1 && n <= in_range.size() ? in_range[n - 1] : nowhere);
      }
      if (std::ranges::binary_search(positions, end)) in_range.push_back(end);
    }
  }
}

TEST(Classes, SeeOneByteAnywhereInsideAndNoneOutside) {
  for (const char byte : {'\0', '\x7f', '\x80', '\xff', ';', '\'', '\r', '\n', ',', '"'}) {
    const bool special = byte == ';' || byte == '\'' || byte == '\r' || byte == '\n';
    for (size_t size = 0; size <= 150; ++size) {
      for (size_t at = 0; at < size + 2; ++at) {
        std::string padded(size + 2, 'a');
        padded[at] = byte;
        const std::string_view text = std::string_view(padded).substr(1, size);
        const bool inside = at >= 1 && at <= size;
        ASSERT_EQ(ascii_prefix_size(text),
                  inside && static_cast<unsigned char>(byte) >= 0x80 ? at - 1 : size);
        ASSERT_EQ(needs_quotes(text, ';', '\''), inside && special);
      }
    }
  }
}

}  // namespace
}  // namespace cleave::simd
