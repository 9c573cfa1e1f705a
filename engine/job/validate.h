// Which flags go together.
#pragma once

#include "cleave/job.hpp"

namespace cleave::engine {

// Throws Code::usage for a job whose options make no sense, before any file is touched.
void validate(const Job& job);

}  // namespace cleave::engine
