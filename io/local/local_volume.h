// The local file system as a volume.
#pragma once

#include <memory>
#include <string>

#include "io/volume.h"
#include "local/files.h"

namespace cleave::io {

std::unique_ptr<Volume> open_local_volume(Context& context);

// A regular file with its details.
Entry describe_file(const Context& context, std::string path, const Status& status);

// Whether `status`, which is that of `path`, is of the regular file that `entry` describes, unchanged.
inline bool is_file_of(const Context& context, const Entry& entry, const std::string& path,
                       const Status& status) {
  return S_ISREG(status.st_mode) && describe_file(context, path, status).same_content(entry);
}

// A folder that can be reached in several ways is listed once, by a path with
// as few links as there can be.
Listing list_local_folder(const Context& context, const std::string& folder, const ListOptions& options);

}  // namespace cleave::io
