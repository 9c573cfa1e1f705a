#include "local/lock_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "local/files.h"

namespace cleave::io {

bool LockFile::open() {
  // NFS grants an exclusive lock only on a file that is open for writing.
  constexpr int flags = O_RDWR | O_NOFOLLOW;
  Descriptor file = try_open(context_, path_, flags | O_CREAT | O_EXCL);
  created_ = static_cast<bool>(file);
  if (!file && errno == EEXIST) file = try_open(context_, path_, flags);
  if (!file && errno != ENOENT) throw system_error({Op::lock, path_}, errno);
  file_ = std::move(file);
  return static_cast<bool>(file_);
}

bool LockFile::take(const std::string& path, const std::string& shown_path) {
  path_ = path;
  if (!open()) return false;
  const Call call{Op::lock, path_};
  if (attempt(context_, call, [&](size_t) { return ::flock(file_.get(), LOCK_EX | LOCK_NB); }) < 0) {
    const int error = errno;
    if (error != EWOULDBLOCK && created_) release();
    file_ = {};
    if (error != EWOULDBLOCK) throw system_error(call, error);
    throw Error(Code::busy, shown_path, "another job is using it", "wait for that job to finish");
  }
  if (in_place()) return true;
  file_ = {};
  return false;
}

bool LockFile::in_place() const {
  if (!file_) return false;
  const Status held = examine_open(context_, file_.get(), path_);
  const auto named = examine(context_, path_);
  return named && same_file(held, *named);
}

void LockFile::release() noexcept {
  // RemovalResult while still held, so whoever locks this file next sees that it has lost its name.
  best_effort([&] {
    if (in_place()) remove_file(context_, path_);
  });
  file_ = {};
}

}  // namespace cleave::io
