// Removes the sources of a journal whose parts are all published. It can be stopped anywhere, and run again.
#pragma once

#include <string>
#include <vector>

#include "commands/compact/removal/leftovers.h"

namespace cleave::engine {

// Paths of the sources.
struct RemovalResult {
  std::vector<std::string> removed;
  std::vector<std::string> changed;
  std::vector<std::string> missing;  // moved or removed by another program
};

// Those that it does not remove become leftovers.
RemovalResult remove_sources(Run& run, const SourceTree& tree, const CompactJournal& journal,
                             Leftovers& leftovers);

}  // namespace cleave::engine
