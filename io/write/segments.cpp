#include "write/segments.h"

#include <utility>

#include "cleave/error.hpp"
#include "write/piece_cursor.h"

namespace cleave::io {

Error not_written_once() { return {Code::internal, "", "the writes to a part overlap or leave a gap"}; }

Segments::Segments(BufferPool& pool, SizeOf size_of, Receive receive)
    : pool_(pool), size_of_(std::move(size_of)), receive_(std::move(receive)) {}

void Segments::write(uint64_t offset, std::span<const OutputBytes> pieces) {
  OutputCursor cursor(pieces);
  while (!cursor.done()) {
    // The segment stays put during the copy, since it cannot be complete before that is counted.
    Open& open = open_at(offset);
    const std::span<char> whole(open.segment.buffer.data(), open.segment.size_bytes);
    const size_t copied = cursor.copy_to(whole.subspan(offset - open.segment.offset));
    offset += copied;
    count_filled(open, copied);
  }
}

void Segments::seal(uint64_t size_bytes) {
  if (open_.empty() && size_bytes == next_offset_) return;
  if (open_.size() != 1) throw not_written_once();
  auto [last, filled_bytes] = std::move(open_.begin()->second);
  open_.clear();
  if (last.offset + filled_bytes != size_bytes) throw not_written_once();
  last.size_bytes = filled_bytes;
  receive_(std::move(last));
}

Segments::Open& Segments::open_at(uint64_t offset) {
  const std::lock_guard lock(mutex_);
  while (next_offset_ <= offset) {
    const size_t size_bytes = size_of_(next_index_);
    open_.emplace(next_offset_ + size_bytes, Open{{next_index_, next_offset_, size_bytes, {}}});
    ++next_index_;
    next_offset_ += size_bytes;
  }
  const auto found = open_.upper_bound(offset);
  if (found == open_.end() || found->second.segment.offset > offset) throw not_written_once();
  Segment& segment = found->second.segment;
  if (segment.buffer.data() == nullptr) segment.buffer = pool_.take(segment.size_bytes);
  return found->second;
}

void Segments::count_filled(Open& open, size_t size_bytes) {
  std::unique_lock lock(mutex_);
  open.filled_bytes += size_bytes;
  if (open.filled_bytes < open.segment.size_bytes) return;
  Segment whole = std::move(open.segment);
  open_.erase(whole.offset + whole.size_bytes);
  lock.unlock();
  receive_(std::move(whole));
}

}  // namespace cleave::io
