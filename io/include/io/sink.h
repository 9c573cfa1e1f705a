// Writing: parts are staged out of sight, and then published together.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"

namespace cleave::io {

// Bytes to store. They are valid only during the call; `file` says where else the same bytes are.
struct OutputBytes {
  std::string_view bytes;
  std::shared_ptr<InputFile> file = {};
  uint64_t file_offset = 0;
};

// One part. Destroying it unsealed gives it up.
class Sink {
 public:
  virtual ~Sink() = default;
  // Each byte is written once. Calls come from several threads at once, roughly in order, unless the
  // destination is sequential.
  virtual void write(uint64_t offset, std::span<const OutputBytes> pieces) = 0;
  // Once, after every write has returned. The work may go on until the destination's finish().
  virtual void seal(uint64_t size_bytes) = 0;
};

// Proof that a part is staged whole. Another process can publish it.
struct Receipt {
  std::string name;  // its path below the destination
  uint64_t size_bytes = 0;
  std::string token;  // the destination's own record of where the bytes wait
};

struct PartHint {
  uint64_t expected_bytes = unknown_size;  // an estimate: the part may turn out smaller or larger
  bool one_of_many_open = false;           // so it must not hold a descriptor or much memory while idle
  bool at_once = false;  // somebody may be watching it grow, so no write waits for a later one
};

// Destroying it unpublished takes back all that it can.
class Destination {
 public:
  virtual ~Destination() = default;

  // Whether writes and seals must come one at a time and in order, as for a pipe.
  virtual bool sequential() const { return false; }

  // Quick, and safe on any thread: the slow part of opening waits for the first write or the seal.
  // `name` may hold folders.
  virtual std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint) = 0;

  // Waits until every sealed part is staged, durably if that was asked for. In no particular order.
  virtual std::vector<Receipt> finish() = 0;

  // Makes the parts visible. Where that takes steps, the first goes first and the last goes last.
  // `replaced` names the existing files that may be overwritten, and those that no part overwrites are
  // removed. Any other name that is taken is Code::exists.
  virtual void publish(std::span<const Receipt> parts, std::span<const std::string> replaced) = 0;

  // Forgets the parts staged so far, so that their names can be made again.
  virtual void discard() = 0;

  // Whether a receipt may be given another name before it is published.
  virtual bool can_rename() const { return false; }

  // How most bytes were moved, for the report: "write", "splice" or "clone".
  virtual std::string_view emit() const { return "write"; }
};

// Standard output, or another open descriptor that stays the caller's. Parts follow one another.
std::unique_ptr<Destination> open_stream(Context& context, int descriptor, std::string label);

// Runs `command` in the shell for each part, with the part on its standard input and
// join_path(folder, name) in $FILE.
std::unique_ptr<Destination> open_filter(Context& context, std::string command, std::string folder);

// Writes each part straight to its own path, truncating what is there, with no sync and no way back.
std::unique_ptr<Destination> open_in_place(Context& context, std::string folder);

// Runs `command` in the shell with one more variable, and throws Code::command unless it exits with 0.
void run_command(Context& context, const std::string& command, const std::string& variable,
                 const std::string& value);

}  // namespace cleave::io
