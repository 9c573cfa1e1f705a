// The fuzz targets on seeded changes to their seeds. tests/fuzz/run does the long, guided runs.
#include <gtest/gtest.h>

#include <random>

#include "fuzz/target.h"

namespace cleave::fuzz {
namespace {

void mutate(std::string& bytes, const std::string& other_seed, std::mt19937& random) {
  const size_t at = random() % (bytes.size() + 1);
  const size_t size = 1 + random() % 12;
  const std::string borrowed = other_seed.substr(random() % other_seed.size(), size);
  switch (random() % 5) {
    case 0:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 1:
      // A target's options come first.
      bytes.replace(std::min(at, size - 1), 1, 1, static_cast<char>(random()));
      break;
    case 2:
      bytes.erase(at, size);
      break;
    case 3:
      bytes.insert(at, 1, borrowed.front());
      break;
    default:
      bytes.insert(at, borrowed);
  }
}

void run_seeded(const Target& target, size_t runs) {
  std::mt19937 random(1);
  for (size_t run = 0; run < runs; ++run) {
    std::string bytes = target.seeds[run % target.seeds.size()];
    for (size_t changes = run < target.seeds.size() ? 0 : 1 + random() % 8; changes > 0; --changes) {
      mutate(bytes, target.seeds[random() % target.seeds.size()], random);
    }
    ASSERT_NO_THROW(target.run(Bytes(bytes))) << "on " << testing::PrintToString(bytes);
  }
}

TEST(Fuzz, KernelsAgreeWithTheReference) { run_seeded(scanner(), 5000); }
TEST(Fuzz, ATableKeepsEveryRecord) { run_seeded(table(), 1000); }
TEST(Fuzz, CountsAndSizesMeanWhatTheySay) { run_seeded(quantities(), 5000); }
TEST(Fuzz, TemplatesAndGlobsNameTheRightFiles) { run_seeded(names(), 5000); }
TEST(Fuzz, RunsDecodeAsOneStreamDoes) { run_seeded(frames(), 1000); }

TEST(Fuzz, UrlsReadBackAndShowNoSignature) {
#if CLEAVE_STORES
  run_seeded(urls(), 5000);
#else
  GTEST_SKIP() << "built without stores";
#endif
}

}  // namespace
}  // namespace cleave::fuzz
