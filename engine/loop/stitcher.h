// The steps that find whole records: a scan of each block alone, and the stitch that joins them.
#pragma once

#include <string>
#include <vector>

#include "loop/loop.h"
#include "run.h"

namespace cleave::engine {

// Guesses that the block starts outside quotes. A wrong guess rights itself within a field or two, so the
// block is scanned in growing scans, and the stitch repeats only those that began in the wrong state.
void scan(Run& run, const Table& table, Block& block);

class Stitcher {
 public:
  Stitcher(Run& run, const Task& task) : run_(run), table_(*task.table), as_stored_(task.limits.as_stored) {}

  // Leaves each span with whole records, and carries the rest into the next block.
  void stitch(Block& block);

 private:
  void correct_guess(Block& block);
  void check(Block& block, const Span& span);
  bool lets_unfinished_go(const Block& block) const;
  void prepend_carry(Block& block);
  void carry_on(Block& block, size_t begin, size_t end);
  void drop_ctrl_z(Block& block, Span& span) const;
  size_t before_trailer(const Block& block, const Span& span, size_t end) const;
  void note_left_out(const Block& block, const Span& span, size_t rows_end, size_t trailer_begin) const;
  size_t before_skipped(const Block& block, const Span& span, size_t end) const;
  size_t unfinished_bytes() const { return carry_.size() - (carry_ends_.empty() ? 0 : carry_ends_.back()); }

  Run& run_;
  const Table& table_;
  const bool as_stored_;
  simd::State state_;
  // Of the input that the last block ended in: the records that may yet be left out as its last, and the
  // start of the next.
  std::string carry_;
  std::vector<size_t> carry_ends_;
  simd::Summary carry_summary_;
  uint64_t carry_line_feeds_ = 0;
  uint64_t records_before_carry_ = 0;
  uint64_t lines_before_carry_ = 0;
};

}  // namespace cleave::engine
