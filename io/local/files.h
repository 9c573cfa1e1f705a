// What can be done to one name in the local file system.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <ctime>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "io/context.h"

namespace cleave::io {

using Status = struct stat;

enum class Links { follow, keep };

// Nothing where there is no such name.
std::optional<Status> examine(const Context& context, const std::string& path, Links links = Links::keep);

// The same for a name in an open folder. Errors name `path`.
std::optional<Status> examine_in(const Context& context, int folder, std::string_view path, const char* name,
                                 Links links);

// Errors name `path`.
Status examine_open(const Context& context, int descriptor, std::string_view path);

inline int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }
inline int64_t modified_ns(const Status& status) { return nanoseconds_of(status.st_mtim); }

// No later change is stamped with an earlier time.
inline int64_t file_clock_ns() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds_of(now);
}

inline bool same_file(const Status& one, const Status& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

inline bool same_permissions(const Status& one, const Status& other) {
  return one.st_mode == other.st_mode && one.st_uid == other.st_uid && one.st_gid == other.st_gid;
}

// The absolute path with every symbolic link followed, even one to something that does not exist yet.
std::string resolve(const Context& context, const std::string& path);

// Whether `name` is a relative path that cannot lead out of its folder.
bool stays_below(std::string_view name);

// One that is already gone is no error.
void remove_file(const Context& context, const std::string& path);

// Replaces whatever file is at `to`.
void move_over(const Context& context, const std::string& from, const std::string& to);

// What renameat2 says on NFS and most FUSE mounts.
inline bool lacks_rename_flags(int error) {
  return error == EINVAL || error == ENOSYS || error == EOPNOTSUPP;
}

// False where `to` is taken.
bool move_if_free(const Context& context, const std::string& from, const std::string& to);

// Gives `path` the owner and mode of `model`. False where this user may not set that owner.
bool copy_permissions(const Context& context, const Status& model, const std::string& path);

// A second name for the bytes of `from`: a hard link, or a copy where those are refused.
void link_or_copy(const Context& context, const std::string& from, const std::string& to, bool sync);

// For clean-up, whose failure has nobody to go to: tries twice, and says whether it worked.
template <class Work>
bool best_effort(Work work) noexcept {
  for (int tries = 0; tries < 2; ++tries) {
    try {
      work();
      return true;
    } catch (const std::exception&) {
      continue;
    }
  }
  return false;
}

}  // namespace cleave::io
