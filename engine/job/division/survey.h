// The scan round: each task sums up its slice without knowing what came before, and the summaries compose.
#pragma once

#include <span>

#include "job/plan/plan.h"

namespace cleave::engine {

SliceSummary survey_slice(Run& run, const Table& table, const Plan& plan, size_t slice);

// The marks that hold, in order and counted from the table's start. The last is the table's end. A plan
// with no scans has marks too: they go by stored bytes, take each for a row, and count no records.
std::vector<Mark> compose(const Plan& plan, std::span<const SliceSummary> summaries);

}  // namespace cleave::engine
