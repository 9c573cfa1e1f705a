// Walks a source one input at a time, and can look at an input's start before taking it.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/source.h"

namespace cleave::engine {

class Cursor {
 public:
  explicit Cursor(std::unique_ptr<io::Source> source) : source_(std::move(source)) {}

  // Moves to the next input, passing over the rest of this one. Returns its index.
  std::optional<size_t> next_input();

  struct Head {
    std::string_view bytes;  // valid until the cursor is used again
    bool whole = false;      // the input has no more
  };
  // The next `size_bytes` of this input, or all that is left of it.
  Head peek(size_t size_bytes);

  // Up to `most_bytes` of this input. Unless `eager`, the result is `last` if no byte follows it.
  io::Extent take(uint64_t most_bytes, bool eager = false);
  void skip(uint64_t size_bytes);

  bool at_input_end() const { return input_ended_ && waiting_.empty(); }
  // Whether this input's bytes are not those stored: it is compressed, or in another encoding.
  bool decoded() const { return decoded_; }
  // How far into the stored bytes of this input the cursor is; an estimate where it is decoded.
  double stored_offset() const { return stored_offset_; }

 private:
  void pull();

  std::unique_ptr<io::Source> source_;
  std::deque<io::Extent> waiting_;
  bool input_ended_ = true;
  bool decoded_ = false;
  double stored_offset_ = 0;
  std::string joined_;
};

}  // namespace cleave::engine
