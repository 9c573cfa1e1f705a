// Divides a table's stored bytes into slices, reading only a little at each bound.
#pragma once

#include "job/plan/plan.h"

namespace cleave::engine {

// Sets the plan's bounds, and whether it scans, from its rule.
void slice_table(Run& run, const Table& table, size_t slices, Plan& plan);

// The bounds of a slice for each of `parts` uncompressed parts, which open with `prefix_bytes`. A bound
// inside an input is very likely a record's start. If it is not, the task that ends there fails in an open
// quote.
std::vector<Point> slice_at_records(Run& run, const Table& table, uint64_t parts, uint64_t prefix_bytes);

// Stands in for a scan: a mark at each bound and each input between them, with a row for each stored byte.
std::vector<Mark> marks_by_stored_bytes(std::span<const io::Entry> inputs, std::span<const Point> bounds);

}  // namespace cleave::engine
