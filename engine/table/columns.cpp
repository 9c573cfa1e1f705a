#include "table/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/delimited/cells.h"

namespace cleave::engine {

std::vector<size_t> match_columns(const std::vector<std::string>& wanted,
                                  const std::vector<std::string>& names) {
  std::vector<size_t> matches(wanted.size(), no_column);
  if (wanted == names) std::iota(matches.begin(), matches.end(), 0);
  if (wanted == names || wanted.empty()) return matches;
  for (const bool fold : {false, true}) {
    const auto key = [&](const std::string& name) { return fold ? folded_name(name) : name; };
    std::multimap<std::string, size_t> free;
    for (const size_t at : unmatched_columns(matches, names.size())) free.emplace(key(names[at]), at);
    for (size_t at = 0; at < wanted.size() && !free.empty(); ++at) {
      if (matches[at] != no_column) continue;
      const std::string name = key(wanted[at]);
      if (const auto found = free.lower_bound(name); found != free.end() && found->first == name) {
        matches[at] = free.extract(found).mapped();
      }
    }
  }
  return matches;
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
