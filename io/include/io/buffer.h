// Page-aligned memory that a job reuses, because fresh pages cost more than the copy into them.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace cleave::io {

inline constexpr size_t page_bytes = 4096;
inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = 1024 * KiB;

constexpr size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

class BufferPool;

// Uninitialised bytes that go back to their pool, which must outlive them.
class Buffer {
 public:
  Buffer() = default;
  char* data() const { return memory_.get(); }
  size_t capacity() const { return memory_ ? memory_.get_deleter().capacity : 0; }

 private:
  friend class BufferPool;
  struct Return {
    BufferPool* pool;
    size_t capacity;
    void operator()(char* memory) const;
  };
  Buffer(char* memory, Return owner) : memory_(memory, owner) {}
  std::unique_ptr<char, Return> memory_;
};

class BufferPool {
 public:
  explicit BufferPool(size_t most_idle_bytes = 64 * MiB) : most_idle_bytes_(most_idle_bytes) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  // At least `size_bytes`. Whoever takes buffers bounds how many it holds.
  Buffer take(size_t size_bytes);

 private:
  friend struct Buffer::Return;
  char* take_held(size_t capacity);
  bool is_shared(const char* memory) const;
  void give_back(char* memory, size_t capacity) noexcept;

  const size_t most_idle_bytes_;
  std::mutex mutex_;
  std::map<size_t, std::vector<char*>> idle_;
  size_t idle_bytes_ = 0;
  std::vector<char*> huge_pages_;  // that buffers of middling size share
  size_t spare_bytes_ = 0;         // at the start of the last of them
};

}  // namespace cleave::io
