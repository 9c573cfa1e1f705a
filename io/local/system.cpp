#include "local/system.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <system_error>
#include <thread>

#include <array>

namespace cleave::io {
namespace {

constexpr int wide_pipe_bytes = 1 * MiB;  // the most that Linux allows anyone by default
constexpr std::chrono::milliseconds reader_poll_interval{10};

Op open_or_create(int flags) { return (flags & O_CREAT) != 0 ? Op::create : Op::open; }

std::string verb(const Call& call) {
  switch (call.op) {
    case Op::open:
      return "open";
    case Op::create:
    case Op::make_folder:
      return "create";
    case Op::stat:
    case Op::stat_file_system:
      return "examine";
    case Op::list:
      return "list";
    case Op::read:
      return "read";
    case Op::close:
    case Op::write:
    case Op::allocate:
    case Op::truncate:
      return "write";
    case Op::sync_file:
    case Op::sync_folder:
    case Op::sync_file_system:
      return "sync";
    case Op::rename:
    case Op::exchange:
      return "move to " + std::string(call.target);
    case Op::link:
      return "link to " + std::string(call.target);
    case Op::remove:
      return "remove";
    case Op::lock:
      return "lock";
    case Op::set_mode:
      return "set permissions";
    case Op::spawn:
      return "start";
  }
  return "use";
}

const char* advice_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return "free some space, or write somewhere else";
    case EMFILE:
      return "raise ulimit -n to 256 or more";
    case EACCES:
      return "check its permissions";
    default:
      return "";
  }
}

// Only a person can change these.
bool is_permanent(int error) {
  constexpr std::array errors{EACCES, EPERM, EROFS, ENOENT,     ENOTDIR, EISDIR, ELOOP,  ENAMETOOLONG,
                              EINVAL, EFBIG, EXDEV, EOPNOTSUPP, ENOSYS,  EBADF,  ENOEXEC};
  return std::ranges::find(errors, error) != errors.end();
}

}  // namespace

Error system_error(const Call& call, int error) {
  const Code code = error == ENOENT && call.op == Op::open ? Code::not_found : Code::io;
  const Error failure(code, std::string(call.path),
                      "cannot " + verb(call) + ": " + std::generic_category().message(error),
                      advice_for(error));
  return is_permanent(error) ? failure.permanent() : failure;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

void Descriptor::close(const Context& context, std::string_view path) {
  // Linux frees the descriptor even when close fails, so it must never be closed again.
  require(context, {Op::close, path},
          [&](size_t) { return number_ < 0 ? 0 : ::close(std::exchange(number_, -1)); });
}

Descriptor try_open(const Context& context, const std::string& path, int flags) {
  const auto open = [&](size_t) { return ::open(path.c_str(), flags | O_CLOEXEC, 0666); };
  return Descriptor(static_cast<int>(attempt(context, {open_or_create(flags), path}, open)));
}

Descriptor open_file(const Context& context, const std::string& path, int flags) {
  Descriptor file = try_open(context, path, flags);
  if (!file) throw system_error({open_or_create(flags), path}, errno);
  return file;
}

// A blocking open of a FIFO could not be cancelled, and nothing else announces a reader.
Descriptor open_special_file(const Context& context, const std::string& path, bool is_fifo, Op reported_as) {
  while (true) {
    if (Descriptor file = try_open(context, path, O_WRONLY | O_NONBLOCK | O_NOCTTY)) return file;
    if (!is_fifo || errno != ENXIO) throw system_error({reported_as, path}, errno);
    context.check_cancelled();
    std::this_thread::sleep_for(reader_poll_interval);
  }
}

PipeEnds try_open_pipe(const Context& context, const Call& call) {
  std::array<int, 2> ends{-1, -1};
  attempt(context, call, [&](size_t) { return ::pipe2(ends.data(), O_CLOEXEC); });
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void widen_pipe(int descriptor) {
  if (::fcntl(descriptor, F_GETPIPE_SZ) < wide_pipe_bytes) ::fcntl(descriptor, F_SETPIPE_SZ, wide_pipe_bytes);
}

}  // namespace cleave::io
