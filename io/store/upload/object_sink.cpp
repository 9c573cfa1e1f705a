#include "store/upload/object_sink.h"

#include <fmt/core.h>

#include "write/segments.h"

namespace cleave::io::store {
namespace {

constexpr size_t largest_in_memory_bytes = 16 * MiB;

class ObjectSink final : public Sink {
 public:
  ObjectSink(Uploads& uploads, const std::string& name, const PartHint& hint, bool may_hold)
      : uploads_(uploads),
        upload_(uploads.add(name)),
        may_hold_(may_hold),
        sizes_(uploads.object_for(name).bucket->limits(), hint.expected_bytes),
        share_(hint.one_of_many_open ? uploads.transfers().gathering.try_take(sizes_.size_of(0))
                                     : Budget::Reservation()),
        spool_from_(hint.one_of_many_open && !share_ ? 0
                                                     : sizes_.end_of_segments_up_to(largest_in_memory_bytes)),
        in_memory_(
            uploads.transfers().context.buffers(), [this](uint64_t index) { return sizes_.size_of(index); },
            [this](Segment segment) { send(std::move(segment)); }),
        spooled_(uploads.transfers().spool, sizes_,
                 [this](SpooledSegment segment) { send(std::move(segment)); }) {}

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override {
    const uint64_t end = offset + total_bytes(pieces);
    if (end > capacity_bytes_) {
      throw Error(Code::limit, uploads_.object_for(upload_.name).url(),
                  fmt::format("is larger than the {} bytes that its upload can hold", capacity_bytes_),
                  "split it with --size");
    }
    if (end <= spool_from_) return in_memory_.write(offset, pieces);
    OutputCursor cursor(pieces);
    while (offset < spool_from_) {
      const OutputBytes piece{cursor.take(spool_from_ - offset)};
      in_memory_.write(offset, {&piece, 1});
      offset += piece.bytes.size();
    }
    spooled_.write(offset, cursor);
  }

  void seal(uint64_t size_bytes) override {
    in_memory_.seal(std::min(size_bytes, spool_from_));
    spooled_.seal(size_bytes);
    share_.reset();
    upload_.size_bytes = size_bytes;
  }

 private:
  void send(Segment segment) {
    if (may_hold_ && segment.index == 0 && segment.size_bytes < sizes_.size_of(0)) {
      upload_.whole = segment.bytes();
      return;
    }
    // The budget counts bytes, so a short segment must not keep a whole one's buffer.
    if (segment.size_bytes <= segment.buffer.capacity() / 4 * 3) {
      const auto bytes = std::make_shared<std::string>(segment.bytes());
      segment.buffer = {};
      return uploads_.send(upload_, {segment.index, Body(*bytes), bytes});
    }
    const auto kept = std::make_shared<Segment>(std::move(segment));
    uploads_.send(upload_, {kept->index, Body(kept->bytes()), kept});
  }

  void send(SpooledSegment segment) {
    const std::shared_ptr<Spool::Region> region = std::move(segment.region);
    const auto read = [from = region.get()](size_t offset, std::span<char> into) {
      from->read(offset, into);
    };
    uploads_.send(upload_, {segment.index, Body(segment.size_bytes, read), region});
  }

  Uploads& uploads_;
  Upload& upload_;
  const bool may_hold_;
  const SegmentSizes sizes_;
  const uint64_t capacity_bytes_ = sizes_.capacity_bytes();
  Budget::Reservation share_;
  const uint64_t spool_from_;  // the offset from which segments are gathered on disk
  Segments in_memory_;
  SpooledSegments spooled_;
};

}  // namespace

std::unique_ptr<Sink> open_object_sink(Uploads& uploads, const std::string& name, const PartHint& hint,
                                       bool may_hold) {
  return std::make_unique<ObjectSink>(uploads, name, hint, may_hold);
}

}  // namespace cleave::io::store
