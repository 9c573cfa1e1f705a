// What a publication is about to do, written down so that another process can undo or complete it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "commit/staging.h"

namespace cleave::io {

// All names are relative to the output.
struct Journal {
  // A part is known again by its size and time. Inode numbers get reused, and some mounts invent them.
  struct MovedFile {
    std::string name;
    int64_t size_bytes = 0;
    int64_t modified_ns = 0;
  };

  std::vector<MovedFile> parts;
  std::vector<std::string> replaced;
  std::vector<std::string> new_folders;  // each before those inside it
};

// With sync, its bytes and its name are durable on return.
void write_journal(const LocalOutput& output, const std::string& path, const Journal& journal);

// Nothing where it is missing, or was never written to its end.
std::optional<Journal> read_journal(const Context& context, const std::string& path);

}  // namespace cleave::io
