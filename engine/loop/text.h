// Bytes together with the bitmap of where their records end.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "io/buffer.h"
#include "simd/bits.h"

namespace cleave::engine {

// A run of whole records. Positions count from `data`, in bytes and in bits of `ends` alike.
struct Records {
  const char* data = nullptr;
  const uint64_t* ends = nullptr;
  size_t begin = 0;
  size_t end = 0;
  uint64_t count = 0;

  bool empty() const { return begin == end; }
  size_t size_bytes() const { return end - begin; }
  std::string_view bytes() const { return {data + begin, end - begin}; }

  // Each of these gives a position between two records, or `begin` or `end`.
  size_t after_records(uint64_t n) const {
    return n >= count ? end : n == 0 ? begin : simd::nth_bit(ends, begin, end, n) + 1;
  }
  size_t boundary_up_to(size_t at) const {
    const size_t last = at >= end ? end - 1 : simd::last_bit(ends, begin, at);
    return last == simd::nowhere || empty() ? begin : last + 1;
  }
  size_t boundary_after(size_t at) const { return at >= end ? end : simd::first_bit(ends, at, end) + 1; }

  Records before(size_t cut) const {
    return {data, ends, begin, cut, cut == end ? count : simd::count_bits(ends, begin, cut)};
  }
  void drop(const Records& front) {
    begin = front.end;
    count -= front.count;
  }
};

// Rows and their bytes, without a header and before compression.
struct Amount {
  uint64_t rows = 0;
  uint64_t bytes = 0;

  Amount operator+(Amount more) const { return {rows + more.rows, bytes + more.bytes}; }
  Amount& operator+=(Amount more) { return *this = *this + more; }
};

inline Amount amount_of(const Records& records) { return {records.count, records.size_bytes()}; }

class Text {
 public:
  // May be read or written past the capacity, so that short cells are copied in one move.
  static constexpr size_t slack_bytes = 64;

  Text() = default;
  Text(io::BufferPool& pool, size_t capacity)
      : capacity_(io::round_up(capacity, 64)),
        buffer_(pool.take(capacity_ + slack_bytes + capacity_ / 8 + 8)) {}

  size_t capacity() const { return capacity_; }
  char* data() const { return buffer_.data(); }
  uint64_t* ends() const { return reinterpret_cast<uint64_t*>(buffer_.data() + capacity_ + slack_bytes); }
  std::string_view bytes(size_t begin, size_t end) const { return {data() + begin, end - begin}; }
  Records records(size_t begin, size_t end, uint64_t count) const {
    return {data(), ends(), begin, end, count};
  }

  // `begin` and `end` are rounded outwards to whole words.
  void clear_ends(size_t begin, size_t end) const {
    std::memset(ends() + begin / 64, 0, ((end + 63) / 64 - begin / 64) * 8);
  }
  // Copies bytes and their ends. Both starts are multiples of 64.
  void copy_from(const Text& other, size_t begin, size_t end, size_t to) const {
    std::memcpy(data() + to, other.data() + begin, end - begin);
    std::memcpy(ends() + to / 64, other.ends() + begin / 64, (end - begin + 63) / 64 * 8);
  }

 private:
  size_t capacity_ = 0;
  io::Buffer buffer_;
};

// Writes records one after another into a Text that grows.
class TextBuilder {
 public:
  TextBuilder(io::BufferPool& pool, size_t capacity) : pool_(pool), text_(pool, capacity) {
    text_.clear_ends(0, text_.capacity());
  }

  // Where the next record goes, with room for `size_bytes`.
  char* reserve(size_t size_bytes) {
    if (size_ + size_bytes > text_.capacity()) {
      Text larger(pool_, size_ + size_ / 2 + size_bytes);
      larger.clear_ends(0, larger.capacity());
      larger.copy_from(text_, 0, size_, 0);
      text_ = std::move(larger);
    }
    return text_.data() + size_;
  }

  void end_record(size_t size_bytes) {
    size_ += size_bytes;
    simd::set_bit(text_.ends(), size_ - 1);
    ++count_;
  }

  uint64_t count() const { return count_; }
  Records records() const { return text_.records(0, size_, count_); }
  Text release() { return std::move(text_); }

 private:
  io::BufferPool& pool_;
  Text text_;
  size_t size_ = 0;
  uint64_t count_ = 0;
};

}  // namespace cleave::engine
