// Removing files that others may be writing, renaming or replacing.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/volume.h"

namespace cleave::io {

enum class Writers { none, some, unknown };

// Whether any process has a local file open for writing. Only its owner and root can tell, and only on a file
// system that no other machine or program changes.
Writers find_writers(const Context& context, const std::string& path);

// Removes files in two steps. Files are named below one folder, and no symbolic link there is followed or
// removed. Each call is durable, and safe on any thread.
class Removal {
 public:
  virtual ~Removal() = default;

  // Gives each unchanged file a hidden name, so that nobody can open it between the last check and its
  // removal. Where files cannot be hidden, all are done, and remove() alone judges them.
  virtual std::vector<RemovalStatus> hide(std::span<const Entry> files) = 0;
  // After hide(). One that has changed, or is open for writing, stays hidden.
  virtual std::vector<RemovalStatus> remove(std::span<const Entry> files) = 0;
  // Gives hidden files their names back. If a name has been taken, "kept-" goes in front.
  virtual void restore(std::span<const Entry> files) = 0;
};

// With the same `job`, it finds the files that an earlier process hid.
std::unique_ptr<Removal> open_removal(Context& context, std::string folder, std::string job);

}  // namespace cleave::io
