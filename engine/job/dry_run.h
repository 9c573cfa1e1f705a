#pragma once

#include <memory>

#include "io/sink.h"

namespace cleave::engine {

// A destination that keeps nothing.
std::unique_ptr<io::Destination> open_dry_run();

}  // namespace cleave::engine
