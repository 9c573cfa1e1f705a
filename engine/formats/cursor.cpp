#include "formats/cursor.h"

#include <algorithm>

namespace cleave::engine {

std::optional<size_t> Cursor::next_input() {
  if (!input_ended_) source_->skip_input();
  waiting_.clear();
  std::optional<io::Extent> first = source_->next();
  input_ended_ = !first || first->last;
  if (!first) return std::nullopt;
  decoded_ = first->stored_end.has_value();
  stored_offset_ = static_cast<double>(first->offset);
  return waiting_.emplace_back(std::move(*first)).input;
}

void Cursor::pull() {
  io::Extent extent = source_->next().value();
  input_ended_ = extent.last;
  if (extent.size_bytes != 0 || waiting_.empty()) return waiting_.push_back(std::move(extent));
  waiting_.back().last = extent.last;
  waiting_.back().stored_end = extent.stored_end;
}

Cursor::Head Cursor::peek(size_t size_bytes) {
  // One byte more than is asked for shows whether the input goes on.
  uint64_t available = 0;
  for (size_t index = 0; available <= size_bytes; available += waiting_[index++].size_bytes) {
    if (index == waiting_.size() && !input_ended_) pull();
    if (index == waiting_.size()) break;
  }
  const size_t size = std::min<uint64_t>(size_bytes, available);
  if (size == 0) return {{}, available == 0};
  const io::Extent& front = waiting_.front();
  if (front.bytes && front.size_bytes >= size) return {{front.bytes.get(), size}, size == available};
  joined_.resize(size);
  std::span<char> rest(joined_);
  for (size_t index = 0; !rest.empty(); ++index) {
    const size_t some = std::min<uint64_t>(rest.size(), waiting_[index].size_bytes);
    copy_bytes(waiting_[index], rest.first(some));
    rest = rest.subspan(some);
  }
  return {joined_, size == available};
}

io::Extent Cursor::take(uint64_t most_bytes, bool eager) {
  if (waiting_.empty()) pull();
  if (!eager && waiting_.size() == 1 && !input_ended_ && waiting_.front().size_bytes <= most_bytes) pull();
  io::Extent& front = waiting_.front();
  const auto stored_end = static_cast<double>(front.stored_end.value_or(front.offset + front.size_bytes));
  if (front.size_bytes <= most_bytes) {
    stored_offset_ = stored_end;
    io::Extent taken = std::move(front);
    waiting_.pop_front();
    return taken;
  }
  stored_offset_ +=
      (stored_end - stored_offset_) * static_cast<double>(most_bytes) / static_cast<double>(front.size_bytes);
  io::Extent taken = front;
  taken.size_bytes = most_bytes;
  taken.last = false;
  front.offset += most_bytes;
  front.size_bytes -= most_bytes;
  if (front.bytes) front.bytes = {taken.bytes, taken.bytes.get() + most_bytes};
  return taken;
}

void Cursor::skip(uint64_t size_bytes) {
  while (size_bytes > 0) size_bytes -= take(size_bytes).size_bytes;
}

}  // namespace cleave::engine
