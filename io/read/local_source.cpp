#include "read/local_source.h"

#include <deque>
#include <optional>

#include "io/shared_buffer.h"
#include "read/local_file.h"
#include "read/one_input.h"
#include "read/small_files.h"

namespace cleave::io {
namespace {

// Fewer files than this are read with plain calls in less time than it takes to set up a ring.
constexpr size_t files_worth_a_batch = 8;
// Each holds two descriptors.
constexpr size_t most_files_ahead = 32;

// Reads until a read finds nothing, whatever size the file claims: those in /proc claim none.
class SmallFile final : public OneInput {
 public:
  SmallFile(std::shared_ptr<LocalFile> file, const ReadRange& range)
      : file_(std::move(file)),
        plain_(file_->reader().context()),
        offset_(range.first_offset),
        end_(range.last_end) {}

  Extent next() override {
    const uint64_t expected_bytes = offset_ <= file_->size_bytes() ? file_->size_bytes() - offset_ : 64 * KiB;
    const size_t room_bytes = round_up(expected_bytes + 1, page_bytes);
    const std::shared_ptr<char> memory = share(plain_.context().buffers().take(room_bytes));
    Extent extent{.offset = offset_, .last = offset_ == end_, .bytes = memory};
    while (!extent.last && extent.size_bytes < room_bytes) {
      const std::span<char> into(memory.get() + extent.size_bytes,
                                 std::min<uint64_t>(room_bytes - extent.size_bytes, end_ - offset_));
      const ssize_t size = plain_.read(file_->descriptor(), file_->path(), offset_, into);
      if (size < 0) throw system_error({Op::read, file_->path()}, errno);
      if (size == 0 && end_ != unknown_size && offset_ < file_->size_bytes()) throw file_->changed();
      extent.size_bytes += size;
      offset_ += size;
      extent.last = size == 0 || offset_ == end_;
    }
    return extent;
  }

 private:
  std::shared_ptr<LocalFile> file_;
  FileReader plain_;
  uint64_t offset_;
  const uint64_t end_;
};

class LocalSource final : public Source {
 public:
  LocalSource(Context& context, std::span<const Entry> entries, const ReadRange& range)
      : context_(context), entries_(entries), range_(range), reader_(open_reader(context)) {
    if (entries.size() >= files_worth_a_batch) small_files_.emplace(reader_, entries, range);
  }

  std::optional<Extent> next() override {
    context_.check_cancelled();
    if (!current_ && upcoming_.empty() && taken_ == entries_.size()) return std::nullopt;
    if (!current_) current_ = next_input();
    Extent extent = read(*current_);
    extent.input = current_->index;
    if (extent.last) skip_input();
    if (extent.file && !extent.file->cached()) open_ahead();
    return extent;
  }

  void skip_input() override { current_.reset(); }

 private:
  struct PendingFile {
    size_t index = 0;
    ReadRange range;  // what a batch has not loaded
    Preloaded preloaded;
    std::unique_ptr<OneInput> open;
  };

  static bool has_bounds(const ReadRange& range) {
    return range.first_offset != 0 || range.last_end != unknown_size;
  }

  PendingFile next_input() {
    if (upcoming_.empty()) return take_entry();
    PendingFile input = std::move(upcoming_.front());
    upcoming_.pop_front();
    return input;
  }

  PendingFile take_entry() {
    PendingFile input{.index = taken_++, .range = range_};
    if (taken_ != 1) input.range.first_offset = 0;
    if (taken_ != entries_.size()) input.range.last_end = unknown_size;
    input.preloaded = small_files_ ? small_files_->take() : Preloaded{};
    if (has_bounds(input.range)) input.preloaded.bytes = nullptr;
    return input;
  }

  Extent read(PendingFile& input) {
    if (Preloaded& start = input.preloaded; start.bytes) {
      input.range.first_offset = start.size_bytes;
      return {.size_bytes = start.size_bytes, .last = start.whole, .bytes = std::move(start.bytes)};
    }
    // Sources that are open side by side also read side by side. A lone one's reads count as its caller's.
    const bool is_one_of_many = range_.threads != 0 && range_.threads < context_.settings().threads;
    const Timed timed(is_one_of_many ? context_.profile() : nullptr, {"read"});
    if (!input.open) input.open = open(input);
    return input.open->next();
  }

  // Keeps the disk busy from the end of one cold file into the next.
  void open_ahead() {
    while (read_ahead_.in_flight < read_ahead_.depth &&
           upcoming_.size() < std::min(read_ahead_.depth, most_files_ahead) && taken_ < entries_.size()) {
      PendingFile& input = upcoming_.emplace_back(take_entry());
      if (input.preloaded.bytes) continue;
      try {
        input.open = open(input);
      } catch (const Error&) {
        return;  // It is opened again in its turn, and fails then.
      }
    }
  }

  std::unique_ptr<OneInput> open(const PendingFile& input) {
    const Entry& entry = entries_[input.index];
    const ReadRange& range = input.range;
    if (entry.pipe) return read_pipe(context_, entry.pipe, range);
    auto file = std::make_shared<LocalFile>(reader_, entry.path);
    file->require_listed(entry);
    const uint64_t size_bytes = file->size_bytes();
    const bool large = size_bytes >= large_file_bytes;
    const bool was_large = entry.size_bytes != unknown_size && entry.size_bytes >= large_file_bytes;
    // Offsets mean something only in the file that they were worked out for.
    if (large || was_large || has_bounds(range)) file->require_matches(entry);
    const uint64_t reach = range.last_end == unknown_size ? range.first_offset : range.last_end;
    if (!range.peek && reach > size_bytes) throw file->changed();
    if (large && range.first_offset <= size_bytes) {
      return read_large_file(std::move(file), range, read_ahead_);
    }
    return std::make_unique<SmallFile>(std::move(file), range);
  }

  Context& context_;
  std::span<const Entry> entries_;
  const ReadRange range_;
  std::shared_ptr<FileReader> reader_;
  std::optional<SmallFiles> small_files_;
  ReadAhead read_ahead_{context_, range_};

  size_t taken_ = 0;  // how many entries have become pending files
  std::optional<PendingFile> current_;
  std::deque<PendingFile> upcoming_;
};

}  // namespace

size_t reads_in_flight(const Context& context, const ReadRange& range, size_t item_bytes, size_t least) {
  const size_t all_threads = std::max({context.settings().threads, range.threads, 1U});
  const size_t threads = range.threads == 0 ? all_threads : range.threads;
  const size_t budget_bytes =
      context.memory().bytes(memory_for::reading_ahead, SIZE_MAX) / all_threads * threads;
  return std::min(std::max(threads, least), budget_bytes / item_bytes);
}

std::unique_ptr<Source> open_local_source(Context& context, std::span<const Entry> entries,
                                          const ReadRange& range) {
  return std::make_unique<LocalSource>(context, entries, range);
}

}  // namespace cleave::io
