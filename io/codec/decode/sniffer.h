// Tells from its first bytes how each input is encoded, and cuts it where a new decoder can start.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "decoder.h"
#include "io/source.h"

namespace cleave::io {

using DecoderFactories = std::vector<std::unique_ptr<DecoderFactory>>;

struct SniffedExtent {
  Extent extent;
  DecoderFactory* decoders = nullptr;  // null: the input passes as it is
  std::string mark;
  // Where the extent lies in the stored input. Not its offset, if it has been decompressed already.
  uint64_t stored_begin = 0;
  uint64_t stored_end = 0;
  bool ends_run = false;  // a boundary seems to follow; the extent may then be empty
};

// Copies the bytes of `extent` that follow the first `skip_bytes`, loaded or not.
void copy_from(const Extent& extent, uint64_t skip_bytes, std::span<char> into);

inline uint64_t interpolate(uint64_t begin, uint64_t end, uint64_t part, uint64_t whole) {
  if (end - begin == whole) return begin + part;  // the product could overflow for a large file
  return part == whole ? end : begin + (end - begin) * part / whole;
}

// Where it cuts depends only on an input's bytes, not on the extents in which they arrive.
class Sniffer {
 public:
  Sniffer(std::unique_ptr<Source> source, DecoderFactories factories)
      : source_(std::move(source)), factories_(std::move(factories)) {}

  std::optional<SniffedExtent> next();
  // Does nothing if all of `input` has been handed over.
  void skip(size_t input);

  // The input that the next extent will come from, and whether it will be its first.
  size_t next_input() const { return next_input_; }
  bool between_inputs() const { return between_inputs_; }
  // Whether a run has ended inside the current input.
  bool has_cut() const { return !between_inputs_ && walk_.run_begin != 0; }

 private:
  struct Walk {
    std::unique_ptr<FrameWalker> walker;
    FrameWalker::Hop hop;  // that led to `header_offset`
    uint64_t header_offset = 0;
    std::string header;  // as much of it as has arrived
    uint64_t run_begin = 0;
  };

  void begin_input(const Extent& first);
  void read_mark(const Extent& first);
  std::optional<uint64_t> find_cut(const Extent& extent, uint64_t end);
  void cut(SniffedExtent& sniffed);

  std::unique_ptr<Source> source_;
  DecoderFactories factories_;
  std::deque<Extent> held_;  // read to complete a mark, or left over from a cut
  size_t next_input_ = 0;
  bool between_inputs_ = true;

  // Of the current input.
  DecoderFactory* decoders_ = nullptr;
  std::string mark_;
  uint64_t stored_end_ = 0;
  Walk walk_;
};

}  // namespace cleave::io
