#include <pty.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "rig.h"

namespace cleave::io {
namespace {

struct Channel {
  Descriptor reader;
  Descriptor writer;
};

Channel open_channel(const std::string& kind) {
  std::array<int, 2> ends{};
  if (kind == "socket") {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  } else if (kind == "terminal") {
    termios raw{};
    cfmakeraw(&raw);
    openpty(ends.data(), &ends[1], nullptr, &raw, nullptr);
  } else {
    EXPECT_EQ(pipe(ends.data()), 0);
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string read_up_to(int descriptor, size_t size_bytes) {
  std::string bytes(size_bytes, '\0');
  size_t done = 0;
  for (ssize_t got = 1; got > 0 && done < size_bytes; done += std::max<ssize_t>(got, 0)) {
    got = read(descriptor, bytes.data() + done, size_bytes - done);
  }
  return bytes.substr(0, done);
}

bool has_children() { return waitpid(-1, nullptr, WNOHANG) != -1; }

class EveryChannel : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Destination> open() {
    // As where /proc is missing, or the pipe is another user's.
    if (GetParam() == "foreign pipe") {
      rig.fault = [](const Call& call) { return Verdict{call.op == Op::open ? EACCES : 0}; };
    }
    return open_stream(rig.context, channel.writer.get(), "standard output");
  }

  Rig rig;
  Channel channel = open_channel(GetParam());
  const std::shared_ptr<TestInput> input = rig.input(2 * MiB);
};

INSTANTIATE_TEST_SUITE_P(Kinds, EveryChannel, testing::Values("pipe", "foreign pipe", "socket", "terminal"));

TEST_P(EveryChannel, CarriesPartsOneAfterAnother) {
  rig.stutter();
  const auto stream = open();
  const std::string expected = "head" + input->bytes + "tail" + input->bytes;
  auto received = std::async(std::launch::async, read_up_to, channel.reader.get(), expected.size());
  const auto first = stream->create("a", {});
  first->write(0, std::array{OutputBytes{"head"}, piece_of(input), OutputBytes{""}, OutputBytes{"tail"}});
  first->seal(input->bytes.size() + 8);
  write_whole(*stream->create("b", {}), {input->bytes});
  EXPECT_TRUE(received.get() == expected);
  EXPECT_EQ(stream->finish().size(), 2);
  EXPECT_EQ(fcntl(channel.writer.get(), F_GETFL) & O_NONBLOCK, 0);
}

TEST_P(EveryChannel, IsCancelledWhileNobodyReads) {
  const auto stream = open();
  rig.cancelled = [&] { return ++rig.calls > 1; };
  EXPECT_EQ(failure_of([&] { write_whole(*stream->create("a", {}), {input->bytes}); }).code(),
            Code::cancelled);
  EXPECT_EQ(failure_of([&] { write_whole(*stream->create("b", {}), piece_of(input)); }).code(),
            Code::cancelled);
}

TEST_P(EveryChannel, ReportsAReaderThatWentAwayAndRaisesNoSignal) {
  const auto stream = open();
  channel.reader = Descriptor();
  const auto old_action = signal(SIGPIPE, SIG_DFL);
  const Error error = failure_of([&] { write_whole(*stream->create("a", {}), piece_of(input)); });
  signal(SIGPIPE, old_action);
  EXPECT_EQ(error.code(), Code::io);
  EXPECT_EQ(error.path(), "standard output");
}

TEST(Stream, ContinuesAFileWhereItsDescriptorStands) {
  for (const int flags : {0, O_APPEND}) {
    Rig rig(Emit::splice);
    const auto input = rig.input(MiB);
    const Descriptor file(open(rig.scratch.put("out", "old").c_str(), O_WRONLY | flags));
    lseek(file.get(), flags == 0 ? 3 : 0, SEEK_SET);
    write_whole(*open_stream(rig.context, file.get(), "out")->create("a", {}), piece_of(input));
    ASSERT_EQ(write(file.get(), "end", 3), 3);
    EXPECT_TRUE(rig.scratch.get("out") == "old" + input->bytes + "end");
  }
}

void filter(Rig& rig, const std::string& command, const OutputBytes& piece) {
  write_whole(*open_filter(rig.context, command, rig.scratch.path())->create("part", {}), piece);
}

TEST(Filter, GetsThePartAsInputAndItsNameAsText) {
  Rig rig;
  rig.stutter();
  const auto input = rig.input(3 * MiB);
  const std::string name = "$(exit 1) 'a\" ;b";
  const auto parts = open_filter(rig.context, "cat > \"$FILE\"", rig.scratch.path());
  write_whole(*parts->create(name, {}), piece_of(input));
  parts->create("empty", {})->seal(0);
  EXPECT_TRUE(rig.scratch.get(name) == input->bytes);
  EXPECT_EQ(rig.scratch.get("empty"), "");
  EXPECT_EQ(parts->emit(), "splice");
  EXPECT_FALSE(has_children());
}

TEST(Filter, RunsOneCommandForEachOpenPart) {
  Rig rig;
  const auto parts = open_filter(rig.context, "cat > \"$FILE\"", rig.scratch.path());
  const std::array sinks{parts->create("a", {}), parts->create("b", {})};
  for (size_t i = 0; i < 4; ++i) write_piece(*sinks[i % 2], i / 2, {std::to_string(i)});
  for (const auto& sink : sinks) sink->seal(2);
  EXPECT_EQ(rig.scratch.files(), (test::Files{{"a", "02"}, {"b", "13"}}));
}

TEST(Filter, MayStopReadingIfItSucceeds) {
  Rig rig;
  filter(rig, "head -c 3 > \"$FILE\"", piece_of(rig.input(3 * MiB)));
  EXPECT_EQ(rig.scratch.get("part"), random_bytes(3 * MiB).substr(0, 3));
}

TEST(Filter, ReportsThePartAndTheStatusOfAFailedCommand) {
  Rig rig;
  const auto input = rig.input(3 * MiB);
  const auto old_action = signal(SIGPIPE, SIG_IGN);
  for (const auto& [command, status] : std::map<std::string, int>{
           {"exit 3", 3}, {"cat >/dev/null; exit 4", 4}, {"kill -TERM $$", 143}, {"kill -PIPE $$", 141}}) {
    const Error error = failure_of([&, text = command] { filter(rig, text, piece_of(input)); });
    EXPECT_EQ(error.code(), Code::command) << command;
    EXPECT_EQ(error.path(), rig.scratch.path("part"));
    EXPECT_EQ(error.exit_status(), status);
  }
  signal(SIGPIPE, old_action);
}

TEST(Filter, NeverSeesTheEndOfAPartThatWasGivenUp) {
  Rig rig;
  const auto input = rig.input(3 * MiB);
  input->changed = true;
  // Every process of the command holds this pipe, so its end shows that all have gone.
  Channel witness = open_channel("pipe");
  const std::string command = "trap '' TERM; cat | (cat >/dev/null; echo whole > \"$FILE\")";
  EXPECT_EQ(failure_of([&] { filter(rig, command, piece_of(input)); }).code(), Code::changed);
  witness.writer = Descriptor();
  EXPECT_EQ(read_up_to(witness.reader.get(), 1), "");
  EXPECT_FALSE(std::filesystem::exists(rig.scratch.path("part")));
  EXPECT_FALSE(has_children());
}

TEST(Command, GetsItsVariableAndIsEndedOnCancellation) {
  Rig rig;
  run_command(rig.context, "echo ran > \"$DIR/log\"", "DIR", rig.scratch.path());
  EXPECT_EQ(rig.scratch.get("log"), "ran\n");
  EXPECT_EQ(failure_of([&] { run_command(rig.context, "exit 7", "DIR", "d"); }).exit_status(), 7);
  rig.cancelled = [&] { return ++rig.calls > 1; };
  EXPECT_EQ(failure_of([&] { run_command(rig.context, "sleep 600", "DIR", "d"); }).code(), Code::cancelled);
  EXPECT_FALSE(has_children());
}

TEST(InPlace, TruncatesWhatIsThereAndWritesThroughLinks) {
  Rig rig;
  rig.scratch.put("file", "much longer");
  std::filesystem::create_symlink("/dev/null", rig.scratch.path("device"));
  std::filesystem::create_symlink("/dev/full", rig.scratch.path("full"));
  const auto parts = open_in_place(rig.context, rig.scratch.path());
  for (const char* name : {"file", "device"}) write_whole(*parts->create(name, {}), {"new"});
  EXPECT_EQ(parts->finish().size(), 2);
  EXPECT_EQ(rig.scratch.get("file"), "new");
  EXPECT_EQ(failure_of([&] { write_whole(*parts->create("full", {}), {"new"}); }).code(), Code::io);
}

TEST(InPlace, FeedsAFifoInOrderOnceItHasAReader) {
  Rig rig;
  ASSERT_EQ(mkfifo(rig.scratch.path("fifo").c_str(), 0600), 0);
  const auto parts = open_in_place(rig.context, rig.scratch.path());
  rig.cancelled = [&] { return ++rig.calls == 2; };
  EXPECT_EQ(failure_of([&] { parts->create("fifo", {})->seal(0); }).code(), Code::cancelled);
  auto received = std::async(std::launch::async, [&] { return rig.scratch.get("fifo"); });
  const auto sink = parts->create("fifo", {});
  for (const uint64_t offset : {2, 1, 0, 3}) write_piece(*sink, offset, {std::to_string(offset)});
  sink->seal(4);
  EXPECT_EQ(received.get(), "0123");
}

}  // namespace
}  // namespace cleave::io
