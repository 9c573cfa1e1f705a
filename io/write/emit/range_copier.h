// Moves a range of an input into a part without passing it through this process, where the kernel can.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "write/file/part_file.h"

namespace cleave::io {

struct CopyRange {
  std::shared_ptr<InputFile> input;
  uint64_t input_offset = 0;
  uint64_t offset = 0;  // in the part
  uint64_t size_bytes = 0;

  uint64_t end() const { return offset + size_bytes; }
  bool aligned() const { return (input_offset - offset) % page_bytes == 0; }
  bool leads_into(const CopyRange& next) const {
    return input == next.input && end() == next.offset && input_offset + size_bytes == next.input_offset;
  }
  // From and to are offsets in the part.
  CopyRange slice(uint64_t from, uint64_t to) const {
    return {input, input_offset + (from - offset), from, to - from};
  }
  // The whole blocks in it, which may be none.
  CopyRange blocks() const {
    const uint64_t from = std::min<uint64_t>(round_up(offset, page_bytes), end());
    return slice(from, std::max<uint64_t>(from, end() / page_bytes * page_bytes));
  }
};

// Takes the pieces at the front that make one range of an input, or else those that are in no input,
// for which the range has none.
CopyRange take_range(std::span<const OutputBytes>& pieces, uint64_t offset);

// Whatever the file system refuses to clone or splice is read and written.
class RangeCopier {
 public:
  explicit RangeCopier(PartFile& part) : part_(part), context_(part.writer().context) {}

  // Shares aligned blocks with the input. False if the file system cannot.
  bool try_clone(const CopyRange& blocks);

  void clone(const CopyRange& range);
  void splice(const CopyRange& range);

 private:
  bool open_pipe();
  uint64_t splice_step(const CopyRange& step);
  void read_and_write(const CopyRange& range);
  void require_only_refused(int error);

  PartFile& part_;
  Context& context_;
  PipeEnds pipe_;
  bool can_splice_ = true;
};

}  // namespace cleave::io
