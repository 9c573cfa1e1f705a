// The bound on ranges of input that wait to be copied into files.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

#include "io/source.h"

namespace cleave::io {

// Nobody waits for it: a range that finds no room is written from memory at once.
class Backlog {
 public:
  // Enough for each thread to find a different part to fill.
  explicit Backlog(unsigned threads) : most_bytes_(std::min<uint64_t>(threads, 16) * 512 * MiB) {}

  uint64_t most_bytes() const { return most_bytes_; }

  // A clone is quick whatever its size, so its bytes cost nothing.
  bool admit(const InputFile& input, uint64_t size_bytes, bool cloned) {
    const std::lock_guard lock(mutex_);
    if (inputs_.size() >= most_inputs && !inputs_.contains(&input)) return false;
    if (!cloned && bytes_ + size_bytes > most_bytes_) return false;
    inputs_[&input] += size_bytes;
    if (!cloned) bytes_ += size_bytes;
    return true;
  }

  void release(const InputFile& input, uint64_t size_bytes, bool cloned) {
    const std::lock_guard lock(mutex_);
    if (!cloned) bytes_ -= size_bytes;
    const auto held = inputs_.find(&input);
    if ((held->second -= size_bytes) == 0) inputs_.erase(held);
  }

 private:
  static constexpr size_t most_inputs = 16;  // each holds a descriptor
  const uint64_t most_bytes_;
  std::mutex mutex_;
  uint64_t bytes_ = 0;
  std::map<const InputFile*, uint64_t> inputs_;
};

}  // namespace cleave::io
