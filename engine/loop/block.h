// What travels through the loop. Each step fills in the fields under its name.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/delimited/cells.h"
#include "io/source.h"
#include "loop/text.h"
#include "simd/classes.h"
#include "table/problems.h"
#include "table/table.h"

namespace cleave::engine {

// The bytes that one input has in a block.
struct Span {
  size_t input = 0;
  std::shared_ptr<const Layout> layout;
  bool first = false;  // it starts at the first row that the task has of the input
  bool last = false;
  bool goes_on = false;  // the input does, past the task's end
  size_t extents = 0;    // how many of the block's are its own
  bool line_end_added = false;
  bool is_resumed = false;  // an earlier job took its first rows, so its records have no known numbers
  std::shared_ptr<io::InputFile> file;

  size_t begin = 0;  // in the block's text
  size_t end = 0;
  uint64_t offset = 0;          // of `begin` in the decoded input
  uint64_t records_before = 0;  // in the input, its header too
  uint64_t lines_before = 0;    // a task that starts inside the input counts from there
  uint64_t records = 0;
  std::vector<uint32_t> dropped_records;  // counted from 0

  uint64_t rows() const { return records - dropped_records.size(); }
};

// Some of a block, scanned from a state that may have been a guess.
struct ScanResult {
  size_t begin = 0;
  size_t end = 0;
  simd::State entry;
  simd::State exit;
  simd::Summary summary;
};

// Whole records as they are to be written.
struct Batch {
  Records records;
  // How far through the task's stored bytes it begins and ends.
  double stored_begin = 0;
  double stored_end = 0;
  // Where the records are an unchanged range of one plain input: the offset of records.begin there.
  std::optional<uint64_t> input_offset;
  std::shared_ptr<io::InputFile> file;
};

// A batch's records for one lane, which is a sequence of parts.
struct Partition {
  std::string folder;  // names the lane under --by
  size_t lane = 0;     // numbers it in a round robin
  Records records;
};

// What the steps after `shape` keep in a block.
struct StepState {
  virtual ~StepState() = default;
};

struct Block {
  // claim
  std::vector<io::Extent> extents;
  std::vector<Span> spans;
  size_t size_bytes = 0;
  double stored_begin = 0;
  double stored_end = 0;
  bool decoded = false;
  bool final = false;  // known to be the task's last

  // read
  Text text;

  // scan
  std::vector<ScanResult> scans;

  // stitch: the spans now hold whole records
  simd::Summary summary;
  double stored_carried = 0;  // how much before `stored_end` the last of them ends

  // shape
  std::unique_ptr<Findings> findings;  // for inspect
  Batch batch;
  std::vector<Partition> partitions;  // if there are any, they hold the records instead of `batch`

  std::unique_ptr<StepState> step_state;

  const simd::Dialect& dialect() const { return spans.front().layout->dialect; }
  // Of a byte of the text, once the block is stitched and until it is shaped.
  Position position(const Span& span, size_t at) const {
    const size_t last_end = simd::last_bit(text.ends(), span.begin, at);
    const std::string_view before =
        text.bytes(span.begin, last_end == simd::nowhere ? span.begin : last_end + 1);
    return {span.is_resumed ? 0 : span.records_before + simd::count_bits(text.ends(), span.begin, at) + 1,
            span.offset + (at - span.begin),
            span.is_resumed ? 0 : span.lines_before + count_lines(before, span.layout->dialect) + 1};
  }
  // Of the batch's nth row, counted from 0.
  Origin origin_of(uint64_t row) const {
    auto span = spans.begin();
    Records rest = batch.records;
    for (; row >= span->rows(); ++span) {
      row -= span->rows();
      rest.drop(rest.before(rest.after_records(span->rows())));
    }
    const uint64_t inner_lines = simd::count_byte(rest.before(rest.after_records(row)).bytes(), '\n') - row;
    for (const uint32_t dropped : span->dropped_records) row += dropped <= row ? 1 : 0;
    return {span->input,
            {span->is_resumed ? 0 : span->records_before + row + 1,
             {},
             span->is_resumed ? 0 : span->lines_before + row + inner_lines + 1}};
  }
};

}  // namespace cleave::engine
