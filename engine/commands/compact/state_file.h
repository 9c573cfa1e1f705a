// Keeping state beside the parts, on any volume.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/compact/stored.h"
#include "io/volume.h"
#include "run.h"

namespace cleave::engine {

// A small file that is read whole, and replaced in one durable step.
class StateFile {
 public:
  StateFile(Run& run, std::string path) : run_(run), path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  // Each of these two also remembers what it found.
  bool exists();
  std::optional<std::string> read();

  // Throws Code::busy unless it is as it was last found or written. A store has no lock, so this is how a
  // job there learns of a rival.
  void require_untouched() const;
  void write(std::string_view text);
  void remove();

  // After a write that was killed.
  void clear_up() const;

 private:
  io::Volume& volume() const { return run_.io().volume(path_); }

  Run& run_;
  std::string path_;
  std::optional<io::Entry> known_;
};

// Keeps other jobs of this kind away from an output folder, for as long as the result lives.
std::shared_ptr<void> lock_output(Run& run, const std::string& folder, std::string_view kind);

// Those of the parts that are in `folder`, at their sizes.
std::vector<io::Entry> find_published(Run& run, const std::string& folder, const Lineage& lineage);

// Removes parts of an interrupted run. Throws if one has changed since it was found, as its rows then stay.
void take_back_parts(Run& run, const std::string& folder, std::span<const io::Entry> parts);

}  // namespace cleave::engine
