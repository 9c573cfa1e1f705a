// Matches columns by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cleave::engine {

inline constexpr size_t no_column = SIZE_MAX;

// For each of `wanted`, its position in `names`, or no_column. The same spelling matches first, then one
// that differs in letter case; repeated names match in order.
std::vector<size_t> match_columns(const std::vector<std::string>& wanted,
                                  const std::vector<std::string>& names);

// Those of `names` that nothing matched, by position.
std::vector<size_t> unmatched_columns(const std::vector<size_t>& matches, size_t name_count);

// "has city, lacks t": how a header differs from the table's.
std::string describe_difference(const std::vector<std::string>& wanted,
                                const std::vector<std::string>& names);

// What a column without a name is called: column1 for the first.
inline std::string unnamed_column(size_t at) { return "column" + std::to_string(at + 1); }

// The first few names, with commas between.
std::string list_names(const std::vector<std::string>& names);

}  // namespace cleave::engine
