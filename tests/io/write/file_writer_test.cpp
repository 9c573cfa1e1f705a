#include "write/file_writer.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <random>
#include <set>

#include "rig.h"
#include "write/segments.h"

namespace cleave::io {
namespace {

// A part as the engine sends it: a header, then ranges of inputs with a rewritten piece here and there.
struct Script {
  struct Write {
    uint64_t offset;
    std::vector<OutputBytes> pieces;
  };

  Script(std::span<const std::shared_ptr<TestInput>> inputs, size_t most_piece_bytes, unsigned seed) {
    std::mt19937 random(seed);
    add({"id,name\n"}, true);
    for (const auto& input : inputs) {
      // Each input starts where it could be cloned.
      for (size_t at = bytes.size() % page_bytes; at < input->bytes.size();) {
        OutputBytes piece = piece_of(input, at, random() % most_piece_bytes);
        at += piece.bytes.size() + (random() % 64 == 0 ? 1 : 0);
        if (random() % 8 == 0) piece.file = nullptr;
        add(piece, writes.size() + writes[0].pieces.size() > 2 && random() % 2 == 0);
      }
    }
    for (size_t i = 2; i < writes.size(); ++i) std::swap(writes[i], writes[i - random() % 2]);
  }

  void add(const OutputBytes& piece, bool new_write) {
    if (new_write) writes.push_back({bytes.size(), {}});
    writes.back().pieces.push_back(piece);
    bytes += piece.bytes;
  }

  template <class Target>
  void play(Target& target, unsigned threads) const {
    std::atomic<size_t> next = 0;
    on_threads(threads, [&] {
      for (size_t i = next++; i < writes.size(); i = next++) target.write(writes[i].offset, writes[i].pieces);
    });
    target.seal(bytes.size());
  }

  std::vector<Write> writes;
  std::string bytes;
};

void write_file(FileWriter& writer, const std::string& path, const Script& script, uint64_t expected_bytes,
                unsigned threads = 4) {
  script.play(*writer.create(path, "shown", {expected_bytes}), threads);
  writer.finish();
}

std::string write_input(Rig& rig, const std::shared_ptr<TestInput>& input, bool sync,
                        const std::string& path) {
  const auto writer = make_file_writer(rig.context, sync);
  write_whole(*writer->create(path, "shown", {input->bytes.size()}), piece_of(input));
  writer->finish();
  EXPECT_TRUE(test::read_file(path) == input->bytes);
  return std::string(writer->emit());
}

struct DescriptorLimit {
  explicit DescriptorLimit(rlim_t most) {
    getrlimit(RLIMIT_NOFILE, &old);
    const rlimit lowered{most, old.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lowered);
  }
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &old); }
  rlimit old{};
};

TEST(Segments, HandsOverEachSegmentWholeAndOnce) {
  Rig rig;
  const Script script(std::array{rig.input(100'000)}, 3000, 1);
  std::mutex mutex;
  std::map<uint64_t, std::string> received;
  Segments segments(
      rig.context.buffers(), [](uint64_t index) { return 500 + 100 * index; },
      [&](Segment segment) {
        const std::lock_guard lock(mutex);
        EXPECT_EQ(segment.bytes(), script.bytes.substr(segment.offset, 500 + 100 * segment.index));
        EXPECT_TRUE(received.emplace(segment.index, segment.bytes()).second);
      });
  script.play(segments, 8);
  std::string joined;
  for (const auto& [index, bytes] : received) joined += bytes;
  EXPECT_TRUE(joined == script.bytes);
}

TEST(Segments, HasNoEmptyLastSegmentAndRefusesAGap) {
  BufferPool pool;
  const std::array pieces{OutputBytes{"abcd"}};
  unsigned count = 0;
  const auto send_at = [&](uint64_t offset) {
    Segments segments(
        pool, [](uint64_t) { return 4; }, [&](Segment) { ++count; });
    segments.write(offset, pieces);
    segments.seal(offset + 4);
  };
  send_at(0);
  EXPECT_EQ(count, 1);
  EXPECT_THROW(send_at(1), Error);
  EXPECT_THROW(send_at(4), Error);
}

class EveryEmitter : public testing::TestWithParam<std::tuple<Emit, bool>> {
 protected:
  std::unique_ptr<FileWriter> writer() { return make_file_writer(rig.context, std::get<1>(GetParam())); }
  Rig rig{std::get<0>(GetParam())};
  const std::string path = rig.scratch.path("out");
};

INSTANTIATE_TEST_SUITE_P(WithAndWithoutSync, EveryEmitter,
                         testing::Combine(testing::Values(Emit::automatic, Emit::write, Emit::splice,
                                                          Emit::clone),
                                          testing::Bool()));

TEST_P(EveryEmitter, GivesTheSameBytesAndKeepsNoSpareSpaceWhateverTheEstimate) {
  const Script script(std::array{rig.input(4 * MiB), rig.input(MiB, 2)}, 300 * KiB, 1);
  for (const uint64_t expected_bytes : {unknown_size, uint64_t{10}, script.bytes.size(), 64 * MiB}) {
    write_file(*writer(), path, script, expected_bytes);
    EXPECT_TRUE(test::read_file(path) == script.bytes) << expected_bytes;
    struct stat status {};
    ASSERT_EQ(stat(path.c_str(), &status), 0);
    EXPECT_LT(status.st_blocks * 512, script.bytes.size() + MiB);
  }
}

TEST_P(EveryEmitter, TakesTinyPiecesFromManyThreads) {
  const Script script(std::array{rig.input(200 * KiB)}, 64, 2);
  write_file(*writer(), path, script, 64 * MiB, 64);
  EXPECT_TRUE(test::read_file(path) == script.bytes);
}

TEST_P(EveryEmitter, CarriesOnAfterInterruptedAndShortCalls) {
  const Script script(std::array{rig.input(3 * MiB)}, 300 * KiB, 3);
  rig.stutter();
  write_file(*writer(), path, script, unknown_size);
  EXPECT_TRUE(test::read_file(path) == script.bytes);
}

TEST_P(EveryEmitter, FailsOrIsWholeWhicheverCallFails) {
  const Script script(std::array{rig.input(2 * MiB + 999)}, MiB, 4);
  const size_t descriptors = open_descriptors();
  unsigned failures = 0;
  for (unsigned failing = 0; failing <= rig.calls; ++failing) {
    rig.calls = 0;
    rig.fault = [&](const Call&) { return Verdict{rig.calls++ == failing ? ENOSPC : 0}; };
    try {
      write_file(*writer(), path, script, unknown_size);
      EXPECT_TRUE(test::read_file(path) == script.bytes) << failing;
    } catch (const Error& error) {
      EXPECT_EQ(error.path(), "shown") << error.what();
      ++failures;
    }
    EXPECT_EQ(open_descriptors(), descriptors);
  }
  EXPECT_GE(failures, 3);
}

TEST_P(EveryEmitter, CreatesAPartThatHasNoBytes) {
  rig.scratch.put("out", "old");
  const auto files = writer();
  files->create(path, "shown", {})->seal(0);
  files->finish();
  EXPECT_EQ(test::read_file(path), "");
}

TEST_P(EveryEmitter, StopsWhenCancelled) {
  const Script script(std::array{rig.input(3 * MiB)}, 300 * KiB, 5);
  rig.cancelled = [&] { return ++rig.calls > 4; };
  EXPECT_EQ(failure_of([&] { write_file(*writer(), path, script, unknown_size); }).code(), Code::cancelled);
}

TEST(FileWriter, SplicesOnlyWhatIsInThePageCache) {
  Rig rig(Emit::splice);
  const auto input = rig.input(9 * MiB);
  EXPECT_EQ(write_input(rig, input, false, rig.scratch.path("out")), "splice");
  input->warm = false;
  EXPECT_EQ(write_input(rig, input, false, rig.scratch.path("out")), "write");
}

TEST(FileWriter, WritesWhatTheFileSystemRefusesToSplice) {
  Rig rig(Emit::splice);
  rig.fault = [&](const Call& call) {
    return Verdict{call.op == Op::write && ++rig.calls == 2 ? EINVAL : 0};
  };
  EXPECT_EQ(write_input(rig, rig.input(3 * MiB), false, rig.scratch.path("out")), "write");
}

TEST(FileWriter, FailsIfAnInputChangedBeforeItWasCopied) {
  Rig rig(Emit::splice);
  const auto input = rig.input(MiB);
  input->changed = true;
  EXPECT_EQ(failure_of([&] { write_input(rig, input, false, rig.scratch.path("out")); }).code(),
            Code::changed);
}

TEST(FileWriter, HoldsFewInputsOpen) {
  Rig rig(Emit::splice);
  const DescriptorLimit limit(64);
  const auto writer = make_file_writer(rig.context, false);
  std::vector<std::unique_ptr<Sink>> sinks(100);
  for (unsigned i = 0; i < sinks.size(); ++i) {
    sinks[i] = writer->create(rig.scratch.path(std::to_string(i)), "shown", {});
    write_piece(*sinks[i], 0, piece_of(rig.input(9000, i)));
  }
  for (const auto& sink : sinks) sink->seal(9000);
  writer->finish();
  for (unsigned i = 0; i < sinks.size(); ++i) {
    EXPECT_TRUE(rig.scratch.get(std::to_string(i)) == random_bytes(9000, i));
  }
}

TEST(FileWriter, KeepsFarMoreFilesOpenThanThereAreDescriptors) {
  Rig rig(Emit::automatic, 64);
  const DescriptorLimit limit(64);
  const auto writer = make_file_writer(rig.context, false);
  const size_t row_bytes = 16 * KiB;
  const std::string bytes = random_bytes(3 * row_bytes + 10);
  std::vector<std::unique_ptr<Sink>> sinks(200);
  for (size_t i = 0; i < sinks.size(); ++i) {
    sinks[i] = writer->create(rig.scratch.path(std::to_string(i)), "shown", {.one_of_many_open = true});
  }
  std::atomic<size_t> next = 0;
  on_threads(64, [&] {
    for (size_t i = next++; i < 4 * sinks.size(); i = next++) {
      const size_t offset = i / sinks.size() * row_bytes;
      write_piece(*sinks[i % sinks.size()], offset, {std::string_view(bytes).substr(offset, row_bytes)});
    }
  });
  for (const auto& sink : sinks) sink->seal(bytes.size());
  writer->finish();
  for (size_t i = 0; i < sinks.size(); ++i) EXPECT_TRUE(rig.scratch.get(std::to_string(i)) == bytes);
}

TEST(FileWriter, GathersSmallWritesToOneOfManyFiles) {
  Rig rig;
  rig.fault = [&](const Call& call) {
    rig.calls += call.op == Op::write ? 1 : 0;
    return Verdict{};
  };
  const Script script(std::array{rig.input(300 * KiB)}, 200, 6);
  const auto writer = make_file_writer(rig.context, false);
  script.play(*writer->create(rig.scratch.path("out"), "shown", {.one_of_many_open = true}), 4);
  writer->finish();
  EXPECT_TRUE(rig.scratch.get("out") == script.bytes);
  EXPECT_LT(rig.calls, script.writes.size() / 10);
}

TEST(FileWriter, SyncsEveryFileAfterItsLastChange) {
  Rig rig;
  std::mutex mutex;
  std::set<std::string> unsynced;
  rig.fault = [&](const Call& call) {
    const std::lock_guard lock(mutex);
    if (call.op == Op::create || call.op == Op::write || call.op == Op::truncate) unsynced.emplace(call.path);
    if (call.op == Op::sync_file) unsynced.erase(std::string(call.path));
    if (call.op == Op::sync_file_system) unsynced.clear();
    return Verdict{};
  };
  const auto input = rig.input(8 * MiB + 1);
  const auto writer = make_file_writer(rig.context, true);
  for (const int files : {3, 200}) {
    for (int i = 0; i < files; ++i) {
      const OutputBytes piece = piece_of(input, 0, i == 0 ? SIZE_MAX : 10);
      write_whole(*writer->create(rig.scratch.path(std::to_string(files + i)), "shown", {piece.bytes.size()}),
                  piece);
    }
    writer->finish();
    EXPECT_TRUE(unsynced.empty());
  }
}

// A new file system on a loop device, mounted where only this process sees it.
class Cloning : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
      GTEST_SKIP() << "mounting a file system needs root";
    }
    const std::string script = "cd \"$DIR\" && mkdir mounted && truncate -s 320M image && mkfs." +
                               GetParam() + " -q image >/dev/null 2>&1 && mount -o loop image mounted";
    if (failure_of([&] { run_command(rig.context, script, "DIR", rig.scratch.path()); }).code() ==
        Code::command) {
      GTEST_SKIP() << "needs mkfs." << GetParam() << ", a loop device and a kernel that can mount it";
    }
  }
  void TearDown() override { umount2(path("").c_str(), MNT_DETACH); }

  std::string path(const std::string& name) const { return rig.scratch.path("mounted/" + name); }

  int64_t free_bytes() const {
    const Descriptor folder(open(path("").c_str(), O_RDONLY));
    syncfs(folder.get());
    struct statfs status {};
    fstatfs(folder.get(), &status);
    return static_cast<int64_t>(status.f_bfree * status.f_bsize);
  }

  Rig rig;
};

INSTANTIATE_TEST_SUITE_P(FileSystems, Cloning, testing::Values("xfs", "btrfs"));

TEST_P(Cloning, SharesAlignedRangesAndCopiesTheRest) {
  const auto input = std::make_shared<TestInput>(path("in"), random_bytes(16 * MiB + 5));
  const int64_t free_before = free_bytes();
  const auto writer = make_file_writer(rig.context, true);
  Script script({}, 1, 1);
  for (size_t at = page_bytes + script.bytes.size(); at < input->bytes.size(); at += 500'000) {
    script.add(piece_of(input, at, 500'000), true);
  }
  write_file(*writer, path("aligned"), script, unknown_size, 1);
  EXPECT_TRUE(test::read_file(path("aligned")) == script.bytes);
  EXPECT_EQ(writer->emit(), "clone");
  EXPECT_LT(free_before - free_bytes(), input->bytes.size() / 100);

  const Script ragged(std::array{input, rig.input(MiB)}, 300 * KiB, 1);
  write_file(*writer, path("ragged"), ragged, unknown_size);
  EXPECT_TRUE(test::read_file(path("ragged")) == ragged.bytes);
  EXPECT_EQ(write_input(rig, rig.input(MiB), true, path("from another file system")), "write");
}

}  // namespace
}  // namespace cleave::io
