// What can be wrong with a row.
#pragma once

#include <array>
#include <optional>

#include "cleave/error.hpp"

namespace cleave::engine {

// Where a row came from.
struct Origin {
  size_t input = 0;
  Position position;
};

enum class ProblemKind {
  // These make a row bad.
  short_row,
  long_row,
  nul_byte,
  repeated_header,
  bad_json,
  // Under --for, not_utf8 is an error and loose_quote is requoted.
  not_utf8,
  loose_quote,
  line_break,  // only the first of each block is looked for
  kinds,
};

// How closely a job looks at its rows. Each level includes those before it.
enum class RowCheck { none, bad_rows, for_loader, inspect };

struct Findings {
  struct Found {
    uint64_t rows = 0;
    std::optional<Origin> first;
  };

  Found& operator[](ProblemKind kind) { return found[static_cast<size_t>(kind)]; }
  const Found& operator[](ProblemKind kind) const { return found[static_cast<size_t>(kind)]; }

  std::array<Found, static_cast<size_t>(ProblemKind::kinds)> found;
  size_t longest_bytes = 0;
};

}  // namespace cleave::engine
