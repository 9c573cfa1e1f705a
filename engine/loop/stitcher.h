// The steps that find whole records: a scan of each block alone, and the stitch that joins them.
#pragma once

#include <string>
#include <vector>

#include "loop/loop.h"
#include "run.h"

namespace cleave::engine {

// Guesses that the block starts outside quotes. A wrong guess rights itself within a field or two, so the
// block is scanned in growing pieces, and the stitch repeats only those that began in the wrong state.
void scan(Run& run, const Table& table, Block& block);

class Stitcher {
 public:
  Stitcher(Run& run, const Task& task);

  // Leaves each span with whole records, and carries the rest into the next block.
  void stitch(Block& block);

 private:
  void correct_guess(Block& block);
  void check(Block& block, const Span& span);
  bool lets_unfinished_go(const Block& block) const;
  void prepend_carry(Block& block);
  void carry_on(Block& block, size_t begin, size_t end);
  void account_and_limit_carry(Block& block) const;
  void emit_oldest_carried(Block& block, uint64_t carry_end_offset);
  void forget_released();
  size_t carried_start(size_t record) const { return record == 0 ? 0 : carry_ends_[record - 1]; }
  void drop_ctrl_z(Block& block, Span& span) const;
  size_t before_trailer(const Block& block, const Span& span, size_t end) const;
  void note_left_out(const Block& block, const Span& span, size_t rows_end, size_t trailer_begin) const;
  size_t before_skipped(const Block& block, const Span& span, size_t end) const;
  size_t unfinished_bytes() const { return carry_.size() - carried_start(carry_ends_.size()); }

  Run& run_;
  const Table& table_;
  const bool as_stored_;
  const bool is_lenient_;  // see Task::surveys
  const uint64_t skip_last_;
  const simd::State first_state_;
  simd::State state_;
  // The carry is what the last block left over: the records that may turn out to be a trailer or to fall
  // under --skip-last, and then the unfinished record.
  std::string carry_;
  std::vector<size_t> carry_ends_;
  simd::Summary carry_summary_;
  uint64_t carry_line_feeds_ = 0;
  uint64_t records_before_carry_ = 0;
  uint64_t lines_before_carry_ = 0;
  // While the carry serves as a queue: how many of its records have been handed on, how many have been
  // examined, and how many between the two are sure to be rows.
  size_t released_ = 0;
  size_t examined_ = 0;
  uint64_t queued_rows_ = 0;
};

}  // namespace cleave::engine
