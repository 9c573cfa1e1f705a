// Standard input, FIFOs, devices and commands: what can be read only once, and may keep a reader waiting.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <deque>
#include <optional>

#include "io/shared_buffer.h"
#include "io/waiting.h"
#include "local/system.h"
#include "read/local_source.h"
#include "read/one_input.h"
#include "write/stream/command.h"

namespace cleave::io {
namespace {

constexpr size_t extent_bytes = 512 * KiB;
constexpr size_t peek_bytes = 64 * KiB;

}  // namespace

class Pipe {
 public:
  explicit Pipe(std::string path, std::string command = {})
      : path_(std::move(path)), command_(std::move(command)) {}

  // The extent at `offset`, which is 0 or the end of the one before.
  Extent read(Context& context, uint64_t offset, const ReadRange& range) {
    if (range.first_offset != 0 || range.last_end != unknown_size) {
      throw Error(Code::usage, path_, "a pipe cannot be read in ranges", "save it to a file first");
    }
    auto known = std::ranges::lower_bound(peeked_, offset, {}, &Extent::offset);
    if (known == peeked_.end() && offset == offset_ && !ended_) {
      known = peeked_.insert(known, read_more(context, range));
    }
    if (known == peeked_.end() || known->offset != offset) {
      throw Error(Code::usage, path_, "a pipe can be read only once", "save it to a file first");
    }
    Extent extent = *known;
    if (!range.peek) peeked_.erase(known);
    return extent;
  }

 private:
  int descriptor() const {
    if (producer_) return producer_->pipe();
    return path_ == "-" ? STDIN_FILENO : opened_.get();
  }

  void open(Context& context) {
    if (!command_.empty()) {
      producer_.emplace(context, command_, "", path_, Command::Piped::output);
    } else if (path_ != "-") {
      // Without O_NONBLOCK, opening a FIFO waits for its writer, and nothing could end that wait.
      opened_ = open_file(context, path_, O_RDONLY | O_NOCTTY | O_NONBLOCK);
    }
    widen_pipe(descriptor());
    started_ = true;
  }

  Extent read_more(Context& context, const ReadRange& range) {
    if (!started_) open(context);
    const size_t most_bytes = range.peek ? peek_bytes : extent_bytes;
    const std::shared_ptr<char> memory = share(context.buffers().take(most_bytes));
    const uint64_t offset = offset_;
    size_t filled = 0;
    do {
      const size_t size = read_some(context, range, {memory.get() + filled, most_bytes - filled});
      filled += size;
      offset_ += size;  // at once, so that a later pass notices bytes that a failure has lost
      ended_ = size == 0;
    } while (!ended_ && !range.eager && filled < most_bytes);
    if (ended_) opened_ = {};
    // Before the last bytes are handed over, since a producer's failure explains whatever is wrong with them.
    if (ended_ && producer_) producer_->wait();
    return {.offset = offset, .size_bytes = filled, .last = ended_, .bytes = memory};
  }

  // Returns 0 only at the end.
  size_t read_some(const Context& context, const ReadRange& range, std::span<char> into) {
    const Call call{.op = Op::read, .path = path_, .size_bytes = into.size()};
    while (true) {
      context.check_cancelled();
      if (range.abandoned.stop_requested()) throw cancellation(path_);
      pollfd watched{.fd = descriptor(), .events = POLLIN};
      const int ready = poll(&watched, 1, check_interval.count());
      if (ready < 0 && errno != EINTR) throw system_error(call, errno);
      if (ready <= 0) continue;
      const ssize_t size = attempt(
          context, call, [&](size_t size_bytes) { return ::read(descriptor(), into.data(), size_bytes); });
      if (size == 0 && producer_ && !producer_->ends_soon()) continue;
      if (size >= 0) return size;
      if (errno != EAGAIN) throw system_error(call, errno);
    }
  }

  std::string path_;
  std::string command_;
  std::optional<Command> producer_;
  Descriptor opened_;
  bool started_ = false;
  bool ended_ = false;
  uint64_t offset_ = 0;        // how much has left the pipe
  std::deque<Extent> peeked_;  // what has left it, but only for a peek
};

namespace {

class PipeInput final : public OneInput {
 public:
  PipeInput(Context& context, std::shared_ptr<Pipe> pipe, const ReadRange& range)
      : context_(context), pipe_(std::move(pipe)), range_(range) {}

  Extent next() override {
    Extent extent = pipe_->read(context_, offset_, range_);
    offset_ += extent.size_bytes;
    return extent;
  }

 private:
  Context& context_;
  std::shared_ptr<Pipe> pipe_;
  ReadRange range_;
  uint64_t offset_ = 0;
};

}  // namespace

std::shared_ptr<Pipe> make_pipe(std::string path) { return std::make_shared<Pipe>(std::move(path)); }

Entry command_output(std::string command, std::string label) {
  auto pipe = std::make_shared<Pipe>(label, std::move(command));
  return {.path = std::move(label), .pipe = std::move(pipe)};
}

std::unique_ptr<OneInput> read_pipe(Context& context, std::shared_ptr<Pipe> pipe, const ReadRange& range) {
  return std::make_unique<PipeInput>(context, std::move(pipe), range);
}

}  // namespace cleave::io
