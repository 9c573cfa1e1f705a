// Turns the stored extents of one input, or of one run of it, into decoded ones.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "sniffer.h"

namespace cleave::io {

// A decoder is always offered 64 KiB at a time, whatever the size of the extents. Where its output is divided
// depends on what it is offered, and that must not depend on how a pipe happened to deliver the bytes.
class InputDecoder {
 public:
  InputDecoder(Context& context, const SniffedExtent& first, const std::string& path);

  size_t input() const { return stored_.extent.input; }
  // Only at the start, and after next() has given nothing.
  void feed(SniffedExtent stored);
  // Nothing where it must be fed first. The caller fills in `offset`.
  std::optional<Extent> next();
  // It has reached the end of the input, or the end of a run that is a true boundary.
  bool is_done() const { return is_done_; }

 private:
  bool load_offer();
  Extent seal(bool last);

  Context& context_;
  std::unique_ptr<Decoder> decoder_;
  bool is_done_ = false;

  SniffedExtent stored_;
  uint64_t used_bytes_ = 0;  // of stored_
  Buffer gathered_;          // for an offer that is not loaded, or not in one extent
  size_t gathered_bytes_ = 0;

  std::string_view offer_;  // what the decoder has yet to take
  bool wants_offer_ = true;
  size_t offered_bytes_ = 0;
  uint64_t offer_stored_begin_ = 0;
  uint64_t offer_stored_end_;

  Buffer output_;
  std::span<char> room_;  // the rest of output_
};

}  // namespace cleave::io
