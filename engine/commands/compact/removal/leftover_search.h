// Finds the files of leftovers again, though they may have grown or been renamed.
#pragma once

#include <vector>

#include "commands/compact/source_tree.h"
#include "commands/compact/stored.h"

namespace cleave::engine {

// Returns the leftovers that are still in the tree, under the names and inodes that they have now.
std::vector<Leftover> find_leftovers(Run& run, const SourceTree& tree,
                                     const std::vector<Leftover>& leftovers);

}  // namespace cleave::engine
