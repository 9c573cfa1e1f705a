// The one row check: for --delete-source, --for and inspect.
#pragma once

#include <optional>
#include <vector>

#include "loop/block.h"

namespace cleave::engine {

struct RowProblem {
  ProblemKind kind;
  size_t at;  // where its record starts in the block's text
};

struct CheckedSpan {
  std::vector<RowProblem> problems;  // in the order of their records
  size_t longest_bytes = 0;
};

// Looks at the records of a stitched span as its input has them.
CheckedSpan check_rows(Run& run, const Table& table, const Block& block, const Span& span, RowCheck level);

// Nothing, for a problem that the job mends or lets pass.
std::optional<Error> error_for(const RowProblem& problem, Run& run, const Table& table, const Block& block,
                               const Span& span);

// Throws if a pipe has ended with no line end, in a record that is not whole.
void refuse_cut_off_pipe(Run& run, const Table& table, const Block& block, const Span& span);

}  // namespace cleave::engine
