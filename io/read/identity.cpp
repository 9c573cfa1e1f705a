#include "read/identity.h"

#include "io/text.h"
#include "local/folders.h"
#include "local/listing.h"
#include "local/mounts.h"

namespace cleave::io {
namespace {

std::string folder_holding(const Entry& entry) {
  const std::string_view folder = folder_of(entry.path);
  return folder.empty() ? "." : std::string(folder);
}

// A folder may give another inode than stat does, as for a file that is a mount point.
bool is_still_listed_so(const Context& context, const Entry& entry) {
  const std::string path = folder_holding(entry);
  const Descriptor folder = open_folder(context, path);
  bool found = false;
  if (!folder) return false;
  read_folder(context, folder, path, [&](std::string_view name, unsigned char, ino_t inode) {
    found = found || (name == base_name(entry.path) && std::to_string(inode) == entry.version);
  });
  return found;
}

}  // namespace

bool is_listed_file(const Context& context, const Entry& entry, const Status& status) {
  if (entry.size_bytes == unknown_size) {
    return entry.version.empty() || entry.version == std::to_string(status.st_ino) ||
           is_still_listed_so(context, entry);
  }
  const Entry now = describe_file(context, entry.path, status);
  if (entry.version.empty() || now.version.empty()) return now.same_content(entry);
  return now.version == entry.version && now.size_bytes >= entry.size_bytes;
}

bool names_listed_file(const Context& context, const Entry& entry) {
  const std::optional<Status> status = examine(context, entry.path, Links::follow);
  return status && is_listed_file(context, entry, *status);
}

bool is_folder_untouched(const Context& context, std::span<const Entry> entries) {
  // Some file systems round their times down to a second.
  constexpr int64_t second_ns = 1'000'000'000;
  const std::string path = folder_holding(entries.front());
  const std::optional<Status> folder = examine(context, path, Links::follow);
  if (!folder || !context.mounts().traits_of(path, *folder).is_local) return false;
  const timespec& changed = folder->st_ctim;
  const int64_t changed_ns = nanoseconds_of(changed) + (changed.tv_nsec == 0 ? second_ns : 0);
  const int64_t listed_ns = std::ranges::min_element(entries, {}, &Entry::listed_ns)->listed_ns;
  // One of its files shows that it is the same folder, and not an older one that the path leads to now.
  const auto witness = std::ranges::find(entries, false, &Entry::is_link);
  return changed_ns < listed_ns && witness != entries.end() && names_listed_file(context, *witness);
}

}  // namespace cleave::io
