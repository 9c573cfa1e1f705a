#pragma once

#include "simd/scan.h"

namespace cleave::simd {

inline constexpr Dialect csv{.delimiter = ',', .quote = '"'};
inline constexpr Dialect cr_csv{.delimiter = ',', .quote = '"', .cr_ends_records = true};
inline constexpr Dialect escaped_csv{.delimiter = ',', .quote = '"', .escape = '\\'};
inline constexpr Dialect spark_csv{
    .delimiter = ',', .quote = '"', .escape = '\\', .escapes_only_in_quotes = true};
inline constexpr Dialect escaped_text{.delimiter = ',', .escape = '\\'};
inline constexpr Dialect space_separated{.delimiter = ' ', .quote = '"'};
inline constexpr Dialect one_column{.quote = '"'};
inline constexpr Dialect lines{};
inline constexpr Dialect nul_lines{.terminator = '\0'};

}  // namespace cleave::simd
