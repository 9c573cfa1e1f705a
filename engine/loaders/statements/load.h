// All that a load statement has to say: how the files are written, where they are, and which they are.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cleave/job.hpp"
#include "loaders/targets.h"
#include "simd/scan.h"

namespace cleave::engine {

struct FileForm {
  simd::Dialect dialect;
  Compression::Codec codec = Compression::Codec::none;
  bool is_json = false;
  bool has_header = false;
  bool crlf = false;
  bool ends_in_delimiter = false;    // as TPC-H's rows do
  std::vector<std::string> columns;  // empty names where there is no header

  bool operator==(const FileForm&) const = default;
};

// A folder, taken apart so that each loader can spell it in its own way. It holds no secret.
struct Location {
  enum class Store { local, s3, azure };

  Store store = Store::local;
  std::string path;       // a URL that Hadoop knows, or an absolute path; ends in a slash
  std::string bucket;     // or container
  std::string region;     // of a bucket
  std::string blob_host;  // of a container's account
  std::string host;       // the same, or the dfs host where the user's URL has that
  // Empty, or ends in a slash. Of a local folder, its own name: where it is likely to be uploaded.
  std::string key;
};

struct LoadSpec {
  std::string table;  // lower-case letters, digits and underscores
  FileForm form;
  Location folder;
  // Both below the folder, and sorted. The others are there too, and must not be loaded.
  std::vector<std::string> names;
  std::vector<std::string> others;
  // Columns that are only in the names of folders, as column=value.
  std::vector<std::string> folder_columns;
  std::string manifest_url;  // of a Redshift manifest of just these files
};

struct Statement {
  std::string text;  // no control character but LF, so it can be shown as it is
  std::vector<std::string> notes;
};

Statement statement_for(Loader loader, const LoadSpec& load);

// The bytes that the statement names in place of a delimiter, quote or escape that the files lack. No row may
// hold them.
std::string stand_ins(Loader loader, const FileForm& form);

// What the loader has no way to be told, if anything, as in "cannot load ...".
std::optional<std::string> find_unloadable(Loader loader, const simd::Dialect& dialect);

}  // namespace cleave::engine
