#include "write/file_writer.h"

#include <mutex>
#include <utility>

#include "io/text.h"
#include "write/emit/emitters.h"
#include "write/emit/range_copier.h"
#include "write/file/kept_writes.h"
#include "write/piece_cursor.h"

namespace cleave::io {
namespace {

// Below this, workers are mostly on different parts anyway, and do best to write what they have in cache.
constexpr uint64_t least_spliced_part_bytes = 2 * MiB;
// For one of many open files, a smaller write costs less to copy than to make: it may need a reopening too.
constexpr size_t least_unkept_bytes = 16 * KiB;

// Too little to hold a whole block, or all from memory like a header: it says nothing of what follows.
bool is_only_a_head(std::span<const OutputBytes> pieces) {
  const bool from_input =
      std::ranges::any_of(pieces, [](const OutputBytes& piece) { return piece.file != nullptr; });
  return total_bytes(pieces) < (from_input ? 2 * page_bytes : 64 * KiB);
}

// Whether an input can be cloned into the output, found by trying it once for each input.
class CloneProbe {
 public:
  bool works(PartFile& part, uint64_t offset, std::span<const OutputBytes> pieces) {
    while (!pieces.empty()) {
      const CopyRange range = take_range(pieces, offset);
      if (range.input && range.aligned() && works(part, range)) return true;
      offset = range.end();
    }
    return false;
  }

 private:
  bool works(PartFile& part, const CopyRange& range) {
    const std::lock_guard lock(mutex_);
    if (tried_.lock() == range.input) return worked_;
    const CopyRange blocks = range.blocks();
    if (blocks.size_bytes == 0) return false;
    worked_ = RangeCopier(part).try_clone(blocks.slice(blocks.offset, blocks.offset + page_bytes));
    tried_ = range.input;
    return worked_;
  }

  std::mutex mutex_;
  std::weak_ptr<InputFile> tried_;
  bool worked_ = false;
};

// Its first write of any substance decides how the part is filled.
class FileSink final : public Sink {
 public:
  FileSink(std::shared_ptr<PartFile> part, CloneProbe& clone_probe, const PartHint& hint)
      : part_(std::move(part)),
        clone_probe_(clone_probe),
        one_of_many_open_(hint.one_of_many_open),
        at_once_(hint.at_once),
        kept_(part_->writer().kept_bytes, part_->writer().context.memory()) {}
  ~FileSink() override {
    if (!sealed_) part_->abandon();
  }

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override {
    part_->writer().stop.check();
    const size_t size_bytes = total_bytes(pieces);
    if (size_bytes == 0) return;
    std::unique_lock lock(mutex_);
    const bool is_worth_keeping = one_of_many_open_ ? size_bytes < least_unkept_bytes
                                                    : !chosen_ && offset == 0 && is_only_a_head(pieces);
    if (is_worth_keeping && !at_once_) {
      kept_.add(offset, pieces);
      if (one_of_many_open_ && kept_.full()) send_kept();
      return;
    }
    if (!chosen_ && !one_of_many_open_) {
      emitter_ = choose_emitter(offset, pieces);
      chosen_ = true;
      send_kept();
    }
    lock.unlock();
    send(offset, pieces);
  }

  void seal(uint64_t size_bytes) override {
    send_kept();
    if (emitter_) emitter_->seal(size_bytes);
    emitter_.reset();
    part_->seal(size_bytes);
    sealed_ = true;
  }

 private:
  void send(uint64_t offset, std::span<const OutputBytes> pieces) {
    emitter_ ? emitter_->write(offset, pieces) : part_->write_cached(offset, pieces);
  }

  void send_kept() {
    kept_.flush([&](uint64_t offset, std::span<const OutputBytes> pieces) { send(offset, pieces); });
  }

  // Nothing means plain writes.
  std::unique_ptr<Sink> choose_emitter(uint64_t offset, std::span<const OutputBytes> pieces) {
    const WriterState& writer = part_->writer();
    const Emit wanted = writer.context.settings().emit;
    if (writer.file_system->has_plain_extents()) part_->set_reserve(PartFile::Reserve::beyond_size);
    if (wanted == Emit::splice) return emit_spliced(part_);
    if (wanted != Emit::write && clone_probe_.works(*part_, offset, pieces)) return emit_cloned(part_);
    uint64_t likely_bytes = part_->expected_bytes();
    if (likely_bytes == unknown_size) likely_bytes = writer.latest_size_bytes;
    if (writer.sync) return likely_bytes >= least_direct_file_bytes ? emit_direct(part_) : nullptr;
    // Splicing is no faster than writing: it wins by letting threads fill several parts at once.
    const bool parts_overlap = writer.threads > 1 && likely_bytes >= least_spliced_part_bytes &&
                               likely_bytes <= writer.backlog.most_bytes() / 2;
    return wanted == Emit::automatic && parts_overlap ? emit_spliced(part_) : nullptr;
  }

  std::shared_ptr<PartFile> part_;
  CloneProbe& clone_probe_;
  const bool one_of_many_open_;
  const bool at_once_;
  std::mutex mutex_;
  KeptWrites kept_;
  bool chosen_ = false;
  bool sealed_ = false;
  std::unique_ptr<Sink> emitter_;
};

class LocalWriter final : public FileWriter {
 public:
  LocalWriter(Context& context, bool sync) : writer_(context, sync) {}
  ~LocalWriter() override { writer_.stop.raise(cancellation_); }

  std::unique_ptr<Sink> create(std::string path, std::string shown_path, const PartHint& hint) override {
    if (const std::lock_guard lock(examining_); !writer_.file_system) {
      writer_.shown_folder = folder_of(shown_path);
      writer_.file_system.emplace(writer_.context, std::string(folder_of(path)));
    }
    auto part =
        std::make_shared<PartFile>(writer_, std::move(path), std::move(shown_path), hint.expected_bytes);
    return std::make_unique<FileSink>(std::move(part), clone_probe_, hint);
  }

  void finish() override {
    for (WorkQueue* queue : {&writer_.copies, &writer_.direct_writes, &writer_.syncs}) {
      queue->wait_until_idle();
    }
    if (writer_.needs_sync_all) writer_.file_system->sync_all(writer_.shown_folder);
    writer_.needs_sync_all = false;
  }

  std::string_view emit() const override {
    const uint64_t half = writer_.sealed_bytes / 2;
    if (writer_.cloned_bytes > half) return "clone";
    return writer_.spliced_bytes > half ? "splice" : "write";
  }

 private:
  std::mutex examining_;
  CloneProbe clone_probe_;
  // Made beforehand, since the destructor may run for want of memory.
  const std::exception_ptr cancellation_ = std::make_exception_ptr(cancellation());
  WriterState writer_;
};

}  // namespace

std::unique_ptr<FileWriter> make_file_writer(Context& context, bool sync) {
  return std::make_unique<LocalWriter>(context, sync);
}

}  // namespace cleave::io
