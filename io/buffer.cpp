#include "io/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size_bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size_bytes)
#endif

namespace cleave::io {
namespace {

// One fault brings in a huge page for the price of thirty small ones. Small buffers ask for none, since the
// kernel may have to compact memory to find it.
constexpr size_t huge_page_bytes = 2 * MiB;
constexpr size_t least_huge_bytes = 256 * KiB;
// Those that buffers share are kept to the end, whatever sizes the job goes on to need.
constexpr size_t most_shared_pages = 8;

// Four sizes to each power of two, which are few enough to be reused.
size_t size_class(size_t size_bytes) {
  const size_t size = std::max(size_bytes, page_bytes);
  return round_up(size, std::max(page_bytes, std::bit_floor(size) / 4));
}

char* map(size_t size_bytes, int flags = 0) {
  void* memory =
      mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

void unmap(char* memory, size_t size_bytes) {
  ASAN_UNPOISON_MEMORY_REGION(memory, size_bytes);
  if (size_bytes != 0) munmap(memory, size_bytes);
}

char* map_huge(size_t size_bytes) {
  char* const wider = map(size_bytes + huge_page_bytes);
  const size_t lead_bytes = -reinterpret_cast<uintptr_t>(wider) % huge_page_bytes;
  unmap(wider, lead_bytes);
  unmap(wider + lead_bytes + size_bytes, huge_page_bytes - lead_bytes);
  madvise(wider + lead_bytes, size_bytes, MADV_HUGEPAGE);
  return wider + lead_bytes;
}

}  // namespace

void Buffer::Return::operator()(char* memory) const { pool->give_back(memory, capacity); }

BufferPool::~BufferPool() {
  for (const auto& [capacity, list] : idle_) {
    for (char* memory : list) {
      if (!is_shared(memory)) unmap(memory, capacity);
    }
  }
  for (char* memory : huge_pages_) unmap(memory, huge_page_bytes);
}

Buffer BufferPool::take(size_t size_bytes) {
  const size_t capacity = size_class(size_bytes);
  char* memory = take_held(capacity);
  if (memory == nullptr)
    memory = capacity < huge_page_bytes ? map(capacity, MAP_POPULATE) : map_huge(capacity);
  ASAN_POISON_MEMORY_REGION(memory, capacity);
  ASAN_UNPOISON_MEMORY_REGION(memory, size_bytes);
  return {memory, {this, capacity}};
}

char* BufferPool::take_held(size_t capacity) {
  std::unique_lock lock(mutex_);
  if (std::vector<char*>& list = idle_[capacity]; !list.empty()) {
    char* memory = list.back();
    list.pop_back();
    idle_bytes_ -= capacity;
    return memory;
  }
  if (capacity < least_huge_bytes || capacity >= huge_page_bytes) return nullptr;
  if (spare_bytes_ < capacity) {
    if (huge_pages_.size() == most_shared_pages) return nullptr;
    huge_pages_.reserve(most_shared_pages);
    lock.unlock();
    char* const page = map_huge(huge_page_bytes);
    lock.lock();
    if (huge_pages_.size() == most_shared_pages) {
      lock.unlock();
      unmap(page, huge_page_bytes);
      return nullptr;
    }
    huge_pages_.push_back(page);
    spare_bytes_ = huge_page_bytes;
  }
  spare_bytes_ -= capacity;
  return huge_pages_.back() + spare_bytes_;
}

bool BufferPool::is_shared(const char* memory) const {
  const char* page = memory - reinterpret_cast<uintptr_t>(memory) % huge_page_bytes;
  return std::ranges::find(huge_pages_, page) != huge_pages_.end();
}

void BufferPool::give_back(char* memory, size_t capacity) noexcept {
  ASAN_POISON_MEMORY_REGION(memory, capacity);
  std::unique_lock lock(mutex_);
  const bool shared = is_shared(memory);
  try {
    if (shared || idle_bytes_ + capacity <= most_idle_bytes_) {
      idle_[capacity].push_back(memory);
      idle_bytes_ += capacity;
      return;
    }
  } catch (const std::bad_alloc&) {
    // It is not reused, then.
  }
  lock.unlock();
  if (!shared) unmap(memory, capacity);
}

}  // namespace cleave::io
