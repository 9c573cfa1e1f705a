// Walks through pieces in steps that pay no heed to where one ends and the next begins.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "io/sink.h"

namespace cleave::io {

inline size_t total_bytes(std::span<const OutputBytes> pieces) {
  size_t total = 0;
  for (const OutputBytes& piece : pieces) total += piece.bytes.size();
  return total;
}

class OutputCursor {
 public:
  explicit OutputCursor(std::span<const OutputBytes> pieces) : pieces_(pieces) { skip(0); }

  bool done() const { return pieces_.empty(); }

  // The next bytes of one piece: at most `most_bytes`, and at least one.
  std::string_view take(size_t most_bytes) {
    const std::string_view bytes = pieces_.front().bytes.substr(used_bytes_, most_bytes);
    skip(bytes.size());
    return bytes;
  }

  void skip(size_t size_bytes) {
    used_bytes_ += size_bytes;
    while (!done() && used_bytes_ >= pieces_.front().bytes.size()) {
      used_bytes_ -= pieces_.front().bytes.size();
      pieces_ = pieces_.subspan(1);
    }
  }

  // Fills `into` as far as the pieces reach, and returns how far that is.
  size_t copy_to(std::span<char> into) {
    size_t copied = 0;
    while (!done() && copied < into.size()) {
      const std::string_view bytes = take(into.size() - copied);
      std::copy(bytes.begin(), bytes.end(), into.data() + copied);
      copied += bytes.size();
    }
    return copied;
  }

 private:
  std::span<const OutputBytes> pieces_;
  size_t used_bytes_ = 0;  // of the first piece
};

}  // namespace cleave::io
