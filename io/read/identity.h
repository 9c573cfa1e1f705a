// Whether a local file is still the one that was listed. A log rotation gives each name another file.
#pragma once

#include <span>

#include "io/source.h"
#include "local/files.h"

namespace cleave::io {

inline bool has_identity(const Entry& entry) {
  return !entry.version.empty() || entry.size_bytes != unknown_size;
}

// A file that has grown still counts, if its inode shows that it is the same one.
bool is_listed_file(const Context& context, const Entry& entry, const Status& status);

// The same for the file that its path leads to now.
bool names_listed_file(const Context& context, const Entry& entry);

// Proves, in two calls, that these entries of one folder still name the files that were listed, unless they
// are links. False proves nothing.
bool is_folder_untouched(const Context& context, std::span<const Entry> entries);

}  // namespace cleave::io
