// Replaces a whole folder in one rename. Another program may add a file between the last look and the
// rename, so the old folder takes along a journal of what is to go, and whatever else it holds is given back.
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "commit/publish/journal.h"
#include "commit/publish/publish.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

std::string journal_in(const std::string& folder) { return join_path(folder, staging_prefix) + "-exchange"; }

// ACLs are extended attributes. Security labels do not count: the system gives them to new folders too.
bool has_attributes(const Context& context, const std::string& path) {
  std::array<char, 1024> names;
  const ssize_t size = attempt(context, {Op::stat, path},
                               [&](size_t) { return ::listxattr(path.c_str(), names.data(), names.size()); });
  if (size < 0) return errno != EOPNOTSUPP;
  for (ssize_t offset = 0; offset < size;) {
    const std::string_view name = &names[offset];
    if (!name.starts_with("security.")) return true;
    offset += std::ssize(name) + 1;
  }
  return false;
}

// A bind mount has its parent's device number, so only statx can tell.
bool is_mount_point(const Context& context, const std::string& path) {
  struct statx status {};
  const auto ask = [&](size_t) { return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status); };
  return attempt(context, {Op::stat, path}, ask) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

class ExchangeCheck {
 public:
  explicit ExchangeCheck(const Publication& publication)
      : publication_(publication),
        output_(publication.output),
        context_(output_.context),
        current_(examine(context_, ".")),
        parent_(examine(context_, output_.parent())) {}

  // Whether nothing would be lost with the folder `name`, which is "" for the output itself.
  bool can_replace(const std::string& name) {
    const std::string path = join_path(output_.path, name);
    const auto status = examine(context_, path);
    if (!status || !is_plain(path, *status)) return false;
    if (name.empty() || publication_.part_folders.contains(name)) successors_.emplace_back(name, *status);
    return std::ranges::all_of(children_of(context_, path), [&](const Child& child) {
      const std::string inner = join_path(name, child.name);
      if (!child.is_folder) return publication_.replaced.contains(inner);
      if (inner == staging_prefix || inner == publication_.plan_folder) return true;
      return publication_.replaced_folders.contains(inner) && can_replace(inner);
    });
  }

  // Makes each new folder look like the one whose place it takes.
  bool hand_on_permissions() const {
    FolderNames changed;
    for (const auto& [name, old] : successors_) {
      const std::string path = join_path(publication_.staging.parts(), name);
      const auto fresh = examine(context_, path);
      if (fresh && same_permissions(old, *fresh)) continue;
      if (!copy_permissions(context_, old, path)) return false;
      changed.insert(name);
    }
    if (!changed.empty()) output_.make_durable(publication_.staging.parts(), changed);
    return true;
  }

 private:
  bool is_plain(const std::string& path, const Status& status) const {
    const bool mounted = !parent_ || status.st_dev != parent_->st_dev || is_mount_point(context_, path);
    const bool current = current_ && same_file(status, *current_);
    // Otherwise the old folder could not be emptied afterwards.
    const bool ours = (user_ == 0 || status.st_uid == user_) && (status.st_mode & S_IRWXU) == S_IRWXU;
    return !mounted && !current && ours && !has_attributes(context_, path);
  }

  const Publication& publication_;
  const LocalOutput& output_;
  const Context& context_;
  const uid_t user_ = ::geteuid();
  std::optional<Status> current_;
  std::optional<Status> parent_;
  std::vector<std::pair<std::string, Status>> successors_;
};

class OldFolder {
 public:
  OldFolder(const LocalOutput& output, std::string root, const Journal& journal)
      : output_(output),
        root_(std::move(root)),
        replaced_(journal.replaced.begin(), journal.replaced.end()),
        replaced_folders_(folders_of(journal.replaced)) {}

  void give_back_foreign_files(const std::string& folder) const {
    bool gave = false;
    for (const Child& child : children_of(output_.context, join_path(root_, folder))) {
      const std::string name = join_path(folder, child.name);
      const std::string path = join_path(root_, name);
      if (name == staging_prefix || path == journal_in(root_)) continue;
      if (child.is_folder && replaced_folders_.contains(name)) {
        give_back_foreign_files(name);
      } else if (child.is_folder || !replaced_.contains(name)) {
        give_back(output_, path, name);
        gave = true;
      }
    }
    if (gave) output_.make_durable(join_path(output_.path, folder));
  }

 private:
  const LocalOutput& output_;
  std::string root_;
  std::unordered_set<std::string_view> replaced_;
  FolderNames replaced_folders_;
};

}  // namespace

bool publish_by_exchange(Publication& publication) {
  const LocalOutput& output = publication.output;
  Staging& staging = publication.staging;
  if (publication.parts.empty()) return false;
  ExchangeCheck check(publication);
  if (!check.can_replace("") || !check.hand_on_permissions() || !staging.move_beside()) return false;
  // The move of the staging folder must be durable before a journal depends on it.
  output.make_durable(output.parent());

  staging.begin_publishing();
  const std::string parts = staging.parts();
  write_journal(output, journal_in(output.path),
                {.replaced = {publication.replaced.begin(), publication.replaced.end()}});
  const auto exchange = [&](size_t) {
    return ::renameat2(AT_FDCWD, parts.c_str(), AT_FDCWD, output.path.c_str(), RENAME_EXCHANGE);
  };
  if (attempt(output.context, {Op::exchange, parts, output.path}, exchange) < 0) {
    // NFS and overlay file systems, among others, refuse, and each with an error of its own.
    remove_file(output.context, journal_in(output.path));
    return false;
  }
  publication.committed = true;
  output.make_durable(output.parent());
  return true;
}

void empty_exchanged_folder(const LocalOutput& output, const std::string& staging) {
  const std::string old_folder = join_path(staging, "parts");
  if (const auto journal = read_journal(output.context, journal_in(old_folder))) {
    OldFolder(output, old_folder, *journal).give_back_foreign_files("");
    remove_tree(output.context, old_folder);
  } else if (examine(output.context, journal_in(output.path))) {
    remove_file(output.context, journal_in(output.path));
    output.make_durable(output.path);
  }
}

}  // namespace cleave::io
