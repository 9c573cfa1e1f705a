#pragma once

#include <string>
#include <string_view>

#include "cleave/job.hpp"

namespace cleave::engine {

// Throws unless its first bytes are text, saying what the file is where that is known.
void refuse_binary(std::string_view start, const std::string& path, const Format& format);

}  // namespace cleave::engine
