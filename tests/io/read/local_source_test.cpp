#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <latch>
#include <thread>

#include "io/volume.h"
#include "local/system.h"
#include "read/one_input.h"
#include "reading.h"
#include "support/scratch.h"

namespace cleave::io::test {
namespace {

class LocalSource : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    if (GetParam() == Backend::uring && !uses_uring({})) GTEST_SKIP() << "io_uring is not available here";
  }

  static Settings settings(unsigned threads = 2, Faults* faults = nullptr) {
    return {.threads = threads, .backend = GetParam(), .faults = faults};
  }

  void add(size_t size_bytes, size_t count = 1) {
    for (size_t made = 0; made < count; ++made) {
      const std::string name = std::to_string(entries.size());
      contents.push_back((name + random_bytes(size_bytes)).substr(0, size_bytes));
      entries.push_back({scratch.put(name, contents.back())});
    }
  }

  void add_details() {
    for (Entry& entry : entries) entry = context.volume("").stat(entry.path).value();
  }

  // Drops a file's bytes from the page cache, from `offset` on.
  void evict(size_t input, off_t offset = 0) {
    const Descriptor file = open_file(context, entries[input].path, O_RDONLY);
    ASSERT_EQ(fdatasync(file.get()), 0);
    ASSERT_EQ(posix_fadvise(file.get(), offset, 0, POSIX_FADV_DONTNEED), 0);
  }

  bool can_be_cold() {
    evict(0);
    return !open_local_source(context, entries, {})->next().value().file->cached();
  }

  // Gives each call in turn the verdict. Returns how many runs failed.
  size_t sweep(Verdict verdict, const std::function<void()>& prepare) {
    size_t failures = 0;
    const auto descriptors = open_descriptors();
    for (size_t target = 0;; ++target) {
      prepare();
      ScriptedFaults faults(
          [&](const Call&, size_t number) { return number == target ? verdict : Verdict{}; });
      Context faulty(settings(2, &faults));
      Contents found;
      try {
        drain(*open_local_source(faulty, entries, {}), found);
        EXPECT_EQ(found.size(), contents.size()) << "call " << target;
      } catch (const Error& error) {
        ++failures;
        EXPECT_EQ(error.path(), entries.at(found.size()).path) << error.what();
        EXPECT_EQ(error.code(), Code::io) << error.what();
      }
      EXPECT_TRUE(std::equal(found.begin(), found.end(), contents.begin())) << "call " << target;
      EXPECT_EQ(open_descriptors(), descriptors) << "call " << target;
      if (faults.calls() <= target) return failures;
    }
  }

  void sweep_every_fault(const std::function<void()>& prepare = [] {}) {
    EXPECT_GT(sweep({.error = EIO}, prepare), 0U);
    EXPECT_EQ(sweep({.error = EINTR}, prepare), 0U);
    EXPECT_EQ(sweep({.most_bytes = 3}, prepare), 0U);
  }

  cleave::test::Scratch scratch;
  Context context{settings()};
  std::vector<Entry> entries;
  Contents contents;
};

constexpr const char* never_cold = "this file system does not drop files from the page cache";

INSTANTIATE_TEST_SUITE_P(Backends, LocalSource, testing::Values(Backend::uring, Backend::posix),
                         [](const auto& test) { return test.param == Backend::uring ? "uring" : "posix"; });

TEST_P(LocalSource, ReadsOneFileOfAnySize) {
  for (const size_t size : {size_t{0}, size_t{1}, page_bytes - 1, page_bytes, MiB - 1, MiB, MiB + 1}) {
    add(size);
    EXPECT_TRUE(read_all(context, {entries.back()}) == Contents{contents.back()}) << size;
  }
}

TEST_P(LocalSource, ReadsAnUnevenMixInOrder) {
  add(100, 600);
  for (const size_t size : {size_t{0}, 8 * KiB - 1, 8 * KiB, 8 * KiB + 1, MiB - 1, MiB, 64 * KiB}) add(size);
  add(700 * KiB, 8);
  add(5, 300);
  for (const bool details : {false, true}) {
    if (details) add_details();
    for (const unsigned threads : {1U, 2U, 64U}) {
      Context job(settings(threads));
      EXPECT_TRUE(read_all(job, entries) == contents) << threads << " threads, details " << details;
    }
  }
}

TEST_P(LocalSource, OpensEachSmallFileOnceAndNeverAsksItsSize) {
  add(4000, 600);
  std::atomic<size_t> opens = 0;
  ScriptedFaults watch([&](const Call& call, size_t) {
    EXPECT_NE(call.op, Op::stat);
    if (call.op == Op::open && call.path.starts_with(scratch.path()) && !call.path.ends_with('/')) ++opens;
    return Verdict{};
  });
  Context job(settings(2, &watch));
  EXPECT_TRUE(read_all(job, entries) == contents);
  EXPECT_EQ(opens, entries.size());
}

TEST_P(LocalSource, LeavesAllButTheStartOfAWarmFileToTheWorkers) {
  add(3 * MiB);
  const auto source = open_local_source(context, entries, {});
  const Extent head = source->next().value();
  const Extent rest = source->next().value();
  EXPECT_TRUE(head.bytes && head.file->cached());
  EXPECT_TRUE(!rest.bytes && rest.last);
  EXPECT_EQ(head.size_bytes + rest.size_bytes, 3 * MiB);
}

TEST_P(LocalSource, Serves64WorkersAtOnceWithin256Descriptors) {
  constexpr size_t workers = 64;
  constexpr size_t share_bytes = 32 * KiB;
  add(workers * share_bytes);
  std::latch all_reading(workers);
  std::atomic<bool> armed = false;
  ScriptedFaults gate([&](const Call& call, size_t) {
    if (armed && call.op == Op::read) all_reading.arrive_and_wait();
    return Verdict{};
  });
  Context job(settings(workers, &gate));
  const auto gated = open_local_source(job, entries, {})->next().value().file;
  armed = true;
  std::string found(contents[0].size(), '\0');
  std::vector<std::jthread> threads(workers);
  for (size_t at = 0; at < workers; ++at) {
    threads[at] = std::jthread([&, at] {
      gated->read(at * share_bytes, {&found[at * share_bytes], share_bytes});
    });
  }
  threads.clear();
  EXPECT_TRUE(found == contents[0]);
  EXPECT_LT(open_descriptors(), 64);
}

TEST_P(LocalSource, LoadsColdFilesAhead) {
  add(15 * MiB + 77);
  add(10);
  add(MiB + 1, 8);
  if (!can_be_cold()) GTEST_SKIP() << never_cold;
  for (size_t input = 0; input < entries.size(); ++input) evict(input);
  EXPECT_TRUE(read_all(context, entries) == contents);
  evict(0);
  const auto source = open_local_source(context, entries, {});
  while (const auto extent = source->next()) EXPECT_TRUE(extent->bytes || extent->input > 0);
}

TEST_P(LocalSource, ReadsAheadOnlyWhatIsNotCached) {
  add(2 * MiB);
  if (!can_be_cold()) GTEST_SKIP() << never_cold;
  // The cache is judged in stretches of 64 MiB. A hole before them keeps the test light.
  constexpr size_t begin = 62 * MiB;
  const std::string bytes = random_bytes(7 * MiB);
  std::ofstream(entries[0].path, std::ios::binary).seekp(begin) << bytes;
  evict(0, 64 * MiB);
  const auto source = open_local_source(context, entries, {.first_offset = begin});
  std::string found;
  while (const auto extent = source->next()) {
    EXPECT_EQ(extent->bytes != nullptr, extent->offset == begin || extent->offset >= 64 * MiB);
    found += bytes_of(*extent);
  }
  EXPECT_TRUE(found == bytes);
}

TEST_P(LocalSource, KeepsToARangeWarmOrCold) {
  add(3 * MiB);
  add(1000, 10);
  add(3 * MiB);
  const auto check = [&](size_t first, size_t count, uint64_t offset, uint64_t end) {
    Contents wanted(&contents[first], &contents[first] + count);
    wanted.back().resize(end);
    wanted.front().erase(0, offset);
    const std::vector<Entry> some(&entries[first], &entries[first] + count);
    EXPECT_TRUE(read_all(context, some, {offset, end}) == wanted) << first << " " << offset << " " << end;
  };
  for (const bool cold : {false, true}) {
    for (const uint64_t offset : {size_t{0}, size_t{4097}, 2 * MiB, 3 * MiB}) {
      if (cold) evict(0), evict(11);
      check(0, 12, offset, 2 * MiB + 5);
      check(0, 1, offset, 3 * MiB);
    }
  }
  check(1, 10, 7, 13);
  check(1, 10, 1000, 0);
  check(1, 1, 7, 13);
}

TEST_P(LocalSource, PeeksAtEachInputAndCanReadOn) {
  for (const size_t size : {size_t{0}, size_t{10}, 8 * KiB, 200 * KiB, MiB}) add(size, 4);
  const auto source = open_local_source(context, entries, {.peek = true});
  for (size_t input = 0; input < entries.size(); ++input) {
    const Extent start = source->next().value();
    EXPECT_EQ(start.input, input);
    EXPECT_TRUE(contents[input].starts_with(bytes_of(start)));
    EXPECT_LE(start.size_bytes, 64 * KiB);
    source->skip_input();
  }
  EXPECT_FALSE(source->next());
  EXPECT_TRUE(read_all(context, entries, {.peek = true}) == contents);
}

TEST_P(LocalSource, NeverTakesAShortReadForTheEnd) {
  add(3000, 40);
  add(MiB);
  ScriptedFaults faults([](const Call&, size_t) { return Verdict{.most_bytes = 1000}; });
  Context job(settings(2, &faults));
  EXPECT_TRUE(read_all(job, entries) == contents);
}

TEST_P(LocalSource, ReadsAFileThatClaimsNoSize) {
  const std::string path = "/proc/self/limits";
  for (const size_t count : {1, 20}) {
    EXPECT_EQ(read_all(context, std::vector<Entry>(count, {path})),
              Contents(count, cleave::test::read_file(path)));
  }
}

TEST_P(LocalSource, NamesTheFirstInputThatCannotBeRead) {
  add(10, 60);
  ASSERT_EQ(mkfifo(scratch.path("fifo").c_str(), 0600), 0);
  entries[50].path = scratch.path("also gone");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {scratch.path("gone"), "cannot open: No such file or directory"},
      {scratch.path(), "cannot read: Is a directory"},
      {scratch.path("fifo"), "not a regular file"},
  };
  for (const auto& [path, cause] : cases) {
    entries[30].path = path;
    Contents found;
    const Error error = failure_of([&] { drain(*open_local_source(context, entries, {}), found); });
    EXPECT_EQ(error.path(), path);
    EXPECT_EQ(error.cause(), cause);
    EXPECT_EQ(found.size(), 30U);
  }
}

TEST_P(LocalSource, RefusesALargeFileThatChangedSinceItWasListed) {
  add(2 * MiB);
  add_details();
  for (const size_t size : {3 * MiB, size_t{10}}) {
    std::filesystem::resize_file(entries[0].path, size);
    EXPECT_EQ(failure_of([&] { read_all(context, entries); }).code(), Code::changed) << size;
  }
}

TEST_P(LocalSource, RefusesARangeBeyondTheEnd) {
  add(10);
  EXPECT_EQ(failure_of([&] { read_all(context, entries, {.first_offset = 11}); }).code(), Code::changed);
  EXPECT_EQ(failure_of([&] { read_all(context, entries, {.last_end = 11}); }).code(), Code::changed);
}

TEST_P(LocalSource, NoticesALargeFileChangingMidway) {
  for (const size_t size : {MiB, 3 * MiB}) {
    add(2 * MiB);
    const auto source = open_local_source(context, {&entries.back(), 1}, {});
    const Extent head = source->next().value();
    std::filesystem::resize_file(entries.back().path, size);
    EXPECT_EQ(failure_of([&] { head.file->require_unchanged(); }).code(), Code::changed);
    if (size < 2 * MiB) {
      EXPECT_EQ(failure_of([&] { bytes_of(source->next().value()); }).code(), Code::changed);
    }
  }
}

TEST_P(LocalSource, StopsWhenCancelledEvenIfABatchIsStuck) {
  add(10, 40);
  entries[20].path = scratch.path("fifo");
  ASSERT_EQ(mkfifo(entries[20].path.c_str(), 0600), 0);
  const Descriptor silent_writer = open_file(context, entries[20].path, O_RDWR);
  std::atomic<bool> reached = false;
  ScriptedFaults watch([&](const Call& call, size_t) {
    if (call.op == Op::read && call.path == entries[20].path) reached = true;
    return Verdict{};
  });
  Settings cancelling = settings(2, &watch);
  cancelling.cancelled = [&] { return reached.load(); };
  Context job(cancelling);
  EXPECT_EQ(failure_of([&] { read_all(job, entries); }).code(), Code::cancelled);
}

TEST_P(LocalSource, SurvivesEachFaultAmongBatchedFiles) {
  add(50, 8);
  for (const size_t size : {size_t{0}, 20 * KiB, MiB, size_t{7}}) add(size);
  add(9, 4);
  sweep_every_fault();
  EXPECT_GT(sweep({.error = EMFILE}, [] {}), 0U);
}

TEST_P(LocalSource, SurvivesEachFaultInColdFiles) {
  add(2 * MiB + 100);
  add(MiB);
  if (!can_be_cold()) GTEST_SKIP() << never_cold;
  sweep_every_fault([&] { evict(0), evict(1); });
}

void forbid_io_uring() {
  std::array<sock_filter, 4> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    _exit(2);
  }
}

void leave_few_descriptors() {
  const rlimit few{100, 100};
  if (setrlimit(RLIMIT_NOFILE, &few) != 0) _exit(2);
}

// Runs in a process of its own, whose probe has not been made yet.
[[noreturn]] void read_without_a_ring(void (*restrict)()) {
  restrict();
  const std::string path = "/proc/self/limits";
  Context context({.threads = 2});
  const bool right =
      read_all(context, std::vector<Entry>(40, {path})) == Contents(40, cleave::test::read_file(path));
  std::fputs(failure_of([] { uses_uring({.backend = Backend::uring}); }).what(), stderr);
  _exit(right && !uses_uring({}) ? 0 : 1);
}

TEST(ReadAheadDepth, FollowsTheThreadsAndTheMemory) {
  const auto depth = [](unsigned job_threads, unsigned source_threads, uint64_t memory_bytes) {
    Context context({.threads = job_threads, .memory = MemoryBudget(memory_bytes)});
    return ReadAhead(context, {.threads = source_threads}).depth;
  };
  EXPECT_EQ(depth(2, 0, 4096 * MiB), 6);
  EXPECT_EQ(depth(64, 0, 4096 * MiB), 64);
  EXPECT_EQ(depth(64, 0, 64 * MiB), 4);
  EXPECT_EQ(depth(64, 16, 256 * MiB), 4);
  EXPECT_EQ(depth(64, 0, MiB), 1);
}

TEST(UringDeathTest, GivesWayToPlainCallsUnlessItIsDemanded) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const auto restrict : {forbid_io_uring, leave_few_descriptors}) {
    EXPECT_EXIT(read_without_a_ring(restrict), testing::ExitedWithCode(0), "not available here.*--io auto");
  }
}

}  // namespace
}  // namespace cleave::io::test
