// Gathers writes that come in any order into whole segments, as direct I/O and multipart uploads need.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string_view>

#include "cleave/error.hpp"
#include "io/buffer.h"
#include "io/sink.h"

namespace cleave::io {

struct Segment {
  uint64_t index = 0;  // from 0
  uint64_t offset = 0;
  size_t size_bytes = 0;
  Buffer buffer;

  std::string_view bytes() const { return {buffer.data(), size_bytes}; }
};

// Holds a buffer for each segment that is partly written, so few while writes come roughly in order.
class Segments {
 public:
  using SizeOf = std::function<size_t(uint64_t index)>;
  // Runs on the thread that completed the segment, with no lock held: waiting in it slows the writers down.
  using Receive = std::function<void(Segment)>;

  Segments(BufferPool& pool, SizeOf size_of, Receive receive);

  // As Sink::write.
  void write(uint64_t offset, std::span<const OutputBytes> pieces);
  // Hands over the last segment, which is short. There is none where `size_bytes` ends a whole one, or is 0.
  void seal(uint64_t size_bytes);

 private:
  struct Open {
    Segment segment;
    size_t filled_bytes = 0;
  };

  Open& open_at(uint64_t offset);
  void count_filled(Open& open, size_t size_bytes);

  BufferPool& pool_;
  SizeOf size_of_;
  Receive receive_;
  std::mutex mutex_;
  std::map<uint64_t, Open> open_;  // by the offset where each ends
  uint64_t next_index_ = 0;
  uint64_t next_offset_ = 0;
};

Error not_written_once();

}  // namespace cleave::io
