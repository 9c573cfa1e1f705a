// The one budget for a job's buffers, and how it is divided.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace cleave::io {

// A use's share of the budget, in 32nds. The shares add up to the whole.
struct MemoryUse {
  size_t share;
};
namespace memory_for {
inline constexpr MemoryUse blocks{10};           // on their way through the loop
inline constexpr MemoryUse partitions{4};        // rows that wait to be written under --by
inline constexpr MemoryUse reading_ahead{4};     // from files or stores
inline constexpr MemoryUse decoding_ahead{4};    // of the loop
inline constexpr MemoryUse filling_segments{3};  // for direct writes or uploads
inline constexpr MemoryUse writing_behind{5};    // whole segments on their way
inline constexpr MemoryUse idle_buffers{2};      // kept for reuse
}  // namespace memory_for

class MemoryBudget {
 public:
  MemoryBudget() = default;
  explicit MemoryBudget(uint64_t size_bytes) : size_bytes_(size_bytes) {}

  // As much of `wanted_bytes` as the use may have. Nothing is reserved, so a small job takes little.
  size_t bytes(MemoryUse use, size_t wanted_bytes) const {
    return std::min<uint64_t>(wanted_bytes, size_bytes_ / 32 * use.share);
  }

  // How many of `wanted` items it may have, but at least one, so that the job goes on.
  size_t count(MemoryUse use, size_t item_bytes, size_t wanted) const {
    return std::max<size_t>(1, bytes(use, wanted * item_bytes) / item_bytes);
  }

 private:
  uint64_t size_bytes_ = UINT64_MAX;
};

}  // namespace cleave::io
