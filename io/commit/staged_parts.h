// The parts that one process has written out of sight, numbered in the order of their creation.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "commit/staging.h"
#include "write/file_writer.h"

namespace cleave::io {

// Refuses a name that leads out of the output, or that its file system cannot hold.
class NameCheck {
 public:
  explicit NameCheck(const LocalOutput& output);
  void operator()(const std::string& name) const;

 private:
  const LocalOutput& output_;
  size_t most_bytes_;
};

// Makes the folders that names lie in, each once. Safe on several threads.
class FolderTree {
 public:
  FolderTree(const Context& context, std::string root) : context_(context), root_(std::move(root)) {}

  // Returns the path for a file called `name`.
  std::string make_room_for(std::string_view name);

 private:
  const Context& context_;
  const std::string root_;
  std::mutex mutex_;
  FolderNames made_;
};

class StagedParts {
 public:
  // Returns the path of a part's file, in a folder that exists. Called on any thread.
  using PathOfPart = std::function<std::string(size_t number, const std::string& name)>;

  struct StagedFile {
    std::string name;
    uint64_t size_bytes = unknown_size;  // until it is sealed
  };

  StagedParts(const LocalOutput& output, PathOfPart place);

  std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint);

  // Waits for the sealed parts. A token is `token_prefix` and the part's number.
  std::vector<Receipt> finish(std::string_view token_prefix);

  // Not while sinks are at work.
  const std::deque<StagedFile>& all() const { return parts_; }
  const NameCheck& check_name() const { return check_name_; }
  FileWriter& writer() const { return *writer_; }

 private:
  class PartSink;

  const LocalOutput& output_;
  const PathOfPart place_;
  const NameCheck check_name_;
  std::mutex mutex_;
  std::deque<StagedFile> parts_;
  std::unordered_set<std::string_view> names_;
  std::unique_ptr<FileWriter> writer_;
};

Error name_repeated(const LocalOutput& output, std::string_view name);

// The number that `digits` spell, or SIZE_MAX.
size_t parse_part_number(std::string_view digits);

}  // namespace cleave::io
