#include "simd/bits.h"

#include <algorithm>
#include <array>

#include "simd/widths.h"

namespace cleave::simd {
namespace {

// The bits of a word from position `begin` on, and those before position `end`.
uint64_t from(size_t begin) { return ~uint64_t{0} << (begin % 64); }
uint64_t before(size_t end) { return ~uint64_t{0} >> (63 - (end - 1) % 64); }

// x86-64's baseline has no POPCNT, so `work` is compiled with and without it. An ifunc would do the same,
// but its resolver runs before ThreadSanitizer is ready.
#if defined(__x86_64__) && !defined(__POPCNT__)
template <typename Work>
[[gnu::target("popcnt"), gnu::flatten]] auto with_popcnt_instruction(Work work) {
  return work();
}

template <typename Work>
auto with_best_popcount(Work work) {
  return __builtin_cpu_supports("popcnt") ? with_popcnt_instruction(work) : work();
}
#else
template <typename Work>
auto with_best_popcount(Work work) {
  return work();
}
#endif

}  // namespace

size_t last_bit(const uint64_t* bits, size_t begin, size_t end) {
  while (begin < end) {
    const size_t index = (end - 1) / 64;
    if (const uint64_t word = bits[index] & before(end)) {
      const size_t found = index * 64 + 63 - static_cast<size_t>(std::countl_zero(word));
      return found >= begin ? found : nowhere;
    }
    end = index * 64;
  }
  return nowhere;
}

uint64_t count_bits(const uint64_t* bits, size_t begin, size_t end) {
  if (begin >= end) return 0;
  return with_best_popcount([=] {
    const size_t last = (end - 1) / 64;
    uint64_t count = 0;
    uint64_t word = bits[begin / 64] & from(begin);
    for (size_t index = begin / 64; index < last; word = bits[++index]) count += std::popcount(word);
    return count + std::popcount(word & before(end));
  });
}

size_t nth_bit(const uint64_t* bits, size_t begin, size_t end, uint64_t n) {
  if (begin >= end || n == 0) return nowhere;
  return with_best_popcount([=] {
    const size_t last = (end - 1) / 64;
    size_t index = begin / 64;
    uint64_t word = bits[index] & from(begin);
    uint64_t to_skip = n - 1;
    while (to_skip >= static_cast<uint64_t>(std::popcount(word))) {
      if (index == last) return nowhere;
      to_skip -= std::popcount(word);
      word = bits[++index];
    }
    for (; to_skip > 0; --to_skip) word &= word - 1;
    const size_t found = index * 64 + static_cast<size_t>(std::countr_zero(word));
    return found < end ? found : nowhere;
  });
}

// Lists the ends of a stretch first, storing one for every word whether it has any or not: a branch on that
// could not be predicted.
size_t mark_odd_records(std::string_view text, const uint64_t* ends, const uint64_t* delimiters,
                        const UsualRecord& usual, uint64_t* odd) {
  return with_best_popcount([=, &usual] {
    constexpr size_t stretch_words = 16;
    struct End {
      size_t past;
      size_t delimiters_before;
    };
    std::array<End, stretch_words * 64 + 1> found;
    size_t longest_bytes = 0;
    End previous{0, 0};
    size_t seen = 0;
    for (size_t word = 0, words = (text.size() + 63) / 64; word < words;) {
      size_t count = 0;
      for (const size_t stop = std::min(words, word + stretch_words); word < stop; ++word) {
        uint64_t rest = ends[word];
        do {
          const uint64_t through = rest ^ (rest - 1);
          found[count] = {word * 64 + std::popcount(through),
                          seen + std::popcount(delimiters[word] & through)};
          count += rest != 0 ? 1 : 0;
          rest &= rest - 1;
        } while (rest != 0);
        seen += std::popcount(delimiters[word]);
      }
      for (size_t at = 0; at < count; previous = found[at++]) {
        longest_bytes = std::max(longest_bytes, found[at].past - previous.past);
        const size_t fields = found[at].delimiters_before - previous.delimiters_before + 1;
        if (fields != usual.width || usual.is_odd_start[static_cast<unsigned char>(text[previous.past])])
          set_bit(odd, previous.past);
      }
    }
    return longest_bytes;
  });
}

}  // namespace cleave::simd
