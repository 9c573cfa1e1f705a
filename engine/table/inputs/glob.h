// Shell patterns for paths.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cleave::engine {

inline bool has_wildcards(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

// A shell pattern for a relative path, in which a step `**` stands for any number of folders.
class Glob {
 public:
  explicit Glob(std::string_view pattern);

  bool matches(std::string_view path) const;
  // Whether a path that starts with these steps could match.
  bool may_match_below(std::string_view path) const;

 private:
  bool matches_from(size_t step, std::string_view path, bool may_go_on) const;
  std::vector<std::string> steps_;
};

}  // namespace cleave::engine
