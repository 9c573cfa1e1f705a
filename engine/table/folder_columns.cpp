#include "table/folder_columns.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/characters.h"
#include "formats/separators.h"
#include "io/text.h"
#include "table/columns.h"

namespace cleave::engine {
namespace {

constexpr size_t most_name_bytes = 255;
constexpr size_t most_column_bytes = 128;

bool hive_escapes(unsigned char byte) {
  constexpr std::string_view reserved = "\"#'*/:=?\\\x7F{[]^";
  return byte < 0x20 || reserved.find(static_cast<char>(byte)) != std::string_view::npos;
}

// What does not fit is cut between two characters, and ends in a hash that tells it from others.
std::string as_one_step(std::string_view text, size_t most_bytes) {
  constexpr size_t hash_bytes = 33;
  std::string name;
  size_t cut = 0;
  for (std::string_view rest = text; !rest.empty() && name.size() <= most_bytes;) {
    const size_t size = std::max<size_t>(io::utf8_character_size(rest), 1);
    name += io::percent_encode(rest.substr(0, size), hive_escapes);
    rest.remove_prefix(size);
    if (name.size() + hash_bytes <= most_bytes) cut = name.size();
  }
  if (name.size() <= most_bytes) return name;
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{}~{:016x}{:016x}", name.substr(0, cut), hash.high64, hash.low64);
}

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
  if (io::is_utf8(text)) return nlohmann::json(text).dump();
  throw Error(Code::bad_data, "", "the name of its folder is not UTF-8, so JSON cannot hold it",
              "pass --no-folder-columns");
}

// `literal` has its quotes.
bool is_named(std::string_view literal, std::string_view key) {
  if (literal.find('\\') == std::string_view::npos)
    return equals_ignoring_case(literal.substr(1, literal.size() - 2), key);
  const nlohmann::json name = nlohmann::json::parse(literal, nullptr, false);
  return name.is_string() && equals_ignoring_case(name.get_ref<const std::string&>(), key);
}

}  // namespace

std::string partition_prefix(std::string_view column) {
  std::string name = as_one_step(column, most_column_bytes);
  // Hive leaves these as they are, but a folder that starts so would be passed over with all its rows.
  if (io::is_hidden_name(name)) name.replace(0, 1, name[0] == '.' ? "%2E" : "%5F");
  return name + '=';
}

std::string partition_folder(std::string_view column, std::string_view value) {
  const std::string prefix = partition_prefix(column);
  return prefix + (value.empty() ? std::string(empty_partition_value)
                                 : as_one_step(value, most_name_bytes - prefix.size()));
}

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

void find_members(std::string_view object, const std::vector<std::string>& keys,
                  std::vector<bool>& is_present) {
  is_present.assign(keys.size(), false);
  int depth = 0;
  bool name_is_next = false;
  for (size_t at = 0; at < object.size(); ++at) {
    const char byte = object[at];
    if (byte == '{' || byte == '[') ++depth;
    if (byte == '}' || byte == ']') --depth;
    if (byte == '{' || byte == ',') name_is_next = depth == 1;
    if (byte != '"') continue;
    const size_t begin = at++;
    while (at < object.size() && object[at] != '"') at += object[at] == '\\' ? 2 : 1;
    if (!std::exchange(name_is_next, false) || at >= object.size()) continue;
    const std::string_view name = object.substr(begin, at + 1 - begin);
    for (size_t key = 0; key < keys.size(); ++key)
      is_present[key] = is_present[key] || is_named(name, keys[key]);
  }
}

std::vector<std::string> as_json_members(const std::vector<std::string>& keys,
                                         const std::vector<std::string>& values) {
  std::vector<std::string> members;
  members.reserve(keys.size());
  for (size_t at = 0; at < keys.size(); ++at)
    members.push_back(json_string(keys[at]) + ':' + (values[at].empty() ? "null" : json_string(values[at])));
  return members;
}

}  // namespace cleave::engine
