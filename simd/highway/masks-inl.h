// Bitmaps with one bit for each byte of a stripe, and the arithmetic on them.
// Highway includes this file once for each target, hence the odd guard.
#if defined(CLEAVE_SIMD_MASKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CLEAVE_SIMD_MASKS_INL_H
#undef CLEAVE_SIMD_MASKS_INL_H
#else
#define CLEAVE_SIMD_MASKS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>
#include <string_view>

HWY_BEFORE_NAMESPACE();
namespace cleave::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A stripe and its masks stay in the L1 cache between passes.
inline constexpr size_t stripe_words = 128;
inline constexpr size_t stripe_bytes = stripe_words * 64;

using ByteTag = hn::ScalableTag<uint8_t>;
using WordTag = hn::ScalableTag<uint64_t>;
using Bytes = hn::Vec<ByteTag>;
using Words = hn::Vec<WordTag>;
inline constexpr size_t byte_lanes = hn::MaxLanes(ByteTag());
inline constexpr size_t word_lanes = hn::MaxLanes(WordTag());

HWY_INLINE Words no_bits() { return hn::Zero(WordTag()); }
HWY_INLINE bool any(Words words) { return !hn::AllTrue(WordTag(), hn::Eq(words, no_bits())); }
HWY_INLINE Words without(Words words, Words unwanted) { return hn::AndNot(unwanted, words); }

// One spare vector on each side lets loops run without edge cases. The word before the first stands in
// for the bytes before the stripe.
class Mask {
 public:
  uint64_t* words() { return storage_ + word_lanes; }
  const uint64_t* words() const { return storage_ + word_lanes; }
  uint64_t& operator[](size_t word) { return words()[word]; }
  uint64_t operator[](size_t word) const { return words()[word]; }

  void set_history(bool last) { words()[-1] = static_cast<uint64_t>(last) << 63; }
  uint64_t history() const { return words()[-1] >> 63; }

  HWY_INLINE Words at(size_t word) const { return hn::Load(WordTag(), words() + word); }
  HWY_INLINE Words word_before(size_t word) const { return hn::LoadU(WordTag(), words() + word - 1); }
  HWY_INLINE void put(size_t word, Words value) { hn::Store(value, WordTag(), words() + word); }

  HWY_INLINE void fill(size_t word_count, bool bit) {
    const Words value = hn::Set(WordTag(), bit ? ~uint64_t{0} : 0);
    for (size_t word = 0; word < word_count; word += word_lanes) put(word, value);
  }

  HWY_INLINE bool any_set(size_t word_count) const {
    Words seen = no_bits();
    for (size_t word = 0; word < word_count; word += word_lanes) seen |= at(word);
    return any(seen);
  }

  HWY_INLINE uint64_t count_shared(size_t word_count, const Mask& other) const {
    uint64_t count = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < word_count; ++word) count += hwy::PopCount((*this)[word] & other[word]);
    return count;
  }

  // Says whether there was anything to remove.
  HWY_INLINE bool remove(size_t word_count, const Mask& unwanted) {
    Words removed = no_bits();
    for (size_t word = 0; word < word_count; word += word_lanes) {
      removed |= at(word) & unwanted.at(word);
      put(word, without(at(word), unwanted.at(word)));
    }
    return any(removed);
  }

 private:
  HWY_ALIGN uint64_t storage_[word_lanes + stripe_words + word_lanes];
};

// The positions that lie `Distance` bytes after a set bit.
template <int Distance = 1>
HWY_INLINE Words after(Words words, Words words_before) {
  return hn::ShiftLeft<Distance>(words) | hn::ShiftRight<64 - Distance>(words_before);
}

template <int Distance = 1>
HWY_INLINE Words after(const Mask& mask, size_t word) {
  return after<Distance>(mask.at(word), mask.word_before(word));
}

// The same a word at a time, with the bit that crosses between words in `carry`.
HWY_INLINE uint64_t after(uint64_t word, uint64_t& carry) {
  const uint64_t shifted = word << 1 | carry;
  carry = word >> 63;
  return shifted;
}

// Moves each marker that stands in a run to the first position past that run: an addition's carry does it.
HWY_INLINE uint64_t past_run(uint64_t markers, uint64_t runs, uint64_t& carry) {
  const uint64_t in_runs = markers & runs;
  const uint64_t sum = runs + in_runs + carry;
  carry = (in_runs | (runs & ~sum)) >> 63;
  return (sum | markers) & ~runs;
}

// Bit i of `parity` becomes the XOR of `start` and bits 0 to i of `toggles`. Six shifts over a whole vector
// cost less than a carry-less multiply for each word, and every target has them.
HWY_INLINE void running_parity(const Mask& toggles, size_t word_count, bool start, Mask& parity) {
  for (size_t word = 0; word < word_count; word += word_lanes) {
    Words bits = toggles.at(word);
    bits ^= hn::ShiftLeft<1>(bits);
    bits ^= hn::ShiftLeft<2>(bits);
    bits ^= hn::ShiftLeft<4>(bits);
    bits ^= hn::ShiftLeft<8>(bits);
    bits ^= hn::ShiftLeft<16>(bits);
    bits ^= hn::ShiftLeft<32>(bits);
    parity.put(word, bits);
  }
  uint64_t flip = start ? ~uint64_t{0} : 0;
#pragma GCC unroll 4
  for (size_t word = 0; word < word_count; ++word) {
    const uint64_t bits = parity[word];
    parity[word] = bits ^ flip;
    flip ^= static_cast<uint64_t>(static_cast<int64_t>(bits) >> 63);
  }
}

// A byte to look for, and the mask that is to show where it stands.
struct Search {
  int byte;
  Mask* mask;
};

// A search for spaces and control bytes, and perhaps for one more byte.
template <bool finds_byte>
struct SpaceSearch : Search {};

// What the first pass over a stripe learns besides its searches.
struct StripeFlags {
  bool has_cr = false;
  bool non_ascii = false;
};

// Up to `stripe_bytes` of input. A last, partial word is read from a copy, so nothing past the end is
// touched.
class Stripe {
 public:
  HWY_INLINE void assign(std::string_view bytes) {
    bytes_ = bytes;
    if (const size_t rest = bytes.size() % 64) {
      std::memset(tail_, bytes.back(), sizeof tail_);
      std::memcpy(tail_, bytes.data() + bytes.size() - rest, rest);
    }
  }

  std::string_view bytes() const { return bytes_; }
  size_t word_count() const { return (bytes_.size() + 63) / 64; }

  // Runs the searches in one pass. A caller that ignores the result does not pay for it.
  template <size_t Count, class... Spaces>
  HWY_INLINE StripeFlags find(const Search (&searches)[Count], const Spaces&... spaces) const {
    const ByteTag tag;
    const size_t whole_words = bytes_.size() / 64;
    const auto* bytes = reinterpret_cast<const uint8_t*>(bytes_.data());
    auto crs = hn::FirstN(tag, 0);
    Bytes all = hn::Zero(tag);
#pragma GCC unroll 2
    for (size_t word = 0; word < whole_words; ++word) {
      find_in_word(bytes + word * 64, word, crs, all, searches, spaces...);
    }
    if (bytes_.size() % 64 != 0) find_in_word(tail_, whole_words, crs, all, searches, spaces...);
#pragma GCC unroll 4
    for (const Search& search : searches) clear_past_end(*search.mask);
    (clear_past_end(*spaces.mask), ...);
    return {!hn::AllFalse(tag, crs), !hn::AllFalse(tag, hn::TestBit(all, hn::Set(tag, 0x80)))};
  }

 private:
  static constexpr size_t part_count = 64 / byte_lanes;

  HWY_INLINE void clear_past_end(Mask& mask) const {
    if (const size_t rest = bytes_.size() % 64) mask[bytes_.size() / 64] &= (uint64_t{1} << rest) - 1;
    hn::StoreU(no_bits(), WordTag(), mask.words() + word_count());
  }

  HWY_INLINE static hn::Mask<ByteTag> match(Bytes bytes, const Search& search) {
    return hn::Eq(bytes, hn::Set(ByteTag(), static_cast<uint8_t>(search.byte)));
  }

  template <bool finds_byte>
  HWY_INLINE static hn::Mask<ByteTag> match(Bytes bytes, const SpaceSearch<finds_byte>& search) {
    const auto spaces = hn::Lt(bytes, hn::Set(ByteTag(), ' ' + 1));
    return finds_byte ? hn::Or(spaces, match(bytes, static_cast<const Search&>(search))) : spaces;
  }

  template <class AnySearch>
  HWY_INLINE static void mark(const Bytes (&parts)[part_count], size_t word, const AnySearch& search) {
    auto* bits = reinterpret_cast<uint8_t*>(search.mask->words() + word);
#pragma GCC unroll 4
    for (const Bytes& part : parts) bits += hn::StoreMaskBits(ByteTag(), match(part, search), bits);
  }

  template <size_t Count, class... Spaces>
  HWY_INLINE static void find_in_word(const uint8_t* bytes, size_t word, hn::Mask<ByteTag>& crs, Bytes& all,
                                      const Search (&searches)[Count], const Spaces&... spaces) {
    const ByteTag tag;
    Bytes parts[part_count];
#pragma GCC unroll 4
    for (size_t part = 0; part < part_count; ++part) {
      parts[part] = hn::LoadU(tag, bytes + part * byte_lanes);
      crs = hn::Or(crs, hn::Eq(parts[part], hn::Set(tag, '\r')));
      all = hn::Or(all, parts[part]);
    }
#pragma GCC unroll 4
    for (const Search& search : searches) mark(parts, word, search);
    (mark(parts, word, spaces), ...);
  }

  std::string_view bytes_;
  uint8_t tail_[64];
};

}  // namespace cleave::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
