#include "local/folders.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <memory>

#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

constexpr size_t listing_bytes = 128 * KiB;
// Past this, one syncfs is quicker than a flush for each, though it also waits for other programs' data.
constexpr size_t most_single_syncs = 128;
constexpr int most_races = 100;

void sync_through(const Context& context, const std::string& path, Op op) {
  const Descriptor folder = try_open(context, path, O_RDONLY | O_DIRECTORY);
  if (!folder && is_absent(errno)) return;
  if (!folder && errno != EACCES) throw system_error({op, path}, errno);
  const Call call{folder ? op : Op::sync_file_system, path};
  const auto sync = [&](size_t) {
    if (folder) return op == Op::sync_folder ? ::fsync(folder.get()) : ::syncfs(folder.get());
    ::sync();  // A drop box can be written, but not opened.
    return 0;
  };
  // EINVAL: this file system has no such thing as syncing a folder.
  if (attempt(context, call, sync) < 0 && errno != EINVAL) throw system_error(call, errno);
}

}  // namespace

void add_folders_of(std::string_view name, FolderNames& folders) {
  for (name = folder_of(name); !name.empty() && !folders.contains(name); name = folder_of(name)) {
    folders.emplace(name);
  }
}

FolderNames folders_of(std::span<const std::string> names) {
  FolderNames folders;
  for (const std::string& name : names) add_folders_of(name, folders);
  return folders;
}

Descriptor open_folder(const Context& context, const std::string& path) {
  Descriptor folder = try_open(context, path, O_RDONLY | O_DIRECTORY);
  if (!folder && !is_absent(errno)) throw system_error({Op::list, path}, errno);
  return folder;
}

void read_folder(const Context& context, const Descriptor& folder, const std::string& path,
                 const std::function<void(std::string_view name, unsigned char type, ino_t inode)>& visit) {
  const auto buffer = std::make_unique_for_overwrite<char[]>(listing_bytes);
  const auto fill = [&](size_t) {
    const ssize_t size_bytes = ::getdents64(folder.get(), buffer.get(), listing_bytes);
    return size_bytes < 0 && errno == ENOENT ? 0 : size_bytes;  // removed since it was opened
  };
  while (const size_t size_bytes = require(context, {Op::list, path}, fill)) {
    for (size_t offset = 0; offset < size_bytes;) {
      const auto* record = reinterpret_cast<const dirent64*>(buffer.get() + offset);
      const std::string_view name = record->d_name;
      if (name != "." && name != "..") visit(name, record->d_type, record->d_ino);
      offset += record->d_reclen;
    }
  }
}

std::vector<Child> children_of(const Context& context, const std::string& path) {
  std::vector<Child> children;
  const Descriptor folder = open_folder(context, path);
  if (!folder) return children;
  read_folder(context, folder, path, [&](std::string_view name, unsigned char type, ino_t) {
    if (type == DT_UNKNOWN) {
      if (const auto status = examine(context, join_path(path, name))) type = IFTODT(status->st_mode);
    }
    children.push_back({std::string(name), type == DT_DIR});
  });
  return children;
}

bool make_folder(const Context& context, const std::string& path, mode_t mode) {
  const Call call{Op::make_folder, path};
  if (attempt(context, call, [&](size_t) { return ::mkdir(path.c_str(), mode); }) == 0) return true;
  if (errno == EEXIST) return false;
  if (errno != ENOENT) throw system_error(call, errno);
  throw Error(Code::not_found, path, system_error(call, ENOENT).cause());
}

void remove_if_empty(const Context& context, const std::string& path) {
  const Call call{Op::remove, path};
  if (attempt(context, call, [&](size_t) { return ::rmdir(path.c_str()); }) == 0) return;
  const bool in_use = errno == ENOTEMPTY || errno == EEXIST || errno == EBUSY;
  if (!in_use && !is_absent(errno)) throw system_error(call, errno);
}

void remove_tree(const Context& context, const std::string& path) {
  for (const Child& child : children_of(context, path)) {
    (child.is_folder ? remove_tree : remove_file)(context, join_path(path, child.name));
  }
  remove_if_empty(context, path);
}

void sync_folder(const Context& context, const std::string& path) {
  sync_through(context, path, Op::sync_folder);
}

void sync_folders(const Context& context, const std::string& root, const FolderNames& below) {
  if (below.size() > most_single_syncs) return sync_through(context, root, Op::sync_file_system);
  for (const std::string& name : below) sync_folder(context, join_path(root, name));
  sync_folder(context, root);
}

void NewFolders::make(const std::string& path) {
  if (examine(context_, path)) return;
  const std::string parent(folder_of(path));
  make(parent);
  if (make_folder(context_, path)) made_.push_back(path);
  // At once, since another job that finds the folder will take it to be durable.
  if (sync_) sync_folder(context_, parent);
}

void NewFolders::remove_empty() noexcept {
  for (; !made_.empty(); made_.pop_back()) best_effort([&] { remove_if_empty(context_, made_.back()); });
}

void retry_while_raced(const std::string& path, const std::function<bool()>& take) {
  for (int races = 1; races <= most_races; ++races) {
    try {
      if (take()) return;
    } catch (const Error& error) {
      if (error.code() != Code::not_found) throw;
      if (races == most_races) throw Error(Code::io, error.path(), error.cause());
    }
  }
  throw Error(Code::busy, path, "other jobs keep changing it", "wait for them to finish");
}

}  // namespace cleave::io
