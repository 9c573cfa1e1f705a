#include "read/small_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "io/shared_buffer.h"
#include "io/text.h"
#include "io/waiting.h"
#include "read/identity.h"
#include "read/local_file.h"
#include "read/one_input.h"

namespace cleave::io {
namespace {

// A batch is several submissions, because handing it between threads costs system calls too.
constexpr size_t batch_files = 4 * FileReader::most_loads;
constexpr size_t batch_bytes = 8 * MiB;
constexpr size_t first_batch_files = 8;
constexpr size_t first_slot_bytes = 64 * KiB;
constexpr size_t peek_slot_bytes = 8 * KiB;
constexpr size_t least_threads = 8;
constexpr size_t files_worth_a_thread = 16;
constexpr size_t remembered_files = 128;

// The room that an entry needs in a batch. None for what is read by itself.
size_t slot_bytes_for(const Entry& entry, size_t guess_bytes, bool peek) {
  if (entry.pipe) return 0;
  if (peek || entry.size_bytes == unknown_size) return guess_bytes;
  return entry.size_bytes < large_file_bytes ? entry.size_bytes + 1 : 0;
}

// Files that share one buffer and one call of FileReader::load.
class Submission {
 public:
  Submission(FileReader& reader, bool peek) : reader_(reader), peek_(peek) {}

  // Does nothing where the buffer is full.
  void add(const std::string& path, size_t slot_bytes, Preloaded& result) {
    if (slot_bytes == 0 || used_bytes_ + slot_bytes > batch_bytes) return;
    if (!memory_) memory_ = share(reader_.context().buffers().take(batch_bytes));
    loads_.push_back({&path, {memory_.get() + used_bytes_, slot_bytes}});
    results_.push_back(&result);
    used_bytes_ += slot_bytes;
  }

  void run() {
    if (loads_.empty()) return;
    const Descriptor folder = open_shared_folder();
    for (size_t at = 0; at < loads_.size(); at += FileReader::most_loads) {
      reader_.load(std::span(loads_).subspan(at, std::min(FileReader::most_loads, loads_.size() - at)));
    }
    size_t kept_bytes = 0;
    for (size_t at = 0; at < loads_.size(); ++at) {
      const FileRead& load = loads_[at];
      Preloaded& result = *results_[at];
      // A FIFO without a writer reads as empty too, so that counts only for what is known to be a file.
      const bool whole = load.whole && (load.size_bytes > 0 || result.file_bytes == 0);
      if (!whole && !(peek_ && load.size_bytes == load.slot.size())) continue;
      result = {{memory_, load.slot.data()}, load.size_bytes, whole, whole ? load.size_bytes : unknown_size};
      kept_bytes += load.size_bytes;
    }
    if (kept_bytes < batch_bytes / 4) pack(kept_bytes);
  }

 private:
  Descriptor open_shared_folder() {
    constexpr size_t files_worth_an_open = 32;
    const std::string_view first = *loads_.front().path;
    const std::string_view shared(first.begin(), std::ranges::mismatch(first, *loads_.back().path).in1);
    const std::string path(shared.substr(0, shared.rfind('/') + 1));
    // A short walk costs less than the descriptor does.
    if (std::ranges::count(path, '/') < 3 || loads_.size() < files_worth_an_open) return {};
    Descriptor folder = try_open(reader_.context(), path, O_PATH | O_DIRECTORY);
    for (FileRead& load : loads_) {
      if (!folder || !load.path->starts_with(path) || (*load.path)[path.size()] == '/') continue;
      load.folder = folder.get();
      load.folder_bytes = path.size();
    }
    return folder;
  }

  // A block of tiny files would otherwise hold on to hundreds of buffers that are nearly empty.
  void pack(size_t size_bytes) {
    const std::shared_ptr<char> packed(static_cast<char*>(::operator new(size_bytes)),
                                       [](char* memory) { ::operator delete(memory); });
    char* end = packed.get();
    for (Preloaded* result : results_) {
      if (!result->bytes) continue;
      std::memcpy(end, result->bytes.get(), result->size_bytes);
      result->bytes = {packed, end};
      end += result->size_bytes;
    }
  }

  FileReader& reader_;
  const bool peek_;
  std::shared_ptr<char> memory_;
  size_t used_bytes_ = 0;
  std::vector<FileRead> loads_;
  std::vector<Preloaded*> results_;
};

uint64_t regular_file_size(const Context& context, const std::string& path) {
  struct stat status {};
  const bool found =
      attempt(context, {Op::stat, path}, [&](size_t) { return stat(path.c_str(), &status); }) == 0;
  return found && S_ISREG(status.st_mode) ? status.st_size : unknown_size;
}

void discard_replaced_in_folder(const Context& context, std::span<const Entry> entries,
                                std::span<Preloaded> files) {
  constexpr size_t files_worth_a_folder_check = 3;
  if (std::ranges::none_of(entries, has_identity)) return;
  const bool untouched =
      entries.size() >= files_worth_a_folder_check && is_folder_untouched(context, entries);
  for (size_t at = 0; at < entries.size(); ++at) {
    const Entry& entry = entries[at];
    Preloaded& file = files[at];
    const bool shrank = file.whole && entry.size_bytes != unknown_size && file.size_bytes < entry.size_bytes;
    if (!file.bytes || (untouched && !entry.is_link && !shrank)) continue;
    if (!names_listed_file(context, entry)) file.bytes = nullptr;
  }
}

// A batch is opened by name and has no descriptors to examine, so its names are checked after the reads.
void discard_replaced(const Context& context, std::span<const Entry> entries, std::span<Preloaded> files) {
  try {
    for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
      const std::string_view folder = folder_of(entries[begin].path);
      while (end < entries.size() && folder_of(entries[end].path) == folder) ++end;
      discard_replaced_in_folder(context, entries.subspan(begin, end - begin),
                                 files.subspan(begin, end - begin));
    }
  } catch (const Error&) {
    // Each is then read by itself, which reports an error in its turn.
    for (Preloaded& file : files) file.bytes = nullptr;
  }
}

// Only the files that overflow the guess cost a stat, and get a second try in slots of their own size.
std::vector<Preloaded> load_batch(FileReader& reader, std::span<const Entry> entries, size_t guess_bytes,
                                  bool peek) {
  std::vector<Preloaded> files(entries.size());
  Submission guessed(reader, peek);
  for (size_t at = 0; at < entries.size(); ++at) {
    files[at].file_bytes = entries[at].size_bytes;
    guessed.add(entries[at].path, slot_bytes_for(entries[at], guess_bytes, peek), files[at]);
  }
  guessed.run();

  Submission measured(reader, peek);
  for (size_t at = 0; at < entries.size(); ++at) {
    Preloaded& file = files[at];
    if (file.bytes || entries[at].pipe || file.file_bytes != unknown_size) continue;
    file.file_bytes = regular_file_size(reader.context(), entries[at].path);
    if (file.file_bytes < large_file_bytes) measured.add(entries[at].path, file.file_bytes + 1, file);
  }
  measured.run();
  discard_replaced(reader.context(), entries, files);
  return files;
}

unsigned threads_for(const Context& context, const ReadRange& range, size_t files) {
  const size_t threads = context.settings().threads;
  if (threads <= 1) return 0;
  // These threads wait for the disk, so a source gets a few even where it has a small part of the cores.
  const size_t batches = reads_in_flight(context, range, batch_bytes, std::min(threads, least_threads));
  return std::min(batches, files / files_worth_a_thread);
}

}  // namespace

SmallFiles::SmallFiles(std::shared_ptr<FileReader> reader, std::span<const Entry> entries,
                       const ReadRange& range)
    : reader_(std::move(reader)),
      waiting_(entries),
      peek_(range.peek),
      threads_(threads_for(reader_->context(), range, entries.size())),
      loading_(reader_->context().io_pool(), "read", threads_) {}

Preloaded SmallFiles::take() {
  if (taken_ == current_.size()) {
    if (ahead_.empty()) submit_batch();
    current_ = await(reader_->context(), ahead_.front());
    ahead_.pop_front();
    taken_ = 0;
    for (const Preloaded& file : current_) learn(file.file_bytes);
    while (threads_ > 0 && ahead_.size() <= threads_ && !waiting_.empty()) submit_batch();
  }
  // Another core has loaded the files, and the reader looks at the start of each before anything copies it.
  constexpr size_t line_bytes = 64;
  const Preloaded& later = current_[std::min(taken_ + 2, current_.size() - 1)];
  for (size_t at = 0; later.bytes && at < std::min<size_t>(later.size_bytes, 10 * line_bytes);
       at += line_bytes)
    __builtin_prefetch(later.bytes.get() + at);
  return std::move(current_[taken_++]);
}

void SmallFiles::submit_batch() {
  // The first batch is small: it is there to learn the sizes from.
  const size_t most_files = std::exchange(started_, true) ? std::clamp(waiting_.size() / (threads_ + 1),
                                                                       FileReader::most_loads, batch_files)
                                                          : first_batch_files;
  const size_t guess_bytes = guess_slot_bytes();
  size_t count = 0;
  for (size_t used_bytes = 0; count < std::min(most_files, waiting_.size()); ++count) {
    used_bytes += slot_bytes_for(waiting_[count], guess_bytes, peek_);
    if (used_bytes > batch_bytes) break;
  }
  ahead_.push_back(loading_.submit([this, entries = waiting_.first(count), guess_bytes] {
    return load_batch(*reader_, entries, guess_bytes, peek_);
  }));
  waiting_ = waiting_.subspan(count);
}

// A slot fits the largest recent file, unless that is far above the mean. Reading a few files twice then
// costs less than having few slots in a batch.
size_t SmallFiles::guess_slot_bytes() const {
  if (peek_) return peek_slot_bytes;
  if (seen_ == 0) return first_slot_bytes;
  const auto wanted_bytes = static_cast<size_t>(std::min(largest_bytes_ * 1.25, mean_bytes_ * 3));
  return std::clamp<size_t>(wanted_bytes, batch_bytes / batch_files, large_file_bytes);
}

void SmallFiles::learn(uint64_t file_bytes) {
  if (file_bytes >= large_file_bytes) return;
  const auto size = static_cast<double>(file_bytes);
  seen_ = std::min(seen_ + 1, remembered_files);
  mean_bytes_ += (size - mean_bytes_) / static_cast<double>(seen_);
  largest_bytes_ = std::max(size, largest_bytes_ - largest_bytes_ / remembered_files);
}

}  // namespace cleave::io
