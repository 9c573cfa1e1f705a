// When memory runs out, mimalloc's operator new aborts without a word and leaves the staged parts behind.
// These take the same memory, which its operator delete frees, but throw.
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

// Without mimalloc's first 32 MiB of address space, there is no memory even to throw.
[[gnu::constructor]] void require_a_heap() {
  void* volatile memory = std::malloc(1);
  if (memory == nullptr) {
    std::fputs("cleave: out of memory; raise ulimit -v and -d\n", stderr);
    std::_Exit(1);
  }
  std::free(memory);
}

}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads)
void* operator new(std::size_t size_bytes) {
  if (void* memory = std::malloc(size_bytes)) return memory;
  throw std::bad_alloc();
}

void* operator new[](std::size_t size_bytes) { return operator new(size_bytes); }
// NOLINTEND(misc-new-delete-overloads)
