// Paths in forms that can be compared.
#pragma once

#include <string>

#include "io/volume.h"
#include "run.h"

namespace cleave::engine {

// What every path in the folder starts with. The current folder, "", stays empty.
inline std::string with_slash(std::string folder) {
  if (!folder.empty() && !folder.ends_with('/')) folder += '/';
  return folder;
}

// A path as the user gave it, less any secret.
inline std::string adopted(Run& run, const std::string& path) { return run.io().volume(path).adopt(path); }

// Of an adopted path.
inline std::string canonical_of(Run& run, const std::string& path) {
  return run.io().volume(path).canonical(path.empty() ? "." : path);
}

}  // namespace cleave::engine
