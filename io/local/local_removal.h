// Removal on a local file system.
#pragma once

#include <memory>
#include <string>

#include "io/removal.h"

namespace cleave::io {

std::unique_ptr<Removal> open_local_removal(const Context& context, std::string folder, std::string job);

}  // namespace cleave::io
