#include "table/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "formats/delimited/cells.h"

namespace cleave::engine {

void ColumnIndex::add(const std::string& name) {
  exact_[name].push_back(size_);
  folded_[folded_name(name)].push_back(size_++);
}

std::vector<size_t> ColumnIndex::find(const std::vector<std::string>& wanted) const {
  std::vector<size_t> matches(wanted.size(), no_column);
  std::unordered_set<size_t> taken;
  for (const Positions* positions : {&exact_, &folded_}) {
    std::unordered_map<size_t, size_t> tried;  // how many columns of a repeated name, by its first
    for (size_t at = 0; at < wanted.size(); ++at) {
      if (matches[at] != no_column) continue;
      const auto found = positions->find(positions == &exact_ ? wanted[at] : folded_name(wanted[at]));
      if (found == positions->end()) continue;
      const std::vector<size_t>& columns = found->second;
      size_t only = 0;
      size_t& next = columns.size() == 1 ? only : tried[columns.front()];
      while (next < columns.size() && !taken.insert(columns[next]).second) ++next;
      if (next < columns.size()) matches[at] = columns[next++];
    }
  }
  return matches;
}

std::vector<size_t> match_columns(const std::vector<std::string>& wanted,
                                  const std::vector<std::string>& names) {
  std::vector<size_t> same(wanted.size());
  std::iota(same.begin(), same.end(), 0);
  if (wanted == names || wanted.empty()) return same;
  ColumnIndex index;
  for (const std::string& name : names) index.add(name);
  return index.find(wanted);
}

std::vector<size_t> unmatched_columns(const std::vector<size_t>& matches, size_t name_count) {
  std::vector<bool> is_matched(name_count);
  for (const size_t match : matches) {
    if (match != no_column) is_matched[match] = true;
  }
  std::vector<size_t> unmatched;
  for (size_t at = 0; at < name_count; ++at) {
    if (!is_matched[at]) unmatched.push_back(at);
  }
  return unmatched;
}

std::string describe_difference(const std::vector<std::string>& wanted,
                                const std::vector<std::string>& names) {
  const std::vector<size_t> matches = match_columns(wanted, names);
  std::vector<std::string> extra;
  std::vector<std::string> missing;
  for (const size_t at : unmatched_columns(matches, names.size())) extra.push_back(names[at]);
  for (size_t at = 0; at < wanted.size(); ++at) {
    if (matches[at] == no_column) missing.push_back(wanted[at]);
  }
  const std::string has = extra.empty() ? "" : "has " + list_names(extra);
  const std::string lacks = missing.empty() ? "" : "lacks " + list_names(missing);
  return has + (has.empty() || lacks.empty() ? "" : " and ") + lacks;
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr size_t most_shown = 8;
  std::string list;
  for (size_t at = 0; at < std::min(names.size(), most_shown); ++at) {
    list += fmt::format("{}'{}'", at == 0 ? "" : ", ", names[at].substr(0, 60));
  }
  return names.size() > most_shown ? fmt::format("{} and {} more", list, names.size() - most_shown) : list;
}

}  // namespace cleave::engine
