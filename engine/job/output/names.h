// The names of parts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/codec.h"
#include "io/text.h"
#include "table/folder_columns.h"
#include "table/inputs/inputs.h"

namespace cleave::engine {

// A --name template with everything but the number filled in.
class PartNames {
 public:
  // An empty pattern is {stem}_{n}{ext}. Throws Code::usage for one that makes no sense.
  PartNames(std::string_view pattern, std::string_view stem, std::string_view extension, io::Codec codec);
  PartNames(std::string_view pattern, const Inputs& inputs, io::Codec codec,
            const std::optional<std::string>& extension = {});

  std::string name(uint64_t number) const;

  // The number in a name of this form, under any codec's suffix, and at this width or wider.
  std::optional<uint64_t> number_in(std::string_view name) const;
  // The first number that is wider than the template says.
  uint64_t first_wide_number() const;

  const std::string& before_number() const { return before_; }

 private:
  std::string before_;
  int width_ = 5;
  std::string after_;
  std::string suffix_;  // the codec's
};

// The names that the parts of a folder's table would have, if this file were one of them.
PartNames part_names_like(std::string_view path, std::string_view pattern);

inline bool is_named_as_part(std::string_view path, std::string_view pattern) {
  return part_names_like(path, pattern).number_in(io::base_name(path)).has_value();
}

}  // namespace cleave::engine
