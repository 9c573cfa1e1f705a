// Validates JSON and UTF-8 with simdjson, which is loaded when a job first needs it: with the C++ library
// that it brings along, that takes as long as a small job.
#pragma once

#include <string_view>

namespace cleave::engine {

// Whether the text is exactly one valid JSON value. 64 bytes after it must be readable.
bool is_one_json_value(std::string_view text);

bool is_valid_utf8(std::string_view text);

}  // namespace cleave::engine
