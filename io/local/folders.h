// Reading, making, syncing and removing local folders.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "local/system.h"

namespace cleave::io {

// Sorted, so a folder comes before those inside it.
using FolderNames = std::set<std::string, std::less<>>;

// Adds the folders that a relative name lies in: "a" and "a/b" for "a/b/c".
void add_folders_of(std::string_view name, FolderNames& folders);
FolderNames folders_of(std::span<const std::string> names);

// Not open where there is no such folder.
Descriptor open_folder(const Context& context, const std::string& path);

// Gives each name with its DT_ type, which some file systems leave as DT_UNKNOWN.
void read_folder(const Context& context, const Descriptor& folder, const std::string& path,
                 const std::function<void(std::string_view name, unsigned char type, ino_t inode)>& visit);

struct Child {
  std::string name;
  bool is_folder = false;  // never for a symbolic link
};

// Empty where there is no such folder.
std::vector<Child> children_of(const Context& context, const std::string& path);

// False where the name is taken. Code::not_found where its parent is missing.
bool make_folder(const Context& context, const std::string& path, mode_t mode = 0777);

void remove_if_empty(const Context& context, const std::string& path);

// Follows no symbolic link inside it.
void remove_tree(const Context& context, const std::string& path);

// Puts a folder's names on stable storage. One that is gone has none.
void sync_folder(const Context& context, const std::string& path);

// The same for `root` and some folders below it, on one file system.
void sync_folders(const Context& context, const std::string& root, const FolderNames& below);

// Missing folders on the way to somewhere. Those that are still empty in the end are taken away again.
class NewFolders {
 public:
  NewFolders(const Context& context, bool sync) : context_(context), sync_(sync) {}
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() { remove_empty(); }

  // `path` is absolute. Code::not_found where another job took a folder away in the meantime.
  void make(const std::string& path);
  void remove_empty() noexcept;

 private:
  const Context& context_;
  bool sync_;
  std::vector<std::string> made_;
};

// Calls `take` until it returns true. Jobs remove the empty folders that they made, so one that another
// job has just seen may be gone: that, too, is a reason to try again.
void retry_while_raced(const std::string& path, const std::function<bool()>& take);

}  // namespace cleave::io
