// The scan round: each task sums up its slice without knowing what came before, and the summaries compose.
#pragma once

#include <span>

#include "job/plan/plan.h"

namespace cleave::engine {

SliceSummary survey_slice(Run& run, const Table& table, const Plan& plan, size_t slice);

// Chains the summaries into marks that count from the table's start; the last is the table's end. A plan
// with no scans gets marks_by_stored_bytes().
std::vector<Mark> compose(const Plan& plan, std::span<const SliceSummary> summaries);

}  // namespace cleave::engine
