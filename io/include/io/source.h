// Reading: a list of inputs becomes one ordered run of extents.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "io/context.h"

namespace cleave::io {

class Pipe;

inline constexpr uint64_t unknown_size = UINT64_MAX;

// A file, an object, a pipe or a folder. Kept small: a job may hold a million.
struct Entry {
  std::string path;  // a local path or a URL, free of secrets
  // Unknown for a pipe, and for a local file that was listed without details.
  uint64_t size_bytes = unknown_size;
  int64_t modified_ns = 0;     // since 1970
  std::string version;         // an object's ETag, or a file's inode where those are stable
  std::shared_ptr<Pipe> pipe;  // standard input, a FIFO or a device: what can be read only once
  bool is_folder = false;
  bool is_link = false;          // a symbolic link, whose details are those of its file
  bool is_earlier_part = false;  // written by an earlier job, and now read again
  // How much of the path is the folder that was expanded to find it, if any.
  uint32_t folder_bytes = UINT32_MAX;

  // Local files only. Whatever changed after this entry was made has this time or a later one; 0 if not
  // known.
  int64_t listed_ns = 0;
  // In the decoded bytes. The rows before it were taken by an earlier job.
  uint64_t resume_offset = 0;

  bool same_content(const Entry& other) const {
    return size_bytes == other.size_bytes && modified_ns == other.modified_ns &&
           (version == other.version || version.empty() || other.version.empty());
  }
};

// A large local file, held open so that workers read it, and sinks copy from it, at any offset.
class InputFile {
 public:
  virtual ~InputFile() = default;
  virtual const std::string& path() const = 0;
  virtual int descriptor() const = 0;
  // False where much of it was not in the page cache, so that copying from descriptor() reads the disk again.
  virtual bool cached() const { return true; }
  // Fills all of `into`, or throws: Code::changed where the file has shrunk.
  virtual void read(uint64_t offset, std::span<char> into) const = 0;
  // Throws Code::changed unless its size and time are what they were when it was opened.
  virtual void require_unchanged() const = 0;
};

// Consecutive bytes of one input, of any size.
struct Extent {
  size_t input = 0;  // an index into the entries that the source was given
  uint64_t offset = 0;
  uint64_t size_bytes = 0;
  bool last = false;  // every input ends with such an extent, and only that one may be empty

  // The bytes, with what keeps them alive; null where they are still to be read from `file`.
  std::shared_ptr<const char> bytes;
  // Set where these are the bytes of a large local file at `offset`, whether loaded or not.
  std::shared_ptr<InputFile> file;

  // Decoded bytes only: how many of the input's stored bytes had been used up by their end.
  std::optional<uint64_t> stored_end;
};

// Fills `into` from the extent, whether that is loaded or still in its file.
void copy_bytes(const Extent& extent, std::span<char> into, uint64_t skip_bytes = 0);

struct ReadRange {
  uint64_t first_offset = 0;         // where to start in the first entry
  uint64_t last_end = unknown_size;  // where to stop in the last
  // Only the start of each entry is wanted: read little ahead, and let a pipe give its bytes again.
  bool peek = false;
  bool eager = false;  // hand over what a pipe has as soon as it has any
  // Once nobody wants the bytes, a wait for a pipe or a store ends in Code::cancelled.
  std::stop_token abandoned;
  // Sources that are open side by side divide the job's threads, and so its memory. 0: this one has all.
  unsigned threads = 0;
};

// One caller at a time. A source reads ahead, within a bound, but throws each error in its turn.
class Source {
 public:
  virtual ~Source() = default;
  // Nothing, after the last extent of the last input. The first extent of each input is loaded.
  virtual std::optional<Extent> next() = 0;
  // Passes over what is left of the input that the latest extent came from.
  virtual void skip_input() = 0;
};

// The stored bytes of entries on any mix of volumes. The entries must outlive the source.
std::unique_ptr<Source> open_source(Context& context, std::span<const Entry> entries,
                                    const ReadRange& range = {});

// The standard output of a shell command, which starts at the first read. Reading its end throws
// Code::command unless it exits with 0. It is killed if the last copy of the entry goes sooner. Errors name
// only `label`.
Entry command_output(std::string command, std::string label);

}  // namespace cleave::io
