#include <dirent.h>

#include <chrono>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "io/text.h"
#include "local/folders.h"
#include "local/listing.h"
#include "local/mounts.h"

namespace cleave::io {
namespace {

constexpr size_t names_between_checks = 4096;
constexpr size_t likely_entry_bytes = 24;  // in a folder's own size
constexpr size_t most_reserved_files = 1 << 18;

// Reading is cheaper from a folder that is older than its listing, and the job's own staging may just have
// touched it. For thousands of files, that is worth the wait for the clock's next tick.
void wait_until_older(const Status& folder) {
  constexpr off_t large_folder_bytes = 512 * KiB;
  constexpr int64_t longest_tick_ns = 10'000'000;
  constexpr std::chrono::microseconds step{250};
  const int64_t changed_ns = nanoseconds_of(folder.st_ctim);
  if (folder.st_size < large_folder_bytes) return;
  for (int64_t now_ns = file_clock_ns(); now_ns <= changed_ns && changed_ns - now_ns <= longest_tick_ns;
       now_ns = file_clock_ns()) {
    std::this_thread::sleep_for(step);
  }
}

struct Folder {
  std::string path;
  unsigned depth;
};

using FolderId = std::pair<dev_t, ino_t>;

struct FolderContents {
  std::optional<FolderId> id;  // none if it is gone, or has been listed before
  Listing listing;
  std::vector<Folder> folders;
  std::vector<Folder> linked_folders;
};

// Reads one folder.
class FolderReader {
 public:
  FolderReader(const Context& context, const ListOptions& options, FolderContents& contents)
      : context_(context), options_(options), contents_(contents), listing_(contents.listing) {}

  void read(const Folder& folder, const std::set<FolderId>& listed) {
    const std::string path = folder.path.empty() ? "." : folder.path;
    open_ = open_folder(context_, path);
    if (!open_) return;
    const Status status = examine_open(context_, open_.get(), path);
    if (listed.contains({status.st_dev, status.st_ino})) return;
    contents_.id = {status.st_dev, status.st_ino};
    // Without an inode, only its size and time tell a file from another that takes its name.
    details_ = options_.details || !context_.mounts().traits_of(path, status).has_stable_inodes;
    if (!details_) wait_until_older(status);
    listed_ns_ = file_clock_ns();
    // A list that grows step by step is copied to fresh pages each time, which is most of what it costs.
    listing_.files.reserve(
        folder.depth == 1 ? std::min<size_t>(status.st_size / likely_entry_bytes, most_reserved_files) : 0);
    read_folder(context_, open_, path, [&](std::string_view name, unsigned char type, ino_t inode) {
      if (names_seen_++ % names_between_checks == 0) context_.check_cancelled();
      if (wanted(folder, name, type)) add(folder, name, type, inode);
    });
  }

 private:
  bool wanted(const Folder& folder, std::string_view name, unsigned char type) {
    if (folder.depth == 1 && !name.starts_with(options_.name_prefix)) return false;
    const bool is_worth_asking = options_.passes_over && (type != DT_REG || is_hidden_name(name));
    if (is_worth_asking && options_.passes_over(join_path(folder.path, name))) return false;
    if (!is_hidden_name(name)) return true;
    if (name.starts_with(staging_prefix)) return false;
    if (!options_.hidden) ++listing_.hidden;
    return options_.hidden;
  }

  void add(const Folder& folder, std::string_view name, unsigned char type, ino_t inode) {
    std::string path = join_path(folder.path, name);
    Status status{};
    if (type == DT_UNKNOWN || (type == DT_REG && details_)) {
      if (!examine_child(path, name.size(), Links::keep, status)) return;  // gone since
      type = IFTODT(status.st_mode);
    }
    const bool linked = type == DT_LNK;
    if (linked && !options_.follow_links) {
      ++listing_.links;
      return;
    }
    if (linked) {
      if (!examine_child(path, name.size(), Links::follow, status)) {
        if (!examine_child(path, name.size(), Links::keep, status)) return;  // gone since
        if (options_.refuses_broken_links)
          throw Error(Code::not_found, path, "a symbolic link to nothing", "repair or remove the link");
        ++listing_.links;
        return;
      }
      type = IFTODT(status.st_mode);
    }
    if (type == DT_REG) {
      listing_.files.push_back(details_ || linked
                                   ? describe_file(context_, std::move(path), status)
                                   : Entry{.path = std::move(path), .version = std::to_string(inode)});
      listing_.files.back().is_link = linked;
      listing_.files.back().listed_ns = listed_ns_;
    } else if (type == DT_DIR && folder.depth < options_.depth) {
      (linked ? contents_.linked_folders : contents_.folders).push_back({std::move(path), folder.depth + 1});
    }
  }

  // Relative to the open folder, which saves the kernel a walk down the path.
  bool examine_child(const std::string& path, size_t name_bytes, Links links, Status& status) const {
    const auto found =
        examine_in(context_, open_.get(), path, path.c_str() + path.size() - name_bytes, links);
    if (found) status = *found;
    return found.has_value();
  }

  const Context& context_;
  const ListOptions& options_;
  FolderContents& contents_;
  Listing& listing_;
  Descriptor open_;
  bool details_ = false;
  int64_t listed_ns_ = 0;
  size_t names_seen_ = 0;
};

template <class Item>
void append(std::vector<Item>& to, std::vector<Item>& from) {
  if (to.empty()) return to.swap(from);
  to.insert(to.end(), std::move_iterator(from.begin()), std::move_iterator(from.end()));
}

// Reads the folders of each level side by side, and joins them in order, so that timing decides nothing.
// Links to folders are only collected.
void list_tree(Context& context, const Folder& top, const ListOptions& options, std::set<FolderId>& listed,
               FolderContents& all) {
  for (std::vector<Folder> level = {top}; !level.empty();) {
    std::vector<FolderContents> found(level.size());
    context.cpu_pool().for_each("list folders", level.size(), context.settings().threads, [&](size_t at) {
      FolderReader(context, options, found[at]).read(level[at], listed);
    });
    level.clear();
    for (FolderContents& contents : found) {
      if (!contents.id || !listed.insert(*contents.id).second) continue;
      append(all.listing.files, contents.listing.files);
      all.listing.hidden += contents.listing.hidden;
      all.listing.links += contents.listing.links;
      append(all.linked_folders, contents.linked_folders);
      append(level, contents.folders);
      contents = {};
    }
  }
}

}  // namespace

Entry describe_file(const Context& context, std::string path, const Status& status) {
  const bool is_stable = context.mounts().traits_of(path, status).has_stable_inodes;
  return {std::move(path), static_cast<uint64_t>(status.st_size), modified_ns(status),
          is_stable ? std::to_string(status.st_ino) : ""};
}

Listing list_local_folder(Context& context, const std::string& folder, const ListOptions& options) {
  const Timed timed(context.profile(), {"list one folder", true});
  std::set<FolderId> listed;
  FolderContents all;
  for (std::vector<Folder> tops = {{folder, 1}}; !tops.empty();
       tops = std::exchange(all.linked_folders, {})) {
    // Sorted, so that the same link wins on every run.
    std::ranges::sort(tops, {}, &Folder::path);
    for (const Folder& top : tops) list_tree(context, top, options, listed, all);
  }
  return std::move(all.listing);
}

}  // namespace cleave::io
