#include "local/local_removal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdio>
#include <optional>
#include <utility>

#include "io/text.h"
#include "local/folders.h"
#include "local/listing.h"
#include "local/mounts.h"

namespace cleave::io {
namespace {

// A folder that was reached through no symbolic link, and is held so that none can be slipped in.
class HeldFolder {
 public:
  HeldFolder(const Context& context, const std::string& root, std::string_view below)
      : context_(context), path_(root), descriptor_(try_open(context, root, O_PATH | O_DIRECTORY)) {
    if (!descriptor_ && !is_absent(errno)) throw system_error({Op::open, root}, errno);
    while (descriptor_ && !below.empty()) {
      const std::string step(below.substr(0, below.find('/')));
      below.remove_prefix(std::min(step.size() + 1, below.size()));
      enter(step);
    }
    if (descriptor_)
      traits_ = context.mounts().traits_of(path_, examine_open(context, descriptor_.get(), path_));
  }

  bool exists() const { return static_cast<bool>(descriptor_); }
  bool is_behind_link() const { return is_behind_link_; }
  // On many FUSE mounts a rename is a copy, with a new time.
  bool can_hide() const { return traits_.has_stable_inodes; }

  std::optional<Status> examine(const std::string& name) const {
    return examine_in(context_, descriptor_.get(), join_path(path_, name), name.c_str(), Links::keep);
  }

  // Whether `name` is that file, as it was.
  RemovalStatus compare(const std::string& name, const Entry& file) const {
    const std::optional<Status> status = examine(name);
    if (!status) return RemovalStatus::missing;
    return is_file_of(context_, file, join_path(path_, name), *status) ? RemovalStatus::ok
                                                                       : RemovalStatus::changed;
  }

  bool has_writer(const std::string& name) const {
    return traits_.is_local && find_writers(context_, join_path(path_, name)) == Writers::some;
  }

  // Returns 0 or the error, which is EEXIST where `to` is taken.
  int try_rename(const std::string& from, const std::string& to) const {
    const std::string from_path = join_path(path_, from);
    const std::string to_path = join_path(path_, to);
    const auto rename = [&](unsigned flags) {
      const auto make = [&](size_t) {
        return ::renameat2(descriptor_.get(), from.c_str(), descriptor_.get(), to.c_str(), flags);
      };
      return attempt(context_, {Op::rename, from_path, to_path}, make) == 0 ? 0 : errno;
    };
    const int error = rename(RENAME_NOREPLACE);
    if (!lacks_rename_flags(error)) return error;
    return examine(to) ? EEXIST : rename(0);
  }

  RemovalStatus remove(const std::string& name) const {
    const std::string path = join_path(path_, name);
    const Call call{Op::remove, path};
    if (attempt(context_, call, [&](size_t) { return ::unlinkat(descriptor_.get(), name.c_str(), 0); }) ==
        0) {
      return RemovalStatus::ok;
    }
    if (errno != ENOENT) throw system_error(call, errno);
    return RemovalStatus::missing;
  }

  void sync() const {
    if (exists()) sync_folder(context_, path_);
  }

 private:
  void enter(const std::string& name) {
    path_ = join_path(path_, name);
    const Call call{Op::open, path_};
    const auto open = [&](size_t) {
      return ::openat(descriptor_.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    };
    Descriptor inner(static_cast<int>(attempt(context_, call, open)));
    if (!inner && !is_absent(errno)) throw system_error(call, errno);
    const mode_t mode = inner ? examine_open(context_, inner.get(), path_).st_mode : 0;
    is_behind_link_ = S_ISLNK(mode);
    descriptor_ = S_ISDIR(mode) ? std::move(inner) : Descriptor();
  }

  const Context& context_;
  std::string path_;
  Descriptor descriptor_;
  MountTraits traits_;
  bool is_behind_link_ = false;
};

class LocalRemoval final : public Removal {
 public:
  LocalRemoval(const Context& context, std::string root, std::string job)
      : context_(context), root_(std::move(root)), job_(std::move(job)) {}

  std::vector<RemovalStatus> hide(std::span<const Entry> files) override {
    return for_each(files, [&](const HeldFolder& folder, const std::string& name, const Entry& file) {
      const std::string hidden = hidden_name(name);
      if (!folder.can_hide() || folder.examine(hidden)) return RemovalStatus::ok;
      if (const RemovalStatus status = folder.compare(name, file); status != RemovalStatus::ok) return status;
      const int error = folder.try_rename(name, hidden);
      if (error == ENOENT) return RemovalStatus::missing;
      // A new name may take space, and a full disk must not keep its files from being removed.
      if (error == 0 || error == ENOSPC || error == EDQUOT) return RemovalStatus::ok;
      throw system_error({Op::remove, join_path(root_, file.path)}, error);
    });
  }

  std::vector<RemovalStatus> remove(std::span<const Entry> files) override {
    return for_each(files, [&](const HeldFolder& folder, const std::string& name, const Entry& file) {
      for (const std::string& present : {hidden_name(name), name}) {
        // In this order, a writer that closes the file meanwhile is caught by what it wrote.
        const RemovalStatus status =
            folder.has_writer(present) ? RemovalStatus::changed : folder.compare(present, file);
        if (status != RemovalStatus::missing)
          return status == RemovalStatus::ok ? folder.remove(present) : status;
      }
      return RemovalStatus::missing;
    });
  }

  void restore(std::span<const Entry> files) override {
    for_each(files, [&](const HeldFolder& folder, std::string name, const Entry& file) {
      const std::string hidden = hidden_name(name);
      int error = folder.examine(hidden) ? folder.try_rename(hidden, name) : 0;
      while (error == EEXIST) error = folder.try_rename(hidden, name.insert(0, "kept-"));
      if (error == 0) return RemovalStatus::ok;
      const std::string path = join_path(root_, file.path);
      throw system_error({Op::rename, join_path(folder_of(path), hidden), path}, error);
    });
  }

 private:
  // Hashed, because a prefix could push the name past NAME_MAX.
  std::string hidden_name(const std::string& name) const {
    const std::string key = job_ + '/' + name;
    const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
    return fmt::format(".cleave-removing-{:016x}{:016x}", hash.high64, hash.low64);
  }

  // Syncs even a folder in which nothing happened, since an earlier process may have died before its sync.
  template <class Work>
  std::vector<RemovalStatus> for_each(std::span<const Entry> files, Work work) const {
    std::vector<RemovalStatus> statuses;
    statuses.reserve(files.size());
    while (statuses.size() < files.size()) {
      const std::string_view below = folder_of(files[statuses.size()].path);
      const HeldFolder folder(context_, root_, below);
      const RemovalStatus unreachable =
          folder.is_behind_link() ? RemovalStatus::changed : RemovalStatus::missing;
      for (const Entry& file : files.subspan(statuses.size())) {
        if (folder_of(file.path) != below) break;
        statuses.push_back(folder.exists() ? work(folder, std::string(base_name(file.path)), file)
                                           : unreachable);
      }
      folder.sync();
    }
    return statuses;
  }

  const Context& context_;
  std::string root_;
  std::string job_;
};

}  // namespace

std::unique_ptr<Removal> open_local_removal(const Context& context, std::string folder, std::string job) {
  return std::make_unique<LocalRemoval>(context, std::move(folder), std::move(job));
}

}  // namespace cleave::io
