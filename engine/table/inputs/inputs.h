// From arguments to the ordered list of files that is read as one table.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/source.h"
#include "run.h"

namespace cleave::engine {

struct Inputs {
  std::vector<io::Entry> entries;
  bool one_named_file = false;
  std::vector<std::string> given_paths;  // as the user wrote them, where the entries' own were made absolute
  // For bytes that are made, not stored: gives those of the one entry, each time it is called.
  std::function<std::unique_ptr<io::Source>()> generate;

  const std::string& path(size_t input) const {
    return given_paths.empty() ? entries[input].path : given_paths[input];
  }
  bool has_pipe() const;

  // The decoded bytes of entries [first, end). Extents count their input from `first`.
  std::unique_ptr<io::Source> open(Run& run, size_t first, size_t end, const io::ReadRange& range,
                                   unsigned threads_ahead = 0) const;
};

// The stored bytes of all, or io::unknown_size.
uint64_t total_size(std::span<const io::Entry> entries);

struct Expansion {
  bool details = false;  // sizes, times and versions for every file
  // Whether a file, by its canonical path, is the job's own output. Called on several threads at once.
  std::function<bool(std::string_view)> is_output;
};

// The files below a folder that count as inputs, in natural order. There may be none.
std::vector<io::Entry> list_folder(Run& run, const std::string& folder, const Expansion& expansion);

// Files, pipes, folders and globs. One that matches nothing is an error.
Inputs list_inputs(Run& run, std::span<const std::string> arguments, const Expansion& expansion);

// The job's own arguments, and then those of --files-from; or the output of --from.
Inputs list_inputs(Run& run, const Expansion& expansion = {});

// All the stored bytes of one small file, such as a list of names or a manifest.
std::string read_whole(Run& run, const io::Entry& entry);

}  // namespace cleave::engine
