// A split that is spread over processes: its plan, and what its tasks leave for those that come after.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "job/output/earlier_parts.h"
#include "loop/parts/placer.h"

namespace cleave::engine {

// A place in the table.
struct Point {
  size_t input = 0;
  uint64_t offset = 0;  // 0 is the input's start; any other is just after a line end

  bool operator==(const Point&) const = default;
  std::strong_ordering operator<=>(const Point& other) const {
    return input == other.input ? offset <=> other.offset : input <=> other.input;
  }
};

struct Plan {
  std::string id;
  Job job;                  // its flags; its output and manifest are absolute
  Rule rule;                // as the flags or --for decided
  std::string made_in;      // the folder from which the inputs' paths count
  std::string work_folder;  // for summaries and receipts
  std::vector<io::Entry> inputs;
  bool one_named_file = false;
  std::optional<EarlierParts> earlier;  // those that --append numbers on from

  // Each round has a task for each slice between two of these. A bound may lie inside a quoted field.
  std::vector<Point> bounds;
  bool scans = false;  // whether a round of scans comes before the round that writes

  uint64_t first_number = 0;  // of the parts
  // Where a task cannot know how many parts come before its own, and the commit cannot rename them.
  uint64_t numbers_per_task = 0;

  size_t slices() const { return bounds.size() - 1; }
  size_t first_writer() const { return scans ? slices() : 0; }
  bool fixes_numbers() const { return rule.rows || rule.parts; }
};

// A place between two records at which a task can start.
struct Mark {
  Point at;
  uint64_t records_before = 0;  // in its input
  Amount before;
};

// What a range holds, given the state in which it starts. Counts are from its start.
struct RangeCounts {
  std::vector<Mark> marks;
  uint64_t records = 0;
  Amount amount;
  bool ends_in_quotes = false;
};

// A range of a slice: several whole inputs, or a piece of one.
struct RangeSummary {
  Point from;
  bool ends_cut_input = false;  // it is the last of several ranges in its input
  RangeCounts from_record;
  RangeCounts from_quotes;  // only where it starts inside an input
};

// What a scan found in its slice.
struct SliceSummary {
  std::vector<RangeSummary> ranges;
};

struct StagedPart {
  WrittenPart written;
  std::string token;
};

// What a task staged.
struct TaskReceipt {
  std::vector<StagedPart> parts;
  std::vector<Tally::Remarks> remarks;  // one for each kind
  bool overlaps = false;                // it read rows that are another task's
  uint64_t bytes_read = 0;
  std::string emit;
};

}  // namespace cleave::engine
