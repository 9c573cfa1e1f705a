#include "commands/compact/removal/leftover_search.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "commands/compact/removal/checksums.h"
#include "commands/compact/removal/resume.h"
#include "io/text.h"
#include "job/output/names.h"

namespace cleave::engine {
namespace {

// The evidence is tried from the strongest down, and no file is matched twice.
class LeftoverMatcher {
 public:
  LeftoverMatcher(Run& run, const SourceTree& tree) : run_(run), tree_(tree), files_(tree.list_everything()) {
    for (const io::Entry& file : files_) {
      by_name_.emplace(tree.name_of(file), &file);
      if (has_inode(file)) by_inode_.emplace(file.version, &file);
    }
  }

  std::vector<Leftover> run(std::vector<Leftover> missing) {
    std::erase_if(missing, [&](const Leftover& leftover) { return match_by_inode(leftover); });
    std::erase_if(missing, [&](const Leftover& leftover) { return match_by_name(leftover); });
    match_by_bytes(missing);
    return std::move(found_);
  }

 private:
  // A file may have several names. While it has its old one, those in other folders are of other tables.
  bool match_by_inode(const Leftover& leftover) {
    const io::Entry* in_place = named(leftover.file.path);
    const bool has_moved = in_place == nullptr || in_place->version != leftover.file.version;
    bool matched = false;
    for (auto [at, end] = by_inode_.equal_range(leftover.file.version); at != end; ++at) {
      const io::Entry& file = *at->second;
      if (!has_moved && io::folder_of(file.path) != io::folder_of(in_place->path)) continue;
      if (matched_.contains(&file) || match(leftover, file)) matched = true;
    }
    return matched;
  }

  bool match_by_name(const Leftover& leftover) {
    const io::Entry* file = named(leftover.file.path);
    return file != nullptr && !matched_.contains(file) && match(leftover, *file);
  }

  bool match(Leftover leftover, const io::Entry& file) {
    const io::Entry& old = leftover.file;
    if (file.size_bytes < old.size_bytes) return false;
    if (leftover.checksum) {
      const std::vector<uint64_t> checksums = checksums_if_readable(file, std::span(&old.size_bytes, 1));
      if (!checksums.empty() && checksums.front() != leftover.checksum) return false;
      leftover.is_doubtful = leftover.is_doubtful || checksums.empty();
    } else if (!file.same_content(old)) {
      // A journal of version 1 has no checksums, so a file that has grown cannot be told from a new one.
      const bool is_another = has_inode(file) && file.version != old.version;
      if (is_another || file.size_bytes == old.size_bytes || tree_.name_of(file) != old.path) return false;
      leftover.is_doubtful = true;
    }
    add(std::move(leftover), file);
    return true;
  }

  // For a rename that kept no inode: on a store, on FUSE, or by a copy.
  void match_by_bytes(const std::vector<Leftover>& missing) {
    std::multimap<std::pair<uint64_t, uint64_t>, const Leftover*> by_bytes;
    std::vector<uint64_t> sizes;
    for (const Leftover& leftover : missing) {
      // The user renames a doubtful file to say that its rows are new, so do not follow that rename.
      if (!leftover.checksum || (leftover.is_doubtful && leftover.was_found)) continue;
      by_bytes.emplace(std::pair(leftover.file.size_bytes, *leftover.checksum), &leftover);
      sizes.push_back(leftover.file.size_bytes);
    }
    std::ranges::sort(sizes);
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());

    std::vector<const io::Entry*> unreadable;
    for (const io::Entry& file : files_) {
      if (by_bytes.empty()) return;
      if (matched_.contains(&file) || may_be_part(file)) continue;
      const std::span<const uint64_t> fitting(sizes.begin(),
                                              std::ranges::upper_bound(sizes, file.size_bytes));
      const std::vector<uint64_t> checksums = checksums_if_readable(file, fitting);
      if (checksums.size() != fitting.size()) unreadable.push_back(&file);
      for (size_t at = checksums.size(); at-- > 0 && !matched_.contains(&file);) {
        const auto same = by_bytes.find({fitting[at], checksums[at]});
        if (same == by_bytes.end()) continue;
        Leftover leftover = *same->second;
        // Another inode with more rows may be logrotate's copy, or a new export that starts alike.
        leftover.is_doubtful = leftover.is_doubtful || (has_inode(file) && file.size_bytes != fitting[at]);
        if (!may_be_renamed(leftover, file)) continue;
        add(std::move(leftover), file);
        by_bytes.erase(same);
      }
    }
    // These are compared once they can be read.
    for (const io::Entry* file : unreadable) {
      const auto larger = by_bytes.upper_bound({file->size_bytes, UINT64_MAX});
      if (larger == by_bytes.begin()) continue;
      Leftover leftover = *std::prev(larger)->second;
      leftover.is_doubtful = true;
      if (file->modified_ns >= leftover.file.modified_ns) add(std::move(leftover), *file);
    }
  }

  bool may_be_renamed(const Leftover& leftover, const io::Entry& file) const {
    const io::Entry& old = leftover.file;
    // Many files start with the same header.
    return file.modified_ns >= old.modified_ns &&
           (file.size_bytes == old.size_bytes || !leftover.is_doubtful ||
            has_several_lines(run_, file, old.size_bytes));
  }

  std::vector<uint64_t> checksums_if_readable(const io::Entry& file, std::span<const uint64_t> sizes) const {
    try {
      return sizes.empty() ? std::vector<uint64_t>() : checksums_of_starts(run_, file, sizes);
    } catch (const Error& error) {
      if (error.retry()) throw;
      return {};
    }
  }

  // A part starts with the very bytes of its first source.
  bool may_be_part(const io::Entry& file) const {
    return tree_.is_in_place() && is_named_as_part(file.path, run_.job().name_template);
  }

  const io::Entry* named(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void add(Leftover leftover, const io::Entry& file) {
    leftover.file.path = tree_.name_of(file);
    leftover.file.version = file.version;
    leftover.was_found = true;
    found_.push_back(std::move(leftover));
    matched_.insert(&file);
  }

  Run& run_;
  const SourceTree& tree_;
  const std::vector<io::Entry> files_;
  std::unordered_map<std::string_view, const io::Entry*> by_name_;
  std::unordered_multimap<std::string_view, const io::Entry*> by_inode_;
  std::unordered_set<const io::Entry*> matched_;
  std::vector<Leftover> found_;
};

}  // namespace

std::vector<Leftover> find_leftovers(Run& run, const SourceTree& tree,
                                     const std::vector<Leftover>& leftovers) {
  return LeftoverMatcher(run, tree).run(leftovers);
}

}  // namespace cleave::engine
