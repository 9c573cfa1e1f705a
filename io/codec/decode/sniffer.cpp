#include "sniffer.h"

#include <algorithm>

namespace cleave::io {

void copy_from(const Extent& extent, uint64_t skip_bytes, std::span<char> into) {
  copy_bytes(extent, into, skip_bytes);
  if (!extent.bytes && !into.empty()) extent.file->require_unchanged();
}

std::optional<SniffedExtent> Sniffer::next() {
  std::optional<Extent> extent = held_.empty() ? source_->next() : std::move(held_.front());
  if (!held_.empty()) held_.pop_front();
  if (!extent) return std::nullopt;
  if (between_inputs_) format_ = format_of(*extent);
  between_inputs_ = extent->last;
  next_input_ = extent->input + (extent->last ? 1 : 0);
  return SniffedExtent{std::move(*extent), format_};
}

void Sniffer::skip(size_t input) {
  if (between_inputs_ || input != next_input_) return;
  if (held_.empty() || !held_.back().last) source_->skip_input();
  held_.clear();
  between_inputs_ = true;
  ++next_input_;
}

Format* Sniffer::format_of(const Extent& first) {
  if (first.offset != 0) return nullptr;
  if (first.bytes && first.size_bytes >= mark_bytes) return claimant({first.bytes.get(), mark_bytes});
  std::string start;
  for (const Extent* extent = &first;; extent = &held_.back()) {
    const size_t known_bytes = start.size();
    start.resize(std::min<uint64_t>(mark_bytes, known_bytes + extent->size_bytes));
    copy_from(*extent, 0, std::span(start).subspan(known_bytes));
    // No mark has a line feed, so a short line from a slow pipe need not wait for the next.
    if (extent->last || start.size() == mark_bytes || start.find('\n') != std::string::npos) break;
    std::optional<Extent> more = source_->next();
    if (!more) break;
    held_.push_back(std::move(*more));
  }
  return claimant(start);
}

Format* Sniffer::claimant(std::string_view start) const {
  for (const auto& format : formats_) {
    if (format->claims(start)) return format.get();
  }
  return nullptr;
}

}  // namespace cleave::io
