#include "sniffer.h"

#include <algorithm>
#include <array>

namespace cleave::io {
namespace {

// A shorter run is not worth handing to another thread.
constexpr uint64_t least_run_bytes = 256 * KiB;
// An extent may be a whole large file, whose decoding must not wait until all of it has been walked.
constexpr uint64_t most_walked_bytes = 4 * MiB;

}  // namespace

void copy_from(const Extent& extent, uint64_t skip_bytes, std::span<char> into) {
  copy_bytes(extent, into, skip_bytes);
  if (!extent.bytes && !into.empty()) extent.file->require_unchanged();
}

std::optional<SniffedExtent> Sniffer::next() {
  std::optional<Extent> extent = held_.empty() ? source_->next() : std::move(held_.front());
  if (!held_.empty()) held_.pop_front();
  if (!extent) return std::nullopt;
  if (between_inputs_) begin_input(*extent);
  const uint64_t stored_end = extent->stored_end.value_or(extent->offset + extent->size_bytes);
  SniffedExtent sniffed{std::move(*extent), decoders_, mark_, stored_end_, stored_end};
  if (walk_.walker) cut(sniffed);
  stored_end_ = sniffed.stored_end;
  between_inputs_ = sniffed.extent.last;
  next_input_ = sniffed.extent.input + (between_inputs_ ? 1 : 0);
  return sniffed;
}

void Sniffer::skip(size_t input) {
  if (between_inputs_ || input != next_input_) return;
  if (held_.empty() || !held_.back().last) source_->skip_input();
  held_.clear();
  between_inputs_ = true;
  ++next_input_;
}

void Sniffer::begin_input(const Extent& first) {
  if (decoders_ != nullptr) walk_ = {};
  decoders_ = nullptr;
  stored_end_ = 0;
  if (first.offset != 0) return;
  read_mark(first);
  const auto found = std::ranges::find_if(factories_, [&](const auto& it) { return it->recognises(mark_); });
  if (found == factories_.end()) return;
  decoders_ = found->get();
  if (!first.last || first.size_bytes > least_run_bytes) walk_.walker = decoders_->walker(mark_);
}

void Sniffer::read_mark(const Extent& first) {
  mark_.clear();
  for (const Extent* extent = &first;; extent = &held_.back()) {
    const size_t known_bytes = mark_.size();
    mark_.resize(std::min<uint64_t>(mark_bytes, known_bytes + extent->size_bytes));
    copy_from(*extent, 0, std::span(mark_).subspan(known_bytes));
    // No mark has a line feed, so a short line from a slow pipe need not wait for the next.
    if (extent->last || mark_.size() == mark_bytes || mark_.find('\n') != std::string::npos) return;
    std::optional<Extent> more = source_->next();
    if (!more) return;
    held_.push_back(std::move(*more));
  }
}

// Walks through `extent` up to the offset `end`, and stops at the first boundary that ends a run.
std::optional<uint64_t> Sniffer::find_cut(const Extent& extent, uint64_t end) {
  std::array<char, 512> window{};  // so that headers that lie close together share one read
  uint64_t window_begin = 0;
  uint64_t window_end = 0;
  while (walk_.walker && walk_.header_offset + walk_.header.size() < end) {
    if (walk_.hop.is_boundary && walk_.header_offset - walk_.run_begin >= least_run_bytes) {
      return walk_.run_begin = walk_.header_offset;
    }
    const uint64_t at = walk_.header_offset + walk_.header.size();
    const size_t size_bytes = std::min<uint64_t>(walk_.hop.header_bytes - walk_.header.size(), end - at);
    if (size_bytes != 0) {
      if (at + size_bytes > window_end) {
        window_begin = at;
        window_end = std::min(at + window.size(), end);
        copy_bytes(extent, std::span(window).first(window_end - at), at - extent.offset);
      }
      walk_.header.append(window.data() + (at - window_begin), size_bytes);
    }
    if (walk_.header.size() < walk_.hop.header_bytes) break;
    const std::optional<FrameWalker::Hop> hop = walk_.walker->hop(walk_.header);
    if (!hop) walk_.walker.reset();
    walk_.hop = hop.value_or(FrameWalker::Hop{});
    walk_.header_offset += walk_.hop.distance_bytes;
    walk_.header.clear();
  }
  return std::nullopt;
}

// Shortens the extent to what has been walked, and holds the rest back.
void Sniffer::cut(SniffedExtent& sniffed) {
  Extent& head = sniffed.extent;
  const uint64_t end = head.offset + std::min(head.size_bytes, most_walked_bytes);
  const std::optional<uint64_t> boundary = find_cut(head, end);
  const uint64_t size_bytes = boundary.value_or(end) - head.offset;
  if (size_bytes == head.size_bytes) return;
  Extent& rest = held_.emplace_front(head);
  rest.offset += size_bytes;
  rest.size_bytes -= size_bytes;
  if (rest.bytes) rest.bytes = {head.bytes, head.bytes.get() + size_bytes};
  sniffed.stored_end = interpolate(sniffed.stored_begin, sniffed.stored_end, size_bytes, head.size_bytes);
  sniffed.ends_run = boundary.has_value();
  head.size_bytes = size_bytes;
  head.last = false;
}

}  // namespace cleave::io
