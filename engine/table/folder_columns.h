// The key=value folders that inputs lie in, below the folder or glob that was expanded to find them.
#pragma once

#include <string>
#include <vector>

#include "inputs/inputs.h"

namespace cleave::engine {

// What Hive calls the folder of an empty value.
inline constexpr std::string_view empty_partition_value = "__HIVE_DEFAULT_PARTITION__";

// In the order in which they are first seen.
std::vector<std::string> find_folder_keys(const Inputs& inputs);

// One for each key: empty where the input lies in no such folder.
std::vector<std::string> folder_values(const Inputs& inputs, size_t input,
                                       const std::vector<std::string>& keys);

// Those of the keys that this line of JSON Lines lacks.
std::vector<std::string> keys_missing_from(std::string_view line, std::vector<std::string> keys);

// As in "day":"1","zip":null.
std::string as_json_members(const std::vector<std::string>& keys, const std::vector<std::string>& values);

}  // namespace cleave::engine
