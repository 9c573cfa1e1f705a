// key=value folders: those that --by makes, and those that inputs lie in below an expanded folder or glob.
#pragma once

#include <string>
#include <vector>

#include "table/inputs/inputs.h"

namespace cleave::engine {

// What Hive calls the folder of an empty value.
inline constexpr std::string_view empty_partition_value = "__HIVE_DEFAULT_PARTITION__";

// column=value, escaped as Hive does: always one step of a path, and short enough for a file system.
std::string partition_folder(std::string_view column, std::string_view value);

// What every such folder of the column starts with.
std::string partition_prefix(std::string_view column);

// In the order in which they are first seen.
std::vector<std::string> find_folder_keys(const Inputs& inputs);

// One for each key: empty where the input lies in no such folder.
std::vector<std::string> folder_values(const Inputs& inputs, size_t input,
                                       const std::vector<std::string>& keys);

// Tells for each key whether a JSON object has a member of that name at its top level.
void find_members(std::string_view object, const std::vector<std::string>& keys,
                  std::vector<bool>& is_present);

// One for each key, such as "day":"1" or "zip":null.
std::vector<std::string> as_json_members(const std::vector<std::string>& keys,
                                         const std::vector<std::string>& values);

}  // namespace cleave::engine
