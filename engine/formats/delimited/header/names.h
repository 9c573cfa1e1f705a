// Whether text reads as the name of a column.
#pragma once

#include <string_view>

namespace cleave::engine {

// 0 for text that could be any value; 1 for a word that columns are often called, or a name in the style of
// src_host; 2 for a word such as id or name, which is hardly ever a value.
int name_score(std::string_view text);

}  // namespace cleave::engine
