#include "io/buffer.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <vector>

namespace cleave::io {
namespace {

TEST(BufferPool, GivesAlignedBuffersOfEverySizeThatNeverOverlap) {
  struct Held {
    Buffer buffer;
    std::span<char> bytes;
    char mark = 0;
  };
  BufferPool pool;
  std::vector<Held> held(12);
  std::mt19937 random(1);
  for (int turn = 0; turn < 300; ++turn) {
    Held& one = held[random() % held.size()];
    ASSERT_TRUE(std::string_view(one.bytes.data(), one.bytes.size()) ==
                std::string(one.bytes.size(), one.mark));
    const size_t size_bytes = 1 + random() % (3 * MiB >> random() % 6);
    one.buffer = pool.take(size_bytes);
    ASSERT_GE(one.buffer.capacity(), size_bytes);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(one.buffer.data()) % page_bytes, 0);
    one.bytes = {one.buffer.data(), size_bytes};
    one.mark = static_cast<char>(turn);
    std::memset(one.bytes.data(), one.mark, size_bytes);
  }
}

}  // namespace
}  // namespace cleave::io
