// The order of names in which day2 comes before day10, and a folder's files stay together.
#pragma once

#include <string_view>
#include <vector>

#include "io/source.h"

namespace cleave::engine {

bool naturally_before(std::string_view left, std::string_view right);

// All the paths start with the same `common_bytes`. With a context, its threads share the work.
void sort_naturally(std::vector<io::Entry>& files, size_t common_bytes, io::Context* context = nullptr);

}  // namespace cleave::engine
