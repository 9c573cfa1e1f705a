#include "commit/staging.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include "commit/publish/publish.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

constexpr std::string_view lock_name = "lock";

// What is found in a staging folder gets moved and removed, so the folder must not be another user's.
void require_trusted(const LocalOutput& output, const std::string& folder, const Status& status) {
  bool trusted = S_ISDIR(status.st_mode);
  if (trusted && status.st_uid != ::geteuid()) {
    const auto parent = examine(output.context, std::string(folder_of(folder)));
    trusted = parent && (parent->st_mode & S_ISVTX) == 0;
  }
  if (trusted) return;
  throw Error(Code::busy, output.shown, folder + " is in the way, and is not a folder of this user's",
              "remove it, or write somewhere else");
}

void finish_off(const LocalOutput& output, const std::string& folder) {
  remove_emptied_folders(output, folder);
  empty_exchanged_folder(output, folder);
}

void recover_folder(const LocalOutput& output, const std::string& folder) {
  // A commit point may have passed unsynced. It must be durable before the files it replaced go.
  output.make_durable(folder);
  output.make_durable(output.parent());
  roll_back_steps(output, folder);
  finish_off(output, folder);
}

void clear(const StagingLock& lock, const Context& context) {
  for (const Child& child : children_of(context, lock.folder())) {
    if (child.name == lock_name) continue;
    (child.is_folder ? remove_tree : remove_file)(context, join_path(lock.folder(), child.name));
  }
}

void clear_up_after_killed_job(LocalOutput output, const StagingLock& lock) {
  output.sync = true;  // The killed job may have run with sync, even if this one does not.
  recover_folder(output, lock.folder());
  clear(lock, output.context);
}

}  // namespace

std::string LocalOutput::parent() const { return std::string(folder_of(path)); }

std::string LocalOutput::path_of(std::string_view name) const {
  return single_file ? path : join_path(path, name);
}

std::string LocalOutput::shown_path_of(std::string_view name) const {
  return single_file ? shown : join_path(shown, name);
}

std::string LocalOutput::staging_inside() const { return join_path(path, staging_prefix); }

std::string LocalOutput::staging_beside() const {
  // A hash, since the name itself may be as long as a name can be.
  const std::string_view name = base_name(path);
  return join_path(parent(), fmt::format("{}-{:016x}", staging_prefix, XXH64(name.data(), name.size(), 0)));
}

bool LocalOutput::is_existing_folder() const {
  const auto status = examine(context, path);
  if (status && S_ISDIR(status->st_mode) == single_file) {
    throw Error(Code::exists, shown, single_file ? "is a folder" : "is not a folder",
                single_file ? "name a file to write" : "name a folder to write in");
  }
  return status && !single_file;
}

void LocalOutput::make_durable(const std::string& root, const FolderNames& below) const {
  if (sync) sync_folders(context, root, below);
}

bool StagingLock::take(const std::string& folder) {
  release();
  // A file that replaces a private one must not be readable while it waits for its mode.
  inherited_ = !make_folder(output_.context, folder, output_.single_file ? 0700 : 0777);
  if (inherited_) {
    const auto status = examine(output_.context, folder);
    if (!status) return false;
    require_trusted(output_, folder, *status);
  }
  folder_ = folder;
  return file_.take(join_path(folder, lock_name), output_.shown);
}

void StagingLock::moved_to(const std::string& folder) {
  folder_ = folder;
  file_.moved_to(join_path(folder, lock_name));
}

void StagingLock::release() noexcept {
  if (folder_.empty()) return;
  file_.release();
  best_effort([&] { remove_if_empty(output_.context, folder_); });
  folder_.clear();
}

Staging::Staging(const LocalOutput& output)
    : output_(output), parents_(output.context, output.sync), lock_(output) {
  try {
    retry_while_raced(output.shown, [this] { return take(); });
  } catch (const Error& error) {
    // The user never asked for the staging folder, so a failure to make it is the output's.
    if (!base_name(error.path()).starts_with(staging_prefix)) throw;
    throw Error(error.code(), output.shown, error.cause(), error.advice());
  }
}

// Jobs on one output may disagree on where its staging lies. Each takes its own lock and then looks for
// the other case, so at least one of them notices.
bool Staging::take() {
  const Context& context = output_.context;
  const bool inside = output_.is_existing_folder();
  if (!inside) parents_.make(output_.parent());
  if (!lock_.take(inside ? output_.staging_inside() : output_.staging_beside())) return false;
  if (!inside && output_.is_existing_folder()) return false;

  if (inside && examine(context, output_.staging_beside())) {
    StagingLock beside(output_);
    if (!beside.take(output_.staging_beside())) return false;
    clear_up_after_killed_job(output_, beside);
  }
  if (inside && !lock_.in_place()) return false;  // The output was exchanged just now.
  if (lock_.inherited()) clear_up_after_killed_job(output_, lock_);
  return make_folder(context, parts());
}

std::string Staging::path(std::string_view name) const { return join_path(folder(), name); }

bool Staging::move_beside() {
  const std::string beside = output_.staging_beside();
  if (folder() == beside) return true;
  try {
    if (!move_if_free(output_.context, folder(), beside)) return false;
  } catch (const Error&) {
    return false;  // The output is a mount point, or its parent is not ours to write.
  }
  lock_.moved_to(beside);
  return true;
}

void Staging::recover() {
  if (disposable_) return;
  recover_folder(output_, folder());
  disposable_ = true;
}

void Staging::tidy() noexcept {
  if (!disposable_) disposable_ = best_effort([&] { finish_off(output_, folder()); });
}

void Staging::release() noexcept {
  if (disposable_ && !folder().empty()) best_effort([&] { clear(lock_, output_.context); });
  lock_.release();
  parents_.remove_empty();
}

}  // namespace cleave::io
