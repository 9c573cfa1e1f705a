#include "input_decoder.h"

#include <algorithm>
#include <utility>

#include "io/shared_buffer.h"
#include "sniffer.h"

namespace cleave::io {
namespace {

constexpr size_t slice_bytes = 64 * KiB;
constexpr size_t most_extent_bytes = 2 * least_room_bytes;

uint64_t interpolate(uint64_t begin, uint64_t end, uint64_t part, uint64_t whole) {
  return part == whole ? end : begin + (end - begin) * part / whole;
}

// Few bytes are copied, so that they do not hold on to a whole buffer.
std::shared_ptr<const char> share_or_copy(Buffer buffer, size_t size_bytes) {
  if (size_bytes < buffer.capacity() / 2) {
    const auto copy = std::make_shared<const std::string>(buffer.data(), size_bytes);
    return {copy, copy->data()};
  }
  return share(std::move(buffer));
}

}  // namespace

void Slicer::feed(Extent extent) {
  extent_stored_begin_ = extent_.stored_end.value_or(0);
  extent_ = std::move(extent);
  used_bytes_ = 0;
}

std::optional<std::string_view> Slicer::next() {
  const size_t size_bytes =
      std::min<uint64_t>(slice_bytes - gathered_bytes_, extent_.size_bytes - used_bytes_);
  const uint64_t skip_bytes = std::exchange(used_bytes_, used_bytes_ + size_bytes);
  const bool complete = gathered_bytes_ + size_bytes == slice_bytes || extent_.last;
  if (complete && gathered_bytes_ == 0 && extent_.bytes) {
    return deliver({extent_.bytes.get() + skip_bytes, size_bytes});
  }
  if (gathered_.capacity() == 0) gathered_ = buffers_.take(slice_bytes);
  copy_from(extent_, skip_bytes, {gathered_.data() + gathered_bytes_, size_bytes});
  gathered_bytes_ += size_bytes;
  if (!complete) return std::nullopt;
  return deliver({gathered_.data(), std::exchange(gathered_bytes_, 0)});
}

std::string_view Slicer::deliver(std::string_view slice) {
  slice_size_bytes_ = slice.size();
  slice_stored_begin_ = slice_stored_end_;
  // An extent with a stored_end has been decoded once already: it is text from a compressed file.
  slice_stored_end_ = extent_.stored_end ? interpolate(extent_stored_begin_, *extent_.stored_end, used_bytes_,
                                                       extent_.size_bytes)
                                         : extent_.offset + used_bytes_;
  return slice;
}

uint64_t Slicer::stored_position(size_t left_bytes) const {
  return interpolate(slice_stored_begin_, slice_stored_end_, slice_size_bytes_ - left_bytes,
                     slice_size_bytes_);
}

std::optional<Extent> InputDecoder::next() {
  if (output_.capacity() == 0) {
    output_ = context_.buffers().take(most_extent_bytes);
    room_ = {output_.data(), most_extent_bytes};
  }
  while (room_.size() >= least_room_bytes) {
    if (wants_slice_) {
      context_.check_cancelled();
      const std::optional<std::string_view> slice = slicer_.next();
      if (!slice) return std::nullopt;
      slice_ = *slice;
      if (!decoder_) decoder_ = format_.open(slice_, path_);
      if (slice_.empty()) {
        decoder_->finish(room_);
        return seal(true);
      }
    }
    decoder_->decode(slice_, room_);
    wants_slice_ = slice_.empty() && !room_.empty();
  }
  return seal(false);
}

Extent InputDecoder::seal(bool last) {
  const size_t size_bytes = most_extent_bytes - room_.size();
  return {.input = input_,
          .offset = std::exchange(offset_, offset_ + size_bytes),
          .size_bytes = size_bytes,
          .last = last,
          .bytes = share_or_copy(std::move(output_), size_bytes),
          .stored_end = slicer_.stored_position(slice_.size())};
}

}  // namespace cleave::io
