#include "loaders/statements/partitions.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "formats/separators.h"
#include "io/text.h"
#include "loaders/statements/literals.h"
#include "table/folder_columns.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t most_query_bytes = 262'144;

using Folders = std::set<std::string_view>;

// Those of earlier parts too, since the table is the whole folder.
Folders partition_folders(const LoadSpec& load) {
  Folders folders;
  for (const Names names : {Names(load.names), Names(load.others)}) {
    for (const std::string& name : names) {
      if (columns_in(name) == load.folder_columns) folders.insert(io::folder_of(name));
    }
  }
  return folders;
}

// Hive's DDL takes neither an empty value nor its own name for one, so those get a word that no folder has.
std::string word_for_empty(const Folders& folders) {
  std::string word = "__EMPTY__";
  while (std::ranges::any_of(folders, [&](std::string_view folder) { return folder.find(word) != npos; }))
    word += '_';
  return word;
}

}  // namespace

std::vector<std::string> columns_in(std::string_view name) {
  std::vector<std::string> columns;
  for (std::string_view rest = io::folder_of(name); !rest.empty();) {
    const std::string_view step = take_until(rest, "/");
    if (step.find('=') == npos) return {};
    columns.emplace_back(step.substr(0, step.find('=')));
  }
  return columns;
}

// MSCK REPAIR TABLE would pass over a folder whose key has capitals, or is not the column's plain name.
void add_athena_partitions(const LoadSpec& load, Names columns, const std::string& url,
                           Statement& statement) {
  const Folders folders = partition_folders(load);
  const std::string empty_word = word_for_empty(folders);
  const std::string opening = fmt::format("\nALTER TABLE `{}` ADD IF NOT EXISTS", load.table);
  std::set<std::string> added;
  std::string query = opening;
  bool has_empty = false;
  for (const std::string_view folder : folders) {
    std::string values;
    std::string_view rest = folder;
    for (const std::string& column : columns) {
      std::string_view value = take_until(rest, "/");
      take_until(value, "=");
      const bool is_empty = value.empty() || value == empty_partition_value;
      has_empty = has_empty || is_empty;
      values += fmt::format("{}`{}` = {}", values.empty() ? "" : ", ", column,
                            backslash_string(is_empty ? empty_word : io::percent_decode(value)));
    }
    if (!added.insert(values).second) {
      statement.notes.push_back(
          fmt::format("Athena does not read {}, since another folder has the same keys", folder));
      continue;
    }
    const std::string line = fmt::format("\n  PARTITION ({}) LOCATION {}", values,
                                         backslash_string(fmt::format("{}{}/", url, folder)));
    if (query.size() + line.size() >= most_query_bytes) statement.text += std::exchange(query, opening) + ';';
    query += line;
  }
  statement.text += query + ';';
  if (has_empty) statement.notes.push_back(fmt::format("in Athena an empty key reads as {}", empty_word));
}

}  // namespace cleave::engine
