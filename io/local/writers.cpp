// The kernel refuses a read lease on a file that is open for writing.
#include <fcntl.h>

#include <csignal>

#include "io/removal.h"
#include "local/mounts.h"
#include "local/system.h"

namespace cleave::io {

Writers find_writers(const Context& context, const std::string& path) {
  const Descriptor file = try_open(context, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (!file && errno == EAGAIN) return Writers::some;  // a file server holds a write lease for its client
  if (!file && (is_absent(errno) || errno == EACCES || errno == EPERM || errno == ELOOP || errno == ENXIO))
    return Writers::unknown;
  if (!file) throw system_error({Op::open, path}, errno);
  // NFS and CIFS refuse a lease whenever the server has not granted them one.
  if (!context.mounts().traits_of(path, examine_open(context, file.get(), path)).is_local)
    return Writers::unknown;

  const Call call{Op::lock, path};
  const auto lease_briefly = [&](size_t) {
    // A writer that comes during the lease raises SIGIO, which would kill. SIGURG is ignored by default.
    if (::fcntl(file.get(), F_SETSIG, SIGURG) != 0 || ::fcntl(file.get(), F_SETLEASE, F_RDLCK) != 0)
      return -1;
    // Closing is not enough, since a child that is being started may share the descriptor.
    return ::fcntl(file.get(), F_SETLEASE, F_UNLCK);
  };
  if (attempt(context, call, lease_briefly) == 0) return Writers::none;
  if (errno == EAGAIN) return Writers::some;
  if (errno == EACCES || errno == EPERM || errno == EINVAL || errno == ENOSYS) return Writers::unknown;
  throw system_error(call, errno);
}

}  // namespace cleave::io
