// Lists local folders, and describes their files.
#pragma once

#include <string>

#include "io/volume.h"
#include "local/files.h"

namespace cleave::io {

// Every name that staging leaves in a user's folder starts so.
inline constexpr std::string_view staging_prefix = ".cleave-staging";

// A regular file with its details.
Entry describe_file(const Context& context, std::string path, const Status& status);

// Whether `status`, which is that of `path`, is of the regular file that `entry` describes, unchanged.
inline bool is_file_of(const Context& context, const Entry& entry, const std::string& path,
                       const Status& status) {
  return S_ISREG(status.st_mode) && describe_file(context, path, status).same_content(entry);
}

// A folder that can be reached in several ways is listed once, by a path with
// as few links as there can be.
Listing list_local_folder(Context& context, const std::string& folder, const ListOptions& options);

}  // namespace cleave::io
