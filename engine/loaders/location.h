// Where a loader is to look for the parts.
#pragma once

#include <string>

#include "loaders/statements/load.h"
#include "run.h"

namespace cleave::engine {

// Of the subfolder `below` in `folder`, which is free of secrets.
Location locate(Run& run, const std::string& folder, const std::string& below);

}  // namespace cleave::engine
