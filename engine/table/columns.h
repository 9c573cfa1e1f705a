// Matches columns by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace cleave::engine {

inline constexpr size_t no_column = SIZE_MAX;

// Looks names up in a time that does not grow with the number of columns.
class ColumnIndex {
 public:
  void add(const std::string& name);

  // For each of `wanted`, the position at which it was added, or no_column. The same spelling matches first,
  // then one that differs in letter case; repeated names match in order.
  std::vector<size_t> find(const std::vector<std::string>& wanted) const;

 private:
  using Positions = std::unordered_map<std::string, std::vector<size_t>>;
  Positions exact_;
  Positions folded_;
  size_t size_ = 0;
};

// ColumnIndex::find(), for `names` that are searched only once.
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
