#include "write/stream/stream_writer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <optional>
#include <utility>

#include "io/waiting.h"
#include "local/files.h"
#include "write/write_vector.h"

namespace cleave::io {
namespace {

constexpr size_t least_splice_bytes = 32 * KiB;

// The signal goes to the thread that wrote, so it can be held back there and taken off the queue.
class SigpipeShield {
 public:
  SigpipeShield() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &old_mask_);
    sigset_t pending;
    host_has_one_pending_ = sigismember(&old_mask_, SIGPIPE) == 1 && sigpending(&pending) == 0 &&
                            sigismember(&pending, SIGPIPE) == 1;
  }
  SigpipeShield(const SigpipeShield&) = delete;
  SigpipeShield& operator=(const SigpipeShield&) = delete;
  ~SigpipeShield() {
    const timespec no_wait{};
    if (!host_has_one_pending_) sigtimedwait(&sigpipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }

 private:
  sigset_t sigpipe_;
  sigset_t old_mask_;
  bool host_has_one_pending_;
};

// Not the master of a pseudo-terminal: opening that again would make a new terminal.
bool is_terminal(int descriptor) {
  unsigned number = 0;
  return isatty(descriptor) == 1 && ioctl(descriptor, TIOCGPTN, &number) != 0;
}

ssize_t send_what_fits(int descriptor, const WriteVector& vector) {
  msghdr message{};
  message.msg_iov = const_cast<iovec*>(vector.data());
  message.msg_iovlen = vector.size();
  return sendmsg(descriptor, &message, MSG_DONTWAIT);
}

}  // namespace

StreamWriter::StreamWriter(Context& context, int descriptor, std::string label, StreamTally& tally)
    : context_(context), descriptor_(descriptor), label_(std::move(label)), tally_(tally) {
  const Status status = examine_open(context_, descriptor_, label_);
  is_pipe_ = S_ISFIFO(status.st_mode);
  can_splice_ = is_pipe_ && context_.settings().emit != Emit::write;
  if (S_ISSOCK(status.st_mode)) {
    kind_ = Kind::socket;
  } else if (is_pipe_ || (S_ISCHR(status.st_mode) && is_terminal(descriptor_))) {
    make_nonblocking();
  }
}

// O_NONBLOCK would reach every process that shares the descriptor, so the stream is opened anew.
void StreamWriter::make_nonblocking() {
  kind_ = Kind::nonblocking;
  const int flags = fcntl(descriptor_, F_GETFL);
  if ((flags & O_NONBLOCK) != 0 || (flags & O_ACCMODE) == O_RDONLY) return;
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor_);
  reopened_ = Descriptor(static_cast<int>(attempt(context_, {Op::open, label_}, [&](size_t) {
    return open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  })));
  if (reopened_) {
    descriptor_ = reopened_.get();
  } else {
    kind_ = Kind::blocking;
  }
}

void StreamWriter::widen_pipe() const {
  if (is_pipe_) io::widen_pipe(descriptor_);
}

bool StreamWriter::try_write(std::span<const OutputBytes> pieces) {
  std::optional<SigpipeShield> shield;
  if (kind_ != Kind::file) shield.emplace();
  while (true) {
    const auto large =
        std::ranges::find_if(pieces, [&](const OutputBytes& piece) { return worth_splicing(piece); });
    if (!write_from_memory({pieces.begin(), large})) return false;
    if (large == pieces.end()) return true;
    const OutputBytes rest{large->bytes.substr(splice_from_input(*large))};
    if (!write_from_memory({&rest, 1})) return false;
    pieces = {large + 1, pieces.end()};
  }
}

void StreamWriter::write(std::span<const OutputBytes> pieces) {
  if (!try_write(pieces)) throw Error(Code::io, label_, "its reader went away before the end of the data");
}

void StreamWriter::check_input() const {
  if (spliced_input_) spliced_input_->require_unchanged();
}

bool StreamWriter::worth_splicing(const OutputBytes& piece) const {
  const bool forced = context_.settings().emit == Emit::splice;
  return can_splice_ && piece.file && piece.file->cached() &&
         (forced || piece.bytes.size() >= least_splice_bytes);
}

// Returns how far it got. Whatever stopped it, a plain write of the rest either works or finds the reason.
size_t StreamWriter::splice_from_input(const OutputBytes& piece) {
  if (spliced_input_ != piece.file) check_input();
  spliced_input_ = piece.file;
  size_t done = 0;
  while (can_splice_ && done < piece.bytes.size()) {
    const ssize_t moved =
        attempt(context_, {Op::write, label_, {}, piece.bytes.size() - done}, [&](size_t size_bytes) {
          auto offset = static_cast<off64_t>(piece.file_offset + done);
          return splice(piece.file->descriptor(), &offset, descriptor_, nullptr, size_bytes,
                        SPLICE_F_NONBLOCK);
        });
    if (moved > 0) {
      done += moved;
    } else if (moved < 0 && errno == EAGAIN) {
      wait_for_room();
    } else {
      can_splice_ = false;
    }
  }
  tally_.spliced_bytes += done;
  return done;
}

bool StreamWriter::write_from_memory(std::span<const OutputBytes> pieces) {
  OutputCursor cursor(pieces);
  for (size_t left = total_bytes(pieces); left > 0;) {
    if (kind_ == Kind::blocking) wait_for_room();
    const Call call{Op::write, label_, {}, kind_ == Kind::blocking ? std::min<size_t>(left, PIPE_BUF) : left};
    const ssize_t written = attempt(context_, call, [&](size_t most_bytes) {
      const WriteVector vector(cursor, most_bytes);
      return kind_ == Kind::socket ? send_what_fits(descriptor_, vector)
                                   : writev(descriptor_, vector.data(), vector.size());
    });
    if (written > 0) {
      cursor.skip(written);
      left -= written;
      tally_.written_bytes += written;
    } else if (written < 0 && errno == EAGAIN) {
      wait_for_room();
    } else if (written < 0 && errno == EPIPE) {
      return false;
    } else {
      throw system_error(call, written == 0 ? ENOSPC : errno);
    }
  }
  return true;
}

void StreamWriter::wait_for_room() const {
  pollfd request{descriptor_, POLLOUT, 0};
  do {
    context_.check_cancelled();
  } while (poll(&request, 1, check_interval.count()) <= 0);
}

}  // namespace cleave::io
