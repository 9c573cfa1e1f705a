// The only step that changes records.
#pragma once

#include "loop/loop.h"

namespace cleave::engine {

// Makes the block's batch, or its partitions. A clean block passes untouched.
void shape(Run& run, const Task& task, Block& block);

}  // namespace cleave::engine
