#include "io/source.h"

#include <cstring>

#include "io/volume.h"

namespace cleave::io {
namespace {

// Reads each run of entries that share a volume through that volume's own source.
class MixedSource final : public Source {
 public:
  MixedSource(Context& context, std::span<const Entry> entries, const ReadRange& range)
      : context_(context), entries_(entries), range_(range) {}

  std::optional<Extent> next() override {
    while (run_ || open_next_run()) {
      if (std::optional<Extent> extent = run_->next()) {
        extent->input += run_begin_;
        return extent;
      }
      run_.reset();
    }
    return std::nullopt;
  }

  void skip_input() override {
    if (run_) run_->skip_input();
  }

 private:
  bool open_next_run() {
    run_begin_ = run_end_;
    if (run_begin_ == entries_.size()) return false;
    Volume& volume = context_.volume(entries_[run_begin_].path);
    while (run_end_ < entries_.size() && &context_.volume(entries_[run_end_].path) == &volume) ++run_end_;
    ReadRange range = range_;
    if (run_begin_ != 0) range.first_offset = 0;
    if (run_end_ != entries_.size()) range.last_end = unknown_size;
    run_ = volume.read(entries_.subspan(run_begin_, run_end_ - run_begin_), range);
    return true;
  }

  Context& context_;
  std::span<const Entry> entries_;
  ReadRange range_;
  size_t run_begin_ = 0;
  size_t run_end_ = 0;
  std::unique_ptr<Source> run_;
};

}  // namespace

void copy_bytes(const Extent& extent, std::span<char> into, uint64_t skip_bytes) {
  if (into.empty()) return;
  if (extent.bytes) {
    std::memcpy(into.data(), extent.bytes.get() + skip_bytes, into.size());
  } else {
    extent.file->read(extent.offset + skip_bytes, into);
  }
}

std::unique_ptr<Source> open_source(Context& context, std::span<const Entry> entries,
                                    const ReadRange& range) {
  return std::make_unique<MixedSource>(context, entries, range);
}

}  // namespace cleave::io
