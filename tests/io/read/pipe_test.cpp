#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "local/system.h"
#include "reading.h"
#include "support/scratch.h"

namespace cleave::io::test {
namespace {

class PipeSource : public testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(mkfifo(path.c_str(), 0600), 0); }

  std::jthread produce(std::string bytes) const {
    return std::jthread([this, bytes = std::move(bytes)] { std::ofstream(path, std::ios::binary) << bytes; });
  }

  cleave::test::Scratch scratch;
  std::string path = scratch.path("fifo");
  Context context{{}};
  std::vector<Entry> entries{{.path = path, .pipe = make_pipe(path)}};
};

// Puts a descriptor in the place of standard input for a while.
class StandardInput {
 public:
  explicit StandardInput(const Descriptor& replacement) { dup2(replacement.get(), STDIN_FILENO); }
  StandardInput(const StandardInput&) = delete;
  StandardInput& operator=(const StandardInput&) = delete;
  ~StandardInput() { dup2(saved_.get(), STDIN_FILENO); }

 private:
  Descriptor saved_{dup(STDIN_FILENO)};
};

TEST_F(PipeSource, WaitsForTheWriterAndFillsItsExtents) {
  const std::string bytes = random_bytes(MiB + 5);
  const auto writer = produce(bytes);
  const auto source = open_local_source(context, entries, {});
  std::string found;
  while (const auto extent = source->next()) {
    EXPECT_EQ(extent->size_bytes, extent->last ? 5 : 512 * KiB);
    found += bytes_of(*extent);
  }
  EXPECT_TRUE(found == bytes);
}

TEST_F(PipeSource, GivesPeekedBytesAgainButNoOthers) {
  const std::string bytes = random_bytes(300 * KiB);
  const auto writer = produce(bytes);
  for (const int extents : {1, 3, 2}) {
    const auto peek = open_local_source(context, entries, {.peek = true});
    std::string start;
    for (int taken = 0; taken < extents; ++taken) start += bytes_of(peek->next().value());
    EXPECT_TRUE(bytes.starts_with(start));
  }
  EXPECT_TRUE(read_all(context, entries) == Contents{bytes});
  EXPECT_EQ(failure_of([&] { read_all(context, entries); }).cause(), "a pipe can be read only once");
}

TEST_F(PipeSource, RemembersThatAPeekReachedTheEnd) {
  const auto writer = produce("id\n");
  EXPECT_EQ(read_all(context, entries, {.peek = true}), Contents{"id\n"});
  EXPECT_EQ(read_all(context, entries), Contents{"id\n"});
}

TEST_F(PipeSource, HandsOverWhatItHasWhenEager) {
  const Descriptor writer = open_file(context, path, O_RDWR);
  ASSERT_EQ(write(writer.get(), "a,b\n", 4), 4);
  EXPECT_EQ(bytes_of(open_local_source(context, entries, {.eager = true})->next().value()), "a,b\n");
}

TEST_F(PipeSource, StopsWaitingWhenCancelledOrAbandoned) {
  int checks = 0;
  Context cancelled({.cancelled = [&] { return ++checks > 2; }});
  EXPECT_EQ(failure_of([&] { read_all(cancelled, entries); }).code(), Code::cancelled);
  std::stop_source abandon;
  const std::jthread failing_worker([&] { abandon.request_stop(); });
  EXPECT_EQ(failure_of([&] { read_all(context, entries, {.abandoned = abandon.get_token()}); }).code(),
            Code::cancelled);
}

TEST_F(PipeSource, IsNotReadOnAfterBytesThatAFailureHasLost) {
  const Descriptor writer = open_file(context, path, O_RDWR);
  ASSERT_EQ(write(writer.get(), "a,b\n", 4), 4);
  int checks = 0;
  Context cancelled({.cancelled = [&] { return ++checks > 3; }});
  EXPECT_EQ(failure_of([&] { read_all(cancelled, entries); }).code(), Code::cancelled);
  ASSERT_EQ(write(writer.get(), "1,2\n", 4), 4);
  EXPECT_EQ(failure_of([&] { open_local_source(context, entries, {.eager = true})->next(); }).code(),
            Code::usage);
}

TEST_F(PipeSource, KeepsItsPlaceAmongFiles) {
  entries.insert(entries.begin(), 10, {scratch.put("before", "1")});
  entries.push_back({scratch.put("after", "3")});
  const auto writer = produce("2");
  Contents wanted(10, "1");
  wanted.insert(wanted.end(), {"2", "3"});
  EXPECT_EQ(read_all(context, entries), wanted);
}

TEST_F(PipeSource, RefusesARange) {
  EXPECT_EQ(failure_of([&] { read_all(context, entries, {.first_offset = 1}); }).code(), Code::usage);
}

TEST_F(PipeSource, ReadsARedirectedFileFromItsPosition) {
  const Descriptor file = open_file(context, scratch.put("file", "title\nid\n"), O_RDONLY);
  ASSERT_EQ(lseek(file.get(), 6, SEEK_SET), 6);
  const StandardInput redirected(file);
  EXPECT_EQ(read_all(context, {{.path = "-", .pipe = make_pipe("-")}}), Contents{"id\n"});
}

TEST_F(PipeSource, GivesEveryByteOrNamesTheFault) {
  const std::string file = scratch.put("file", "id\n1\n");
  const auto descriptors = open_descriptors();
  for (const Verdict verdict : {Verdict{.error = EIO}, Verdict{.error = EINTR}, Verdict{.most_bytes = 1}}) {
    for (const size_t target : {0, 1, 2}) {
      ScriptedFaults faults(
          [&](const Call&, size_t number) { return number == target ? verdict : Verdict{}; });
      Context faulty({.faults = &faults});
      const auto read = [&] { return read_all(faulty, {{.path = file, .pipe = make_pipe(file)}}); };
      if (verdict.error == EIO) {
        EXPECT_EQ(failure_of(read).path(), file);
      } else {
        EXPECT_EQ(read(), Contents{"id\n1\n"});
      }
      EXPECT_EQ(open_descriptors(), descriptors);
    }
  }
}

}  // namespace
}  // namespace cleave::io::test
