#pragma once

#include "table/inputs/inputs.h"

namespace cleave::engine {

// The rows that `cleave gen` asks for, as one input.
Inputs sample_inputs(Run& run);

}  // namespace cleave::engine
