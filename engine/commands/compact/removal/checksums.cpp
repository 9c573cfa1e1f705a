#include "commands/compact/removal/checksums.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/cursor.h"
#include "io/thread_pool.h"
#include "loop/parts/checksum.h"

namespace cleave::engine {

std::vector<uint64_t> checksums_of_starts(Run& run, io::Entry file, std::span<const uint64_t> sizes) {
  constexpr uint64_t step_bytes = 256 * io::KiB;
  // Without its size, a local file need not be as it was listed.
  if (!io::is_url(file.path)) file.size_bytes = io::unknown_size;
  Cursor cursor(io::open_source(run.io(), std::span(&file, 1), {.last_end = sizes.back()}));
  cursor.next_input();
  Checksum checksum;
  std::vector<uint64_t> values;
  std::string bytes;
  uint64_t offset = 0;
  for (const uint64_t end : sizes) {
    for (; offset < end; offset += bytes.size()) {
      run.io().check_cancelled();
      if (cursor.at_input_end())
        throw Error(Code::changed, file.path, "shrank while it was being read", "run again");
      const io::Extent extent = cursor.take(std::min(step_bytes, end - offset));
      bytes.resize(extent.size_bytes);
      copy_bytes(extent, bytes);
      checksum.add(bytes);
    }
    values.push_back(checksum.value());
  }
  return values;
}

class SourceChecksums::HashingSource final : public io::Source {
 public:
  HashingSource(SourceChecksums& owner, std::span<const io::Entry> files, std::unique_ptr<io::Source> stored)
      : owner_(owner), files_(files), stored_(std::move(stored)) {}

  std::optional<io::Extent> next() override {
    std::optional<io::Extent> extent = stored_->next();
    if (extent) add(*extent);
    return extent;
  }

  void skip_input() override { stored_->skip_input(); }

 private:
  void add(const io::Extent& extent) {
    if (std::exchange(input_, extent.input) != extent.input) {
      checksum_ = {};
      hashed_bytes_ = 0;
    }
    if (!extent.bytes || extent.offset != hashed_bytes_) return;
    checksum_.add({extent.bytes.get(), extent.size_bytes});
    hashed_bytes_ += extent.size_bytes;
    if (!extent.last || hashed_bytes_ != files_[input_].size_bytes) return;
    const std::lock_guard lock(owner_.mutex_);
    owner_.by_path_[files_[input_].path] = checksum_.value();
  }

  SourceChecksums& owner_;
  std::span<const io::Entry> files_;
  std::unique_ptr<io::Source> stored_;
  size_t input_ = 0;
  Checksum checksum_;
  uint64_t hashed_bytes_ = 0;
};

SourceChecksums::SourceChecksums(Run& run) : run_(run) {
  run.wrap_sources = [this](std::span<const io::Entry> files, std::unique_ptr<io::Source> stored) {
    return std::make_unique<HashingSource>(*this, files, std::move(stored));
  };
}

std::vector<uint64_t> SourceChecksums::of(std::span<const io::Entry> files) {
  std::vector<uint64_t> values(files.size(), Checksum().value());
  std::vector<size_t> unread;
  for (size_t at = 0; at < files.size(); ++at) {
    if (const auto known = by_path_.find(files[at].path); known != by_path_.end()) {
      values[at] = known->second;
    } else if (files[at].size_bytes != 0) {
      unread.push_back(at);
    }
  }
  // Each holds a file or two open.
  const unsigned threads = std::min(run_.threads(), 16U);
  run_.io().cpu_pool().for_each("checksum", unread.size(), threads, [&](size_t number) {
    const io::Entry& file = files[unread[number]];
    values[unread[number]] = checksums_of_starts(run_, file, std::span(&file.size_bytes, 1)).front();
  });
  return values;
}

}  // namespace cleave::engine
