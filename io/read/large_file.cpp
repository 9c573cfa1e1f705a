// What the page cache holds is left for the workers to read. The rest is read ahead, past the cache.
#include <deque>

#include "io/shared_buffer.h"
#include "io/waiting.h"
#include "read/local_file.h"
#include "read/one_input.h"

namespace cleave::io {
namespace {

constexpr size_t head_bytes = 64 * KiB;
// A file may be cached in part, so each region of this size is probed separately.
constexpr uint64_t region_bytes = 64 * MiB;

class LargeFile final : public OneInput {
 public:
  LargeFile(std::shared_ptr<LocalFile> file, const ReadRange& range, ReadAhead& read_ahead)
      : file_(std::move(file)),
        read_ahead_(read_ahead),
        begin_(range.first_offset),
        end_(std::min(range.last_end, file_->size_bytes())),
        planned_(begin_),
        warm_end_(begin_),
        cold_end_(begin_) {
    if (range.peek) {
      warm_end_ = cold_end_ = end_;
      return;
    }
    probe_regions();
    if (warm_end_ < end_ && (warm_end_ == begin_ || !file_->seems_cached(begin_, end_))) file_->mark_cold();
  }

  LargeFile(const LargeFile&) = delete;
  LargeFile& operator=(const LargeFile&) = delete;

  ~LargeFile() override {
    for (const PendingRead& step : ahead_) {
      if (!step.bytes.valid()) continue;
      step.bytes.wait();
      --read_ahead_.in_flight;
    }
  }

  Extent next() override {
    if (begin_ == end_) return {.offset = begin_, .last = true, .bytes = load_head(0), .file = file_};
    if (ahead_.empty()) plan_step();
    PendingRead& step = ahead_.front();
    Extent extent{.offset = step.offset, .size_bytes = step.size_bytes, .file = file_};
    if (step.bytes.valid()) {
      extent.bytes = await(context(), step.bytes);
      --read_ahead_.in_flight;
    } else if (step.offset == begin_) {
      extent.size_bytes = std::min<uint64_t>(step.size_bytes, head_bytes);
      extent.bytes = load_head(extent.size_bytes);
    }
    step.offset += extent.size_bytes;
    step.size_bytes -= extent.size_bytes;
    extent.last = step.offset == end_;
    if (step.size_bytes == 0) ahead_.pop_front();
    plan_ahead();
    return extent;
  }

  void plan_ahead() {
    while (planned_ < end_ && read_ahead_.in_flight < read_ahead_.depth) plan_step();
  }

 private:
  struct PendingRead {
    uint64_t offset = 0;
    uint64_t size_bytes = 0;
    std::future<std::shared_ptr<const char>> bytes;  // none where the workers read
  };

  Context& context() const { return file_->reader().context(); }

  uint64_t end_of_step(uint64_t offset, uint64_t step_bytes) const {
    return std::min<uint64_t>(round_up(offset + 1, step_bytes), end_);
  }

  // Finds the cached regions that come next, and the cold one after them.
  void probe_regions() {
    for (warm_end_ = planned_; warm_end_ < end_; warm_end_ = cold_end_) {
      cold_end_ = end_of_step(warm_end_, region_bytes);
      if (!file_->seems_cached(warm_end_, cold_end_)) break;
    }
    if (warm_end_ == end_ || direct_) return;
    direct_ = file_->open_direct();
    if (!direct_) warm_end_ = cold_end_ = end_;
  }

  void plan_step() {
    if (planned_ == cold_end_) probe_regions();
    const uint64_t offset = planned_;
    const bool warm = offset < warm_end_;
    planned_ = warm ? warm_end_ : end_of_step(offset, direct_read_bytes);
    const uint64_t size = planned_ - offset;
    PendingRead& step = ahead_.emplace_back(PendingRead{offset, size});
    if (warm) return;
    step.bytes = read_ahead_.reads.submit([this, offset, size] { return load_direct(offset, size); });
    ++read_ahead_.in_flight;
  }

  std::shared_ptr<const char> load_head(size_t size_bytes) const {
    const std::shared_ptr<char> memory = share(context().buffers().take(head_bytes));
    file_->read(begin_, {memory.get(), size_bytes});
    return memory;
  }

  std::shared_ptr<const char> load_direct(uint64_t offset, size_t size_bytes) const {
    const std::shared_ptr<char> memory = share(context().buffers().take(direct_read_bytes));
    const size_t lead = offset % page_bytes;
    const std::span<char> wanted(memory.get(), lead + size_bytes);
    const ssize_t size = file_->reader().read(direct_.get(), file_->path(), offset - lead,
                                              {wanted.data(), round_up(wanted.size(), page_bytes)});
    // After EINVAL (the file system wants another alignment) or a short read, the rest comes from the cache.
    if (size < 0 && errno != EINVAL) throw system_error({Op::read, file_->path()}, errno);
    const size_t filled = std::min<size_t>(std::max<ssize_t>(size, 0), wanted.size());
    file_->read(offset - lead + filled, wanted.subspan(filled));
    return {memory, memory.get() + lead};
  }

  std::shared_ptr<LocalFile> file_;
  ReadAhead& read_ahead_;
  Descriptor direct_;
  const uint64_t begin_;
  const uint64_t end_;
  uint64_t planned_;  // where the steps in `ahead_` end
  uint64_t warm_end_;
  uint64_t cold_end_;
  std::deque<PendingRead> ahead_;
};

}  // namespace

std::unique_ptr<OneInput> read_large_file(std::shared_ptr<LocalFile> file, const ReadRange& range,
                                          ReadAhead& read_ahead) {
  auto input = std::make_unique<LargeFile>(std::move(file), range, read_ahead);
  input->plan_ahead();
  return input;
}

}  // namespace cleave::io
