// A place where files live: the local file system, or the object stores.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/sink.h"
#include "io/source.h"

namespace cleave::io {

struct ListOptions {
  std::string name_prefix;           // only what starts so, directly in the folder
  unsigned depth = UINT32_MAX;       // 1: only the folder's own files
  bool details = false;              // sizes, times and versions, even where they cost a call for each file
  bool hidden = false;               // names that start with _ or . too
  bool follow_links = true;          // or else symbolic links are only counted
  bool refuses_broken_links = true;  // or else they are only counted
  // A hint, by its whole path, that a name is of no interest: so a folder need not be entered, nor a link
  // followed. What it turns down may be listed all the same. It is called on several threads at once.
  std::function<bool(std::string_view)> passes_over;
};

struct Listing {
  std::vector<Entry> files;  // in no particular order, each path starting with join_path(folder, ...)
  uint64_t hidden = 0;       // the files and folders that were left out as hidden
  uint64_t links = 0;        // the symbolic links that were not followed
};

struct StageOptions {
  bool single_file = false;  // the path is one file, whose part is named base_name(path), not a folder
  bool sync = true;
  // Set by the processes of a plan, which stage side by side under this name (letters and digits) and
  // take no lock until one publishes. What finish() has returned then outlives the destination.
  std::string plan;
};

// What another service has to be told to reach a bucket or a container. What is not known is empty.
struct Site {
  std::string region;                // S3
  std::string blob_host;             // Azure, as in ACCOUNT.blob.core.windows.net
  std::optional<bool> hierarchical;  // Azure: whether the account is ADLS
};

// How a step of a file's removal went.
enum class RemovalStatus : char { ok, changed, missing };

class Volume {
 public:
  virtual ~Volume() = default;

  // A path as the user gave it, made fit to show and to pass to the calls below. A secret in it, such
  // as a SAS, is taken out and remembered.
  virtual std::string adopt(const std::string& path) = 0;

  // One spelling for all paths to the same place, whether or not it exists yet.
  virtual std::string canonical(const std::string& path) = 0;

  // Asks the store that holds the path.
  virtual Site site(const std::string& /*path*/) { return {}; }

  // A file with its details, a pipe ("-" is standard input), a folder, or nothing.
  virtual std::optional<Entry> stat(const std::string& path) = 0;

  // Empty where there is no such folder. "" is the current folder. Staged parts are never listed.
  virtual Listing list(const std::string& folder, const ListOptions& options) = 0;

  virtual std::unique_ptr<Source> read(std::span<const Entry> entries, const ReadRange& range) = 0;

  // Takes the output for this job, and clears up after one that was killed.
  virtual std::unique_ptr<Destination> stage(const std::string& path, const StageOptions& options) = 0;

  // Durably removes the files that are still as their entries say.
  virtual std::vector<RemovalStatus> remove_unchanged(std::span<const Entry> files) = 0;

  // Keeps other jobs from taking the same lock file until the result is dropped, where the volume can.
  virtual std::shared_ptr<void> lock(const std::string& path) = 0;
};

}  // namespace cleave::io
