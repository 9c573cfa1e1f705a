// The one loop, which every command runs.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "loop/scheduler.h"
#include "table/table.h"

namespace cleave::engine {

// What the output cannot take. Each cause ends a sentence that starts with the record's position.
struct RecordLimits {
  uint64_t most_bytes = UINT64_MAX;  // with the line end
  std::string too_long_cause;
  std::string too_long_advice;
  std::string line_break_cause;  // if set, no record may span lines
  std::string line_break_advice;
  bool as_stored = false;    // it takes no rewriting: blank lines and other line ends stay
  bool counts_only = false;  // only the number of rows is wanted, so no constant need be added to them
  RowCheck check = RowCheck::none;
  bool compares_encodings = true;
};

// A range of a table.
struct Task {
  const Table* table = nullptr;
  size_t first_input = 0;
  size_t end_input = 0;
  RecordLimits limits;

  // A task may start and end between two records of an input that has an enterable_layout().
  uint64_t first_offset = 0;             // in the first input; 0 is its start
  uint64_t records_before = 0;           // there, the header too
  uint64_t last_end = io::unknown_size;  // in the last input
  // Of the rows between those bounds it passes over so many, and then takes so many. Not under --by.
  uint64_t skip_rows = 0;
  uint64_t take_rows = UINT64_MAX;
  // A plan's scan: blocks are not shaped. Inside an input its bounds may lie in a quoted field, so there
  // the stitch refuses nothing and leaves --skip-last to the caller.
  bool surveys = false;
  bool starts_in_quotes = false;

  bool has_whole_inputs() const { return first_offset == 0 && last_end == io::unknown_size; }
  // Its stored bytes, or io::unknown_size.
  uint64_t size_bytes() const;
};

inline Task whole_table(const Table& table) { return {&table, 0, table.inputs().entries.size()}; }

// What becomes of a task's batches.
struct Consumer {
  std::vector<Step> steps;
  std::function<void()> finish = [] {};
};

// Runs the tasks side by side. `consumer_for` is called as each starts, on any thread.
// `abandoned` ends its waits for input. A failure touches no other loop of the run.
void run_loop(Run& run, std::span<const Task> tasks, const std::function<Consumer(size_t task)>& consumer_for,
              const std::stop_token& abandoned = {});

}  // namespace cleave::engine
