// Files that lie beside data, and plainly are none.
#pragma once

#include <string_view>

namespace cleave::engine {

// Notes, scripts, settings, checksums and pictures, by the file's own name.
bool is_named_as_no_data(std::string_view name);

}  // namespace cleave::engine
