// Decodes independent runs of stored bytes on the CPU pool, and hands the results on in order.
//
// A run has one decoder at a time. It is a whole stream, several small inputs, or the bytes of an input
// between two boundaries. A run that starts at a boundary is decoded on trust. If the decoder before it turns
// out not to end there, the result is thrown away, and that decoder carries on through the run.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "input_decoder.h"
#include "io/codec.h"

namespace cleave::io {

// All calls come from one reader at a time. The pool's threads never wait: they leave when no run has both
// bytes and room, and are called back when one has.
class RunQueue {
 public:
  RunQueue(Context& context, std::span<const Entry> entries, const DecodeOptions& options);
  RunQueue(const RunQueue&) = delete;
  RunQueue& operator=(const RunQueue&) = delete;
  ~RunQueue();

  void push(SniffedExtent stored);
  // The reader decodes too, rather than wait. Nothing once all that was pushed is used up.
  std::optional<Extent> take();
  // Forgets what is left of the input that is being taken, and any error in it.
  void skip(size_t input);

  bool empty() const { return runs_.empty(); }
  // Whether to push before take() runs dry.
  bool has_room(bool for_next_input) const;
  bool has_decoded() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct StoredRun {
    std::deque<SniffedExtent> stored;
    std::vector<SniffedExtent> replay;  // what has been taken from `stored` on trust
    std::deque<Extent> decoded;
    std::exception_ptr error;               // its turn comes after `decoded`
    std::unique_ptr<InputDecoder> decoder;  // belongs to the thread that has set `busy`
    size_t stored_bytes = 0;                // held in `stored` and `replay`
    size_t decoded_bytes = 0;
    uint64_t pushed_bytes = 0;
    uint64_t encoded_bytes = 0;   // those of them that need decoding
    bool is_speculative = false;  // it starts at a boundary that has yet to be confirmed
    bool is_serial = false;       // nothing else in the job can be decoded beside it
    bool needs_stored = true;     // for its next step
    bool busy = false;

    bool has_work() const { return !busy && !error && (!needs_stored || !stored.empty()); }
  };

  bool can_run_ahead(const StoredRun& run, size_t spare_bytes) const;
  StoredRun* find_ready(size_t spare_bytes);
  void unlock_and_wake(Lock& lock);
  void work();
  void step(Lock& lock, StoredRun& run);
  std::optional<Extent> advance(StoredRun& run, std::optional<SniffedExtent> stored, StepName name);
  void pop_run(Lock& lock);
  Extent pop_decoded(StoredRun& run);
  void pause(Lock& lock);

  Context& context_;
  const std::span<const Entry> entries_;
  const bool is_only_input_;
  const size_t budget_bytes_;  // for the decoded bytes that wait, and as much again for the stored ones
  const size_t threads_;

  mutable std::mutex mutex_;
  std::condition_variable stepped_;
  std::deque<StoredRun> runs_;
  size_t decoded_bytes_ = 0;  // in all runs
  size_t workers_ = 0;        // that have been called and have not left
  bool calling_ = false;      // one of them has yet to begin
  bool paused_ = false;
  std::optional<size_t> open_input_;  // one that needs decoding, of which more is to be pushed
  WorkGroup pool_;                    // last, so that its threads have left before the rest goes
};

}  // namespace cleave::io
