#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "write/emit/emitters.h"
#include "write/emit/range_copier.h"

namespace cleave::io {
namespace {

constexpr uint64_t splice_run_bytes = 8 * MiB;
constexpr uint64_t least_spliced_bytes = 64 * KiB;
constexpr size_t most_waiting_runs = 1024;

// The ranges that one part is still owed, joined into runs.
class Runs : public std::enable_shared_from_this<Runs> {
 public:
  Runs(std::shared_ptr<PartFile> part, bool cloned) : part_(std::move(part)), cloned_(cloned) {}
  Runs(const Runs&) = delete;
  Runs& operator=(const Runs&) = delete;
  ~Runs() {
    for (const auto& [offset, run] : waiting_) release(run);
  }

  // False if there is no room for it.
  bool add(const CopyRange& range) {
    std::unique_lock lock(mutex_);
    if (waiting_.size() >= most_waiting_runs) return false;
    if (!part_->writer().backlog.admit(*range.input, range.size_bytes, cloned_)) return false;
    const bool input_changed = !waiting_.empty() && waiting_.begin()->second.input != range.input;
    join(range);
    const bool enough = !cloned_ && waiting_bytes_ >= splice_run_bytes;
    if (input_changed || enough || waiting_.size() > most_waiting_runs / 2) start_copying(std::move(lock));
    return true;
  }

  void flush() { start_copying(std::unique_lock(mutex_)); }

 private:
  void join(CopyRange range) {
    waiting_bytes_ += range.size_bytes;
    auto after = waiting_.upper_bound(range.offset);
    if (after != waiting_.end() && range.leads_into(after->second)) {
      range.size_bytes += after->second.size_bytes;
      after = waiting_.erase(after);
    }
    if (after != waiting_.begin() && std::prev(after)->second.leads_into(range)) {
      std::prev(after)->second.size_bytes += range.size_bytes;
    } else {
      waiting_.emplace_hint(after, range.offset, range);
    }
  }

  void start_copying(std::unique_lock<std::mutex> lock) {
    if (copying_ || waiting_.empty()) return;
    copying_ = true;
    lock.unlock();
    part_->in_background(part_->writer().copies, [runs = shared_from_this()] { runs->copy_all(); });
  }

  void copy_all() {
    RangeCopier copier(*part_);
    while (const std::optional<CopyRange> run = take_next()) {
      part_->writer().stop.check();
      cloned_ ? copier.clone(*run) : copier.splice(*run);
      // The bytes are the ones that were scanned only if the input is still what it was.
      run->input->require_unchanged();
    }
  }

  std::optional<CopyRange> take_next() {
    const std::lock_guard lock(mutex_);
    copying_ = !waiting_.empty() && !part_->abandoned();
    if (!copying_) return std::nullopt;
    const CopyRange run = std::move(waiting_.extract(waiting_.begin()).mapped());
    const uint64_t end =
        cloned_ ? run.end() : std::min<uint64_t>(run.end(), round_up(run.offset + 1, splice_run_bytes));
    if (end < run.end()) waiting_.emplace(end, run.slice(end, run.end()));
    CopyRange taken = run.slice(run.offset, end);
    waiting_bytes_ -= taken.size_bytes;
    release(taken);
    return taken;
  }

  void release(const CopyRange& range) {
    part_->writer().backlog.release(*range.input, range.size_bytes, cloned_);
  }

  const std::shared_ptr<PartFile> part_;
  const bool cloned_;
  std::mutex mutex_;
  std::map<uint64_t, CopyRange> waiting_;  // by offset
  uint64_t waiting_bytes_ = 0;
  bool copying_ = false;
};

class RangeEmitter final : public Sink {
 public:
  RangeEmitter(std::shared_ptr<PartFile> part, bool cloned)
      : part_(std::move(part)), cloned_(cloned), runs_(std::make_shared<Runs>(part_, cloned)) {}

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override {
    // The pieces between two deferred ranges go out in one call.
    auto unwritten = pieces.begin();
    uint64_t unwritten_offset = offset;
    while (!pieces.empty()) {
      const auto first = pieces.begin();
      const CopyRange range = take_range(pieces, offset);
      offset = range.end();
      if (!worth_deferring(range) || !runs_->add(range)) continue;
      part_->write_cached(unwritten_offset, {unwritten, first});
      unwritten = pieces.begin();
      unwritten_offset = offset;
    }
    part_->write_cached(unwritten_offset, {unwritten, pieces.end()});
  }

  void seal(uint64_t) override { runs_->flush(); }

 private:
  bool worth_deferring(const CopyRange& range) const {
    if (!range.input || range.size_bytes == 0) return false;
    if (cloned_) return range.aligned();
    const bool forced = part_->writer().context.settings().emit == Emit::splice;
    return range.input->cached() && (forced || range.size_bytes >= least_spliced_bytes);
  }

  const std::shared_ptr<PartFile> part_;
  const bool cloned_;
  const std::shared_ptr<Runs> runs_;
};

}  // namespace

std::unique_ptr<Sink> emit_spliced(std::shared_ptr<PartFile> part) {
  return std::make_unique<RangeEmitter>(std::move(part), false);
}

std::unique_ptr<Sink> emit_cloned(std::shared_ptr<PartFile> part) {
  // Space set aside would only be given back, as each clone took its place.
  part->set_reserve(PartFile::Reserve::nothing);
  return std::make_unique<RangeEmitter>(std::move(part), true);
}

}  // namespace cleave::io
