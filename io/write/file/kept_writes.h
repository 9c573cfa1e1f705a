// Small writes to one file that wait in memory, to go out in fewer calls.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/memory.h"
#include "io/sink.h"

namespace cleave::io {

// One caller at a time.
class KeptWrites {
 public:
  // `all_files_bytes` counts the memory that all the files of a writer use for this.
  KeptWrites(std::atomic<size_t>& all_files_bytes, const MemoryBudget& memory)
      : all_files_bytes_(all_files_bytes),
        most_bytes_(memory.bytes(memory_for::filling_segments, 16 * MiB)) {}
  KeptWrites(const KeptWrites&) = delete;
  KeptWrites& operator=(const KeptWrites&) = delete;
  ~KeptWrites() { all_files_bytes_ -= used_bytes_; }

  void add(uint64_t offset, std::span<const OutputBytes> pieces) {
    auto run = runs_.lower_bound(offset);
    const bool continues =
        run != runs_.begin() && std::prev(run)->first + std::prev(run)->second.size() == offset;
    run = continues ? std::prev(run) : runs_.try_emplace(run, offset);
    const size_t old_capacity = run->second.capacity();
    for (const OutputBytes& piece : pieces) run->second += piece.bytes;
    const size_t added_bytes = run->second.capacity() - old_capacity + (continues ? 0 : node_bytes);
    used_bytes_ += added_bytes;
    all_files_bytes_ += added_bytes;
  }

  bool full() const { return used_bytes_ > most_file_bytes || all_files_bytes_ > most_bytes_; }

  // Calls `write(offset, pieces)` for each stretch without a gap, and forgets them.
  template <class Write>
  void flush(Write write) {
    std::vector<OutputBytes> stretch;
    uint64_t begin = 0;
    uint64_t end = 0;
    for (const auto& [offset, bytes] : runs_) {
      if (offset != end && !stretch.empty()) write(begin, std::exchange(stretch, {}));
      if (stretch.empty()) begin = offset;
      stretch.push_back({bytes});
      end = offset + bytes.size();
    }
    if (!stretch.empty()) write(begin, stretch);
    runs_.clear();
    all_files_bytes_ -= std::exchange(used_bytes_, 0);
  }

 private:
  static constexpr size_t node_bytes = 96;
  static constexpr size_t most_file_bytes = 64 * KiB;

  std::atomic<size_t>& all_files_bytes_;
  const size_t most_bytes_;
  size_t used_bytes_ = 0;
  std::map<uint64_t, std::string> runs_;  // by offset
};

}  // namespace cleave::io
