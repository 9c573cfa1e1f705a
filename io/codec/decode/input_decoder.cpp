#include "input_decoder.h"

#include <algorithm>
#include <utility>

#include "io/shared_buffer.h"

namespace cleave::io {
namespace {

constexpr size_t offer_bytes = 64 * KiB;
constexpr size_t most_extent_bytes = 2 * least_room_bytes;

// A short result is copied, so that it does not hold on to a whole buffer.
std::shared_ptr<const char> share_or_copy(Buffer buffer, size_t size_bytes) {
  if (size_bytes < buffer.capacity() / 2) {
    const auto copy = std::make_shared<const std::string>(buffer.data(), size_bytes);
    return {copy, copy->data()};
  }
  return share(std::move(buffer));
}

}  // namespace

InputDecoder::InputDecoder(Context& context, const SniffedExtent& first, const std::string& path)
    : context_(context),
      decoder_(first.decoders->open(first.mark, path, first.extent.offset)),
      offer_stored_end_(first.stored_begin) {}

void InputDecoder::feed(SniffedExtent stored) {
  stored_ = std::move(stored);
  used_bytes_ = 0;
}

std::optional<Extent> InputDecoder::next() {
  if (output_.capacity() == 0) {
    output_ = context_.buffers().take(most_extent_bytes);
    room_ = {output_.data(), most_extent_bytes};
  }
  while (room_.size() >= least_room_bytes) {
    if (wants_offer_ && !load_offer()) {
      is_done_ = stored_.extent.last || (stored_.ends_run && decoder_->at_boundary());
      if (!is_done_) return std::nullopt;
      decoder_->finish(room_);
      return seal(stored_.extent.last);
    }
    decoder_->decode(offer_, room_);
    wants_offer_ = offer_.empty() && !room_.empty();
  }
  return seal(false);
}

// False once the extent is used up.
bool InputDecoder::load_offer() {
  context_.check_cancelled();
  const Extent& extent = stored_.extent;
  const size_t size_bytes =
      std::min<uint64_t>(offer_bytes - gathered_bytes_, extent.size_bytes - used_bytes_);
  if (gathered_bytes_ + size_bytes == 0) return false;
  const uint64_t skip_bytes = std::exchange(used_bytes_, used_bytes_ + size_bytes);
  const bool complete = gathered_bytes_ + size_bytes == offer_bytes || extent.last || stored_.ends_run;
  if (complete && gathered_bytes_ == 0 && extent.bytes) {
    offer_ = {extent.bytes.get() + skip_bytes, size_bytes};
  } else {
    if (gathered_.capacity() == 0) gathered_ = context_.buffers().take(offer_bytes);
    copy_from(extent, skip_bytes, {gathered_.data() + gathered_bytes_, size_bytes});
    gathered_bytes_ += size_bytes;
    if (!complete) return false;
    offer_ = {gathered_.data(), std::exchange(gathered_bytes_, 0)};
  }
  offered_bytes_ = offer_.size();
  offer_stored_begin_ = offer_stored_end_;
  offer_stored_end_ = interpolate(stored_.stored_begin, stored_.stored_end, used_bytes_, extent.size_bytes);
  return true;
}

Extent InputDecoder::seal(bool last) {
  const size_t size_bytes = most_extent_bytes - room_.size();
  return {.input = input(),
          .size_bytes = size_bytes,
          .last = last,
          .bytes = share_or_copy(std::move(output_), size_bytes),
          .stored_end = last ? stored_.stored_end
                             : interpolate(offer_stored_begin_, offer_stored_end_,
                                           offered_bytes_ - offer_.size(), offered_bytes_)};
}

}  // namespace cleave::io
