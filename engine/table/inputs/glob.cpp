#include "table/inputs/glob.h"

#include <fnmatch.h>

#include "formats/separators.h"

namespace cleave::engine {

Glob::Glob(std::string_view pattern) {
  for (const std::string_view step : split_at(pattern, '/')) {
    const bool repeats_any_depth = step == "**" && !steps_.empty() && steps_.back() == step;
    if (!step.empty() && !repeats_any_depth) steps_.emplace_back(step);
  }
}

bool Glob::matches(std::string_view path) const { return matches_from(0, path, false); }

bool Glob::may_match_below(std::string_view path) const { return matches_from(0, path, true); }

bool Glob::matches_from(size_t step, std::string_view path, bool may_go_on) const {
  if (path.empty() && may_go_on) return true;
  if (step == steps_.size()) return path.empty();
  const size_t slash = path.find('/');
  const std::string_view rest = slash == std::string_view::npos ? "" : path.substr(slash + 1);
  if (steps_[step] == "**") {
    return matches_from(step + 1, path, may_go_on) || (!path.empty() && matches_from(step, rest, may_go_on));
  }
  return !path.empty() && fnmatch(steps_[step].c_str(), std::string(path.substr(0, slash)).c_str(), 0) == 0 &&
         matches_from(step + 1, rest, may_go_on);
}

}  // namespace cleave::engine
