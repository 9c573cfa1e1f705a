#include "local_volume.h"

#include "commit/destination.h"
#include "io/text.h"
#include "local/folders.h"
#include "local/listing.h"
#include "local/lock_file.h"
#include "read/local_source.h"

namespace cleave::io {
namespace {

struct HeldLock {
  explicit HeldLock(const Context& context) : parents(context, true), file(context) {}
  NewFolders parents;
  LockFile file;
};

// Python's pathlib makes s3:/bucket of s3://bucket, and a job must not quietly write that to the local disk.
bool is_damaged_url(std::string_view path) {
  path.remove_prefix(std::min(path.find_first_not_of(" \t"), path.size()));
  const auto leads = [&](std::string_view scheme) { return path.starts_with(scheme); };
  return std::ranges::any_of(
      std::array{"s3:/", "s3a:/", "az:/", "abfs:/", "abfss:/", "wasb:/", "wasbs:/", "https:/"}, leads);
}

class LocalVolume final : public Volume {
 public:
  explicit LocalVolume(Context& context) : context_(context) {}

  std::string adopt(const std::string& path) override {
    if (path.find('\0') != std::string::npos) throw Error(Code::usage, path, "a path cannot hold a NUL byte");
    if (is_damaged_url(path)) {
      throw Error(Code::usage, path, "looks like a URL with a slash missing or a space in front",
                  "mend it; for a local path, put ./ in front");
    }
    return path;
  }

  std::string canonical(const std::string& path) override {
    return path == "-" ? path : resolve(context_, path);
  }

  std::optional<Entry> stat(const std::string& path) override {
    const auto as_pipe = [&] { return Entry{.path = path, .pipe = make_pipe(path)}; };
    if (standard_stream(path)) return as_pipe();
    const int64_t listed_ns = file_clock_ns();
    auto status = examine(context_, path.empty() ? "." : path, Links::keep);
    const bool linked = status && S_ISLNK(status->st_mode);
    if (linked) status = examine(context_, path, Links::follow);
    if (!status) return std::nullopt;
    if (S_ISDIR(status->st_mode)) return Entry{.path = path, .is_folder = true};
    if (!S_ISREG(status->st_mode)) return as_pipe();
    Entry file = describe_file(context_, path, *status);
    file.is_link = linked;
    file.listed_ns = listed_ns;
    return file;
  }

  Listing list(const std::string& folder, const ListOptions& options) override {
    return list_local_folder(context_, folder, options);
  }

  std::unique_ptr<Source> read(std::span<const Entry> entries, const ReadRange& range) override {
    return open_local_source(context_, entries, range);
  }

  std::unique_ptr<Destination> stage(const std::string& path, const StageOptions& options) override {
    return open_local_destination(context_, path, options);
  }

  std::vector<RemovalStatus> remove_unchanged(std::span<const Entry> files) override {
    std::vector<RemovalStatus> statuses;
    FolderNames folders;
    for (const Entry& file : files) {
      const auto status = examine(context_, file.path, Links::keep);
      const bool is_same = status && is_file_of(context_, file, file.path, *status);
      statuses.push_back(is_same  ? RemovalStatus::ok
                         : status ? RemovalStatus::changed
                                  : RemovalStatus::missing);
      if (is_same) remove_file(context_, file.path);
      // Also for one that is gone: the run that removed it may have been killed before its sync.
      folders.emplace(folder_of(file.path));
    }
    for (const std::string& folder : folders) sync_folder(context_, folder.empty() ? "." : folder);
    return statuses;
  }

  std::shared_ptr<void> lock(const std::string& path) override {
    const std::string resolved = resolve(context_, path);
    auto held = std::make_shared<HeldLock>(context_);
    retry_while_raced(path, [&] {
      held->parents.make(std::string(folder_of(resolved)));
      return held->file.take(resolved, path);
    });
    return held;
  }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<Volume> open_local_volume(Context& context) { return std::make_unique<LocalVolume>(context); }

}  // namespace cleave::io
