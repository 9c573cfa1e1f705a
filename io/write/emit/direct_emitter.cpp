#include <cstring>
#include <utility>

#include "write/emit/emitters.h"
#include "write/segments.h"

namespace cleave::io {
namespace {

class DirectEmitter final : public Sink {
 public:
  explicit DirectEmitter(std::shared_ptr<PartFile> part)
      : part_(std::move(part)),
        segments_(
            part_->writer().context.buffers(), [](uint64_t) { return direct_segment_bytes; },
            [this](Segment segment) { send(std::move(segment)); }) {
    ++part_->writer().direct_files;
  }
  ~DirectEmitter() override { --part_->writer().direct_files; }

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override {
    segments_.write(offset, pieces);
  }
  void seal(uint64_t size_bytes) override { segments_.seal(size_bytes); }

 private:
  void send(Segment segment) {
    // The last segment is padded to whole blocks, and the file trimmed afterwards.
    const size_t padded_bytes = round_up(segment.size_bytes, page_bytes);
    std::memset(segment.buffer.data() + segment.size_bytes, 0, padded_bytes - segment.size_bytes);
    segment.size_bytes = padded_bytes;
    part_->in_background(part_->writer().direct_writes,
                         [part = part_, whole = std::make_shared<Segment>(std::move(segment))] {
                           const OutputBytes piece{whole->bytes()};
                           part->write_direct(whole->offset, {&piece, 1});
                         });
  }

  std::shared_ptr<PartFile> part_;
  Segments segments_;
};

}  // namespace

std::unique_ptr<Sink> emit_direct(std::shared_ptr<PartFile> part) {
  WriterState& writer = part->writer();
  if (!writer.file_system->has_plain_extents() ||
      writer.direct_files >= writer.context.memory().count(memory_for::filling_segments, direct_segment_bytes,
                                                           writer.threads + 2)) {
    return nullptr;
  }
  part->set_reserve(PartFile::Reserve::inside_size);
  part->file().bypass_cache();
  return std::make_unique<DirectEmitter>(std::move(part));
}

}  // namespace cleave::io
