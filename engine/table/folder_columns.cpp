#include "table/folder_columns.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/text.h"
#include "table/columns.h"
#include "text/separators.h"

namespace cleave::engine {
namespace {

std::string_view folders_of(const Inputs& inputs, size_t input) {
  std::string_view path = inputs.path(input);
  path.remove_prefix(std::min<size_t>(inputs.entries[input].folder_bytes, path.size()));
  return path.find('=') == std::string_view::npos ? "" : io::folder_of(path);
}

void for_each_key(std::string_view folders, auto take) {
  while (!folders.empty()) {
    const std::string_view step = take_until(folders, "/");
    const size_t sign = step.find('=');
    if (sign != 0 && sign != std::string_view::npos)
      take(io::percent_decode(step.substr(0, sign)), step.substr(sign + 1));
  }
}

std::string json_string(const std::string& text) {
  if (io::find_invalid_utf8(text) == text.size()) return nlohmann::json(text).dump();
  throw Error(Code::bad_data, "", "the name of its folder is not UTF-8, so JSON cannot hold it",
              "pass --no-folder-columns");
}

}  // namespace

std::vector<std::string> find_folder_keys(const Inputs& inputs) {
  std::vector<std::string> keys;
  std::string_view last_folders;
  for (size_t input = 0; input < inputs.entries.size(); ++input) {
    const std::string_view folders = folders_of(inputs, input);
    if (folders == std::exchange(last_folders, folders)) continue;
    for_each_key(folders, [&](const std::string& key, std::string_view) {
      if (match_columns({key}, keys).front() == no_column) keys.push_back(key);
    });
  }
  return keys;
}

std::vector<std::string> folder_values(const Inputs& inputs, size_t input,
                                       const std::vector<std::string>& keys) {
  std::vector<std::string> values(keys.size());
  if (keys.empty()) return values;
  for_each_key(folders_of(inputs, input), [&](const std::string& key, std::string_view value) {
    const size_t at = match_columns({key}, keys).front();
    if (at != no_column && value != empty_partition_value) values[at] = io::percent_decode(value);
  });
  return values;
}

std::vector<std::string> keys_missing_from(std::string_view line, std::vector<std::string> keys) {
  if (keys.empty()) return keys;
  const auto note_key = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& name) {
    if (depth == 1 && event == nlohmann::json::parse_event_t::key)
      std::erase(keys, name.get_ref<const std::string&>());
    return depth == 0;
  };
  std::ignore = nlohmann::json::parse(line, note_key, false);
  return keys;
}

std::string as_json_members(const std::vector<std::string>& keys, const std::vector<std::string>& values) {
  std::string members;
  for (size_t at = 0; at < keys.size(); ++at)
    members += (at == 0 ? "" : ",") + json_string(keys[at]) + ':' +
               (values[at].empty() ? "null" : json_string(values[at]));
  return members;
}

}  // namespace cleave::engine
