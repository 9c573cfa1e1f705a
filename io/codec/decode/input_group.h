// Consecutive inputs that one thread at a time decodes: a large one, or many small ones.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "input_decoder.h"
#include "io/thread_pool.h"
#include "sniffer.h"

namespace cleave::io {

// What the groups of one source share.
struct DecodeAhead {
  DecodeAhead(Context& context, unsigned most_threads)
      : threads(most_threads), work(context.cpu_pool(), "decode", most_threads) {}

  const unsigned threads;
  std::atomic<size_t> decoded_bytes = 0;  // that wait in any group
  WorkGroup work;
};

// All calls come from the reader, one at a time. The pool's thread never waits: it leaves when the group
// is out of input or of room, and start() calls it back.
class InputGroup : public std::enable_shared_from_this<InputGroup> {
 public:
  InputGroup(Context& context, std::span<const Entry> entries, DecodeAhead& ahead)
      : context_(context), entries_(entries), ahead_(ahead) {}

  void push(SniffedExtent stored);
  // Has the pool decode ahead, if there is enough to do.
  void start();
  // Decodes on this thread, unless another is at it. Nothing once all that was pushed is used up.
  std::optional<Extent> take();
  // Forgets what is left of the group's first input, and any error in it.
  void skip(size_t input);
  // After this, no thread touches the context, the entries or the formats.
  void close();

  // Whether the next input should go to another group.
  bool is_full() const;
  bool has_room_for_stored() const;
  bool has_decoded() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool has_work() const { return !error_ && (!hungry_ || !stored_.empty()); }
  bool has_room(size_t spare_bytes) const;
  void decode_ahead();
  void step(Lock& lock);
  std::optional<Extent> advance(std::optional<SniffedExtent> stored);
  void wait_for_step(Lock& lock);
  void push_decoded(Extent decoded);
  SniffedExtent pop_stored();
  Extent pop_decoded();

  Context& context_;
  const std::span<const Entry> entries_;
  DecodeAhead& ahead_;
  uint64_t pushed_bytes_ = 0;
  uint64_t encoded_bytes_ = 0;  // those of them that need decoding

  mutable std::mutex mutex_;
  std::condition_variable stepped_;
  std::deque<SniffedExtent> stored_;
  std::deque<Extent> decoded_;
  size_t stored_bytes_ = 0;
  size_t decoded_bytes_ = 0;
  std::exception_ptr error_;  // its turn comes after decoded_
  bool hungry_ = true;        // the next step needs a stored extent
  bool being_read_ = false;
  bool stepping_ = false;
  bool pool_called_ = false;
  bool interrupted_ = false;

  std::unique_ptr<InputDecoder> decoder_;  // belongs to whoever is stepping
};

}  // namespace cleave::io
