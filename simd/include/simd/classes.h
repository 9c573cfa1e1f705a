// Simple questions about bytes, at the baseline instruction set.
#pragma once

#include <string_view>

namespace cleave::simd {

size_t ascii_prefix_size(std::string_view bytes);

inline bool is_ascii(std::string_view bytes) { return ascii_prefix_size(bytes) == bytes.size(); }

// Whether there is a control byte other than tab, CR and LF.
bool has_control(std::string_view bytes);

size_t count_byte(std::string_view bytes, char wanted);

// Whether a cell holds the delimiter, the quote, a CR or an LF.
bool needs_quotes(std::string_view cell, char delimiter, char quote);

}  // namespace cleave::simd
