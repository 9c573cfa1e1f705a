// Files that lie beside data, and plainly are none.
#pragma once

#include <string_view>

namespace cleave::engine {

// Notes, scripts, settings, checksums and pictures, by the file's own name.
bool has_non_data_name(std::string_view name);

}  // namespace cleave::engine
