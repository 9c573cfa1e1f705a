#include "run_queue.h"

#include <algorithm>
#include <utility>

namespace cleave::io {
namespace {

// Small inputs share a run until it has this much.
constexpr size_t full_run_bytes = 128 * KiB;
// The first run is being read, so it gains nothing by going further ahead. Later ones share the whole budget,
// since two long runs overlap only by as much as can be held.
constexpr size_t first_run_decoded_bytes = 2 * MiB;
constexpr size_t budget_bytes_per_thread = 8 * MiB;
constexpr size_t least_budget_bytes_per_thread = 512 * KiB;
// Several, so that the other threads have work while the one that has the first run is off its core.
constexpr size_t runs_per_thread = 4;
// The search for a run's end pauses here, since a stream may have no boundary at all.
constexpr size_t most_stored_run_bytes = 4 * MiB;
// Each input may hold a file or two open.
constexpr size_t most_inputs_ahead = 24;
// What an extent counts for beyond its bytes, so that empty ones are bounded too.
constexpr size_t extent_overhead_bytes = 512;

// Bytes that are still in their file take no memory, but count a little, to bound the walk through them.
size_t held_bytes(const Extent& extent) {
  return extent_overhead_bytes + (extent.bytes ? extent.size_bytes : extent.size_bytes / 16);
}

// A source has two queues, for decompression and for text, and each holds stored and decoded bytes. Sources
// that are open side by side divide the job's threads, and so its memory.
size_t budget_for(const Context& context, size_t threads) {
  const size_t all_threads = std::max<size_t>({context.settings().threads, threads, 1});
  return context.memory().bytes(memory_for::decoding_ahead, 4 * budget_bytes_per_thread * all_threads) / 4 /
         all_threads * threads;
}

}  // namespace

RunQueue::RunQueue(Context& context, std::span<const Entry> entries, const DecodeOptions& options)
    : context_(context),
      entries_(entries),
      is_only_input_(options.is_only_input),
      budget_bytes_(budget_for(context, options.threads_ahead)),
      threads_(std::min<size_t>(options.threads_ahead, budget_bytes_ / least_budget_bytes_per_thread)),
      pool_(context.cpu_pool(), "other", threads_) {}

RunQueue::~RunQueue() {
  const Lock lock(mutex_);
  paused_ = true;
}

void RunQueue::push(SniffedExtent stored) {
  Lock lock(mutex_);
  if (runs_.empty() || (stored.extent.offset == 0 && runs_.back().pushed_bytes >= full_run_bytes)) {
    runs_.emplace_back().is_serial = is_only_input_;
  }
  StoredRun& run = runs_.back();
  if (stored.ends_run) {
    run.is_serial = false;
    runs_.emplace_back().is_speculative = true;
  }
  const uint64_t size_bytes = extent_overhead_bytes + stored.extent.size_bytes;
  run.pushed_bytes += size_bytes;
  if (stored.decoders != nullptr) run.encoded_bytes += size_bytes;
  run.stored_bytes += held_bytes(stored.extent);
  open_input_ =
      stored.decoders != nullptr && !stored.extent.last ? std::optional(stored.extent.input) : std::nullopt;
  run.stored.push_back(std::move(stored));
  unlock_and_wake(lock);
}

std::optional<Extent> RunQueue::take() {
  Lock lock(mutex_);
  while (!runs_.empty()) {
    StoredRun& first = runs_.front();
    if (!first.decoded.empty()) {
      Extent decoded = pop_decoded(first);
      if (decoded.size_bytes >= least_room_bytes) unlock_and_wake(lock);
      return decoded;
    }
    if (first.error) std::rethrow_exception(first.error);
    if (StoredRun* run = first.has_work() ? &first : first.busy ? find_ready(0) : nullptr) {
      step(lock, *run);
    } else if (first.busy) {
      stepped_.wait(lock);
    } else if (runs_.size() == 1 && open_input_) {
      break;
    } else {
      pop_run(lock);
    }
  }
  return std::nullopt;
}

// Settles whether the next run did start at a boundary.
void RunQueue::pop_run(Lock& lock) {
  std::unique_ptr<InputDecoder> unfinished = std::move(runs_.front().decoder);
  if (unfinished) pause(lock);
  runs_.pop_front();
  if (runs_.empty() || !runs_.front().is_speculative) return;
  StoredRun& run = runs_.front();
  run.is_speculative = false;
  std::vector<SniffedExtent> replay = std::exchange(run.replay, {});
  if (unfinished) {
    while (!run.decoded.empty()) pop_decoded(run);
    run.stored.insert(run.stored.begin(), replay.begin(), replay.end());
    run.decoder.swap(unfinished);
    run.error = nullptr;
    run.needs_stored = true;
    run.is_serial = is_only_input_;
  } else {
    for (const SniffedExtent& stored : replay) run.stored_bytes -= held_bytes(stored.extent);
  }
  // Freeing a buffer may unmap it.
  lock.unlock();
  replay.clear();
  unfinished.reset();
  lock.lock();
}

void RunQueue::skip(size_t input) {
  Lock lock(mutex_);
  pause(lock);
  for (StoredRun& run : runs_) {
    while (!run.decoded.empty() && run.decoded.front().input == input) pop_decoded(run);
    const auto is_skipped = [&](const SniffedExtent& stored) { return stored.extent.input == input; };
    std::erase_if(run.stored, is_skipped);
    std::erase_if(run.replay, is_skipped);
    run.stored_bytes = 0;
    for (const SniffedExtent& stored : run.stored) run.stored_bytes += held_bytes(stored.extent);
    for (const SniffedExtent& stored : run.replay) run.stored_bytes += held_bytes(stored.extent);
    if (!run.decoder || run.decoder->input() != input) continue;
    run.decoder.reset();
    run.error = nullptr;
    run.needs_stored = true;
  }
  if (open_input_ == input) open_input_.reset();
}

bool RunQueue::has_room(bool for_next_input) const {
  if (threads_ == 0 || runs_.empty()) return false;
  const Lock lock(mutex_);
  if (for_next_input && runs_.back().pushed_bytes >= full_run_bytes) {
    return runs_.size() <= std::min(threads_, most_inputs_ahead);
  }
  if (runs_.size() > runs_per_thread * threads_ || runs_.back().stored_bytes >= most_stored_run_bytes)
    return false;
  size_t stored_bytes = 0;
  for (const StoredRun& run : runs_) stored_bytes += run.stored_bytes;
  return stored_bytes < budget_bytes_;
}

bool RunQueue::has_decoded() const {
  const Lock lock(mutex_);
  return !runs_.empty() && !runs_.front().decoded.empty();
}

bool RunQueue::can_run_ahead(const StoredRun& run, size_t spare_bytes) const {
  if (paused_ || !run.has_work()) return false;
  if (run.pushed_bytes < full_run_bytes || run.encoded_bytes < full_run_bytes / 4) return false;
  if (&run != &runs_.front()) return decoded_bytes_ + spare_bytes < budget_bytes_;
  return run.decoded_bytes + spare_bytes < std::min(first_run_decoded_bytes, budget_bytes_);
}

RunQueue::StoredRun* RunQueue::find_ready(size_t spare_bytes) {
  const auto found =
      std::ranges::find_if(runs_, [&](const StoredRun& run) { return can_run_ahead(run, spare_bytes); });
  return found == runs_.end() ? nullptr : &*found;
}

// Each thread that begins calls the next, so the reader pays for one wake-up at most. None is called until
// there is room for several steps.
void RunQueue::unlock_and_wake(Lock& lock) {
  const size_t spare_bytes = std::min(first_run_decoded_bytes, budget_bytes_) / 2;
  const bool calls = !calling_ && workers_ < threads_ && find_ready(spare_bytes) != nullptr;
  calling_ = calling_ || calls;
  workers_ += calls ? 1 : 0;
  lock.unlock();
  try {
    if (calls) pool_.submit([this] { work(); });
  } catch (const std::exception&) {
    // Past the limit on threads or memory, those that there are do the work.
    return;
  }
}

void RunQueue::work() {
  Lock lock(mutex_);
  calling_ = false;
  while (StoredRun* run = find_ready(0)) {
    do {
      step(lock, *run);
      // Waking the reader for each small input would cost as much as decoding it.
      if (run == &runs_.front() && run->decoded_bytes >= full_run_bytes) stepped_.notify_one();
    } while (can_run_ahead(*run, 0));
    if (run == &runs_.front() || paused_) stepped_.notify_one();
  }
  --workers_;
}

// Decodes up to one extent, without the lock.
void RunQueue::step(Lock& lock, StoredRun& run) {
  try {
    std::optional<SniffedExtent> stored;
    if (run.needs_stored) {
      if (run.is_speculative) run.replay.push_back(run.stored.front());
      if (!run.is_speculative) run.stored_bytes -= held_bytes(run.stored.front().extent);
      stored = std::move(run.stored.front());
      run.stored.pop_front();
    }
    const StepName name{run.is_serial ? "decode one stream" : "decode", run.is_serial};
    run.busy = true;
    unlock_and_wake(lock);
    std::optional<Extent> decoded = advance(run, std::move(stored), name);
    lock.lock();
    run.needs_stored = !decoded || !run.decoder;
    if (decoded && (decoded->size_bytes != 0 || decoded->last)) {
      const size_t size_bytes = held_bytes(run.decoded.emplace_back(std::move(*decoded)));
      run.decoded_bytes += size_bytes;
      decoded_bytes_ += size_bytes;
    }
  } catch (...) {
    if (!lock.owns_lock()) lock.lock();
    run.error = std::current_exception();
  }
  run.busy = false;
}

std::optional<Extent> RunQueue::advance(StoredRun& run, std::optional<SniffedExtent> stored, StepName name) {
  const Timed timed(context_.profile(), name);
  if (stored) {
    if (stored->decoders == nullptr) return std::move(stored->extent);
    if (!run.decoder) {
      run.decoder = std::make_unique<InputDecoder>(context_, *stored, entries_[stored->extent.input].path);
    }
    run.decoder->feed(std::move(*stored));
  }
  std::optional<Extent> decoded = run.decoder->next();
  if (run.decoder->is_done()) run.decoder.reset();
  return decoded;
}

Extent RunQueue::pop_decoded(StoredRun& run) {
  Extent decoded = std::move(run.decoded.front());
  run.decoded.pop_front();
  run.decoded_bytes -= held_bytes(decoded);
  decoded_bytes_ -= held_bytes(decoded);
  return decoded;
}

// Returns when no thread is inside a step. None begins one until the lock is released.
void RunQueue::pause(Lock& lock) {
  paused_ = true;
  stepped_.wait(lock, [this] { return std::ranges::none_of(runs_, &StoredRun::busy); });
  paused_ = false;
}

}  // namespace cleave::io
