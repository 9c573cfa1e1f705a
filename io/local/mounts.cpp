#include "local/mounts.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#include "local/system.h"

namespace cleave::io {
namespace {

// Not in the headers of every supported kernel.
constexpr uint32_t zfs_type = 0x2FC12FC1;
constexpr uint32_t fuse_type = 0x65735546;
constexpr uint32_t cifs_type = 0xFF534D42;
constexpr uint32_t smb2_type = 0xFE534D42;
constexpr uint32_t exfat_type = 0x2011BAB0;
constexpr uint32_t virtualbox_type = 0x786F4256;

MountTraits traits_of_type(uint32_t type) {
  switch (type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case zfs_type:
      return {.has_stable_inodes = true, .is_local = true};
    case fuse_type:
    case cifs_type:
    case smb2_type:
    case MSDOS_SUPER_MAGIC:
    case exfat_type:
    case virtualbox_type:
      return {};
    default:
      return {.has_stable_inodes = true};
  }
}

}  // namespace

MountTraits Mounts::traits_of(const std::string& path, const Status& status) {
  const std::lock_guard lock(mutex_);
  if (const auto known = known_.find(status.st_dev); known != known_.end()) return known->second;
  struct statfs found {};
  const Call call{Op::stat_file_system, path};
  if (attempt(context_, call, [&](size_t) { return ::statfs(path.c_str(), &found); }) == 0) {
    return known_[status.st_dev] = traits_of_type(static_cast<uint32_t>(found.f_type));
  }
  if (errno == ENOSYS) return known_[status.st_dev] = {};
  if (is_absent(errno)) return {};
  throw system_error(call, errno);
}

}  // namespace cleave::io
