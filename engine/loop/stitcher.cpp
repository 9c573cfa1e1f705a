#include "loop/stitcher.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/delimited/cells.h"
#include "formats/delimited/non_rows.h"
#include "formats/delimited/record_errors.h"

namespace cleave::engine {
namespace {

void scan_segment(Run& run, const Block& block, ScanResult& scan_result, simd::State entry) {
  scan_result.entry = scan_result.exit = entry;
  scan_result.summary =
      run.scan()(block.dialect(), scan_result.exit, block.text.bytes(scan_result.begin, scan_result.end),
                 block.text.ends() + scan_result.begin / 64, nullptr);
}

// Leaves out the counts and positions, which belong to one block.
simd::Summary flags_of(simd::Summary summary) {
  summary.records = summary.inner_lines = 0;
  summary.text_after_multiline_field = summary.text_after_backslash_quote = simd::nowhere;
  return summary;
}

// Just past the last record that ends in the range, or its start.
size_t last_boundary(const Block& block, size_t begin, size_t end) {
  const size_t last = simd::last_bit(block.text.ends(), begin, end);
  return last == simd::nowhere ? begin : last + 1;
}

}  // namespace

void scan(Run& run, const Table& table, Block& block) {
  if (table.raw() && !table.raw()->terminator) return block.text.clear_ends(0, block.spans.back().end);
  const bool is_guess = !block.spans.front().first;
  simd::State state = is_guess ? simd::State::inside_plain_field() : simd::State{};
  const size_t end = block.spans.back().end;
  block.scans.reserve(8);
  for (size_t begin = block.spans.front().begin, size = is_guess ? 256 : end; begin < end;
       begin += size, size *= 4) {
    ScanResult& scan_result = block.scans.emplace_back(ScanResult{begin, std::min(end, begin + size)});
    scan_segment(run, block, scan_result, state);
    state = scan_result.exit;
  }
}

Stitcher::Stitcher(Run& run, const Task& task)
    : run_(run),
      table_(*task.table),
      as_stored_(task.limits.as_stored),
      is_lenient_(task.surveys && !task.has_whole_inputs()),
      skip_last_(is_lenient_ ? 0 : run.job().format.skip_last_records),
      first_state_(task.starts_in_quotes ? simd::State::inside_quotes() : simd::State{}) {}

void Stitcher::stitch(Block& block) {
  Span& front = block.spans.front();
  if (front.first) {
    state_ = first_state_;
    records_before_carry_ = front.records_before;
    lines_before_carry_ = front.lines_before;
  }
  correct_guess(block);
  for (const Span& span : block.spans) check(block, span);

  const uint64_t line_feeds = block.summary.records + block.summary.inner_lines;
  const bool lets_go = lets_unfinished_go(block);
  const bool queues = carried_start(carry_ends_.size()) > block.size_bytes;
  if ((block.summary.records == 0 || queues) && !front.last && !lets_go) {
    carry_on(block, front.begin, front.end);
    carry_line_feeds_ += line_feeds;
    const uint64_t end_offset = front.offset + (front.end - front.begin);
    front.end = front.begin;
    if (queues) emit_oldest_carried(block, end_offset);
    return account_and_limit_carry(block);
  }
  const bool is_plain = block.spans.size() == 1 && carry_ends_.empty();
  const uint64_t carried_line_feeds = std::exchange(carry_line_feeds_, 0);
  prepend_carry(block);
  for (Span& span : block.spans) {
    const size_t whole_end = lets_go ? span.end : last_boundary(block, span.begin, span.end);
    if (span.line_end_added) drop_ctrl_z(block, span);
    const size_t trailer_begin = before_trailer(block, span, std::min(whole_end, span.end));
    const size_t end = before_skipped(block, span, trailer_begin);
    span.records = is_plain && end == whole_end ? block.summary.records
                                                : simd::count_bits(block.text.ends(), span.begin, end);
    if (span.last) {
      note_left_out(block, span, end, trailer_begin);
    } else {
      carry_on(block, end, span.end);
      account_and_limit_carry(block);
      carry_line_feeds_ = table_.raw() ? 0 : simd::count_byte(carry_, '\n');
      records_before_carry_ = span.records_before + span.records;
      const bool is_counted = block.spans.size() == 1 && !block.dialect().cr_ends_records;
      lines_before_carry_ =
          span.lines_before + (is_counted ? carried_line_feeds + line_feeds - carry_line_feeds_
                                          : count_lines(block.text.bytes(span.begin, end), block.dialect()));
    }
    span.end = end;
  }
}

void Stitcher::correct_guess(Block& block) {
  for (ScanResult& scan_result : block.scans) {
    if (scan_result.entry != state_) scan_segment(run_, block, scan_result, state_);
    state_ = scan_result.exit;
    block.summary.add(scan_result.summary, scan_result.begin);
  }
}

void Stitcher::check(Block& block, const Span& span) {
  const Format& format = run_.job().format;
  const std::string& path = table_.path(span.input);
  // Every read of the file is done by now. If it has changed, that is the cause of whatever else is wrong.
  if (span.last && span.file) span.file->require_unchanged();
  if (table_.raw() || is_lenient_) return;
  if (const size_t sign = first_wrong_sign(block.summary, format); sign < span.end) {
    const size_t bytes_after = span.end - sign;
    prepend_carry(block);
    throw wrong_dialect(block.summary, path, block.position(span, span.end - bytes_after));
  }
  const size_t boundary = last_boundary(block, span.begin, span.end);
  const size_t carried = boundary == span.begin && !span.first ? unfinished_bytes() : 0;
  const size_t unfinished = carried + (span.end - boundary);
  const bool is_lf_after_cr =
      block.dialect().cr_ends_records && unfinished == 1 && block.text.data()[span.end - 1] == '\n';
  if (unfinished <= format.max_record_bytes && (!span.last || unfinished == 0 || is_lf_after_cr)) return;

  prepend_carry(block);
  const Position position = block.position(span, span.end - unfinished);
  if (!span.last) throw record_too_long(state_.in_quotes(), format, path, position);
  const bool is_escaped = block.dialect().escape && span.end - span.begin > 1 &&
                          block.text.data()[span.end - 2] == block.dialect().escape;
  throw record_never_ends(!is_escaped && block.dialect().quote, path, position);
}

// Whether the block keeps its unfinished record, instead of carrying it on.
bool Stitcher::lets_unfinished_go(const Block& block) const {
  const std::optional<Raw>& raw = table_.raw();
  if (!raw && !is_lenient_) return false;
  const Span& span = block.spans.front();
  const size_t unfinished = block.summary.records == 0
                                ? unfinished_bytes() + (span.end - span.begin)
                                : span.end - last_boundary(block, span.begin, span.end);
  return span.last || unfinished > (raw ? raw->most_held_bytes : run_.job().format.max_record_bytes);
}

void Stitcher::prepend_carry(Block& block) {
  forget_released();
  examined_ = queued_rows_ = 0;
  block.summary.add(std::exchange(carry_summary_, {}), 0);
  Span& front = block.spans.front();
  front.records_before = records_before_carry_;
  front.lines_before = lines_before_carry_;
  if (carry_.empty()) return;
  if (carry_.size() > front.begin) {
    const size_t shift = io::round_up(carry_.size(), 64) - front.begin;
    Text larger(run_.io().buffers(), block.spans.back().end + shift);
    larger.copy_from(block.text, front.begin, block.spans.back().end, front.begin + shift);
    block.text = std::move(larger);
    for (Span& span : block.spans) {
      span.begin += shift;
      span.end += shift;
    }
  }
  const size_t begin = front.begin - carry_.size();
  std::memcpy(block.text.data() + begin, carry_.data(), carry_.size());
  block.text.clear_ends(begin, front.begin);
  for (const size_t end : carry_ends_) simd::set_bit(block.text.ends(), begin + end - 1);
  front.begin = begin;
  front.offset -= carry_.size();
  if (carry_.capacity() > io::MiB) std::string().swap(carry_);
  carry_.clear();
  carry_ends_.clear();
}

void Stitcher::carry_on(Block& block, size_t begin, size_t end) {
  const uint64_t* ends = block.text.ends();
  for (size_t at = begin; (at = simd::first_bit(ends, at, end)) != simd::nowhere;) {
    carry_ends_.push_back(carry_.size() + (++at - begin));
  }
  carry_ += block.text.bytes(begin, end);
  simd::Summary flags = flags_of(block.summary);
  // Flags that only the block's other records raised must not pass to every later block.
  if (carry_ends_.empty()) {
    flags.lf_end = flags.crlf_end = false;
    flags.may_be_empty = !carry_.empty() && may_be_blank(carry_[0], block.dialect());
    flags.non_ascii = flags.non_ascii && !simd::is_ascii(block.text.bytes(begin, end));
  }
  carry_summary_.add(flags, 0);
}

// Notes how much stored input the carry stands for, and refuses one that has grown too large.
void Stitcher::account_and_limit_carry(Block& block) const {
  const size_t size_bytes = carry_.size() - carried_start(released_);
  const double stored_per_byte =
      (block.stored_end - block.stored_begin) / static_cast<double>(block.size_bytes);
  block.stored_carried = static_cast<double>(size_bytes) * stored_per_byte;
  if (size_bytes - unfinished_bytes() > run_.job().format.max_record_bytes) {
    throw Error(Code::limit, table_.path(block.spans.back().input),
                "the records that may be left out as the last pass the record limit", "raise --max-record");
  }
}

// Putting a carry of many blocks before each block would take quadratic time. Instead the block's bytes have
// joined the carry, and it gets the oldest records, which are too early to be skipped or to be a trailer.
void Stitcher::emit_oldest_carried(Block& block, uint64_t carry_end_offset) {
  const simd::Dialect& dialect = block.dialect();
  const auto bytes_of = [&](size_t first, size_t end) {
    return std::string_view(carry_).substr(carried_start(first), carried_start(end) - carried_start(first));
  };
  const auto is_row = [&](size_t record) {
    const std::string_view text = record_text(bytes_of(record, record + 1), dialect);
    return blank_kind(text, dialect) != BlankKind::blank_line && !table_.drops(text, dialect) &&
           !table_.is_trailer(text);
  };
  const size_t first = released_;
  while (examined_ < carry_ends_.size()) queued_rows_ += is_row(examined_++) ? 1 : 0;
  while (queued_rows_ > skip_last_) queued_rows_ -= is_row(released_++) ? 1 : 0;
  const std::string_view bytes = bytes_of(first, released_);
  if (bytes.empty()) return;

  if (bytes.size() > block.text.capacity()) block.text = Text(run_.io().buffers(), bytes.size());
  std::memcpy(block.text.data(), bytes.data(), bytes.size());
  block.text.clear_ends(0, bytes.size());
  for (size_t record = first; record < released_; ++record)
    simd::set_bit(block.text.ends(), carry_ends_[record] - carried_start(first) - 1);
  block.summary.add(carry_summary_, 0);
  Span& span = block.spans.front();
  span.begin = 0;
  span.end = bytes.size();
  span.offset = carry_end_offset - (carry_.size() - carried_start(first));
  span.records = released_ - first;
  span.records_before = std::exchange(records_before_carry_, records_before_carry_ + span.records);
  const uint64_t line_feeds = simd::count_byte(bytes, '\n');
  span.lines_before = lines_before_carry_;
  lines_before_carry_ += dialect.cr_ends_records ? count_lines(bytes, dialect) : line_feeds;
  carry_line_feeds_ -= line_feeds;
  if (2 * carried_start(released_) > carry_.size()) forget_released();
}

void Stitcher::forget_released() {
  if (released_ == 0) return;
  const size_t size_bytes = carried_start(released_);
  carry_.erase(0, size_bytes);
  carry_ends_.erase(carry_ends_.begin(), carry_ends_.begin() + static_cast<ptrdiff_t>(released_));
  for (size_t& end : carry_ends_) end -= size_bytes;
  examined_ -= std::exchange(released_, 0);
}

// DOS tools end a file with Ctrl-Z, on a line of its own or right after the last cell.
void Stitcher::drop_ctrl_z(Block& block, Span& span) const {
  char* const data = block.text.data();
  if (as_stored_ || !table_.is_trailer(block.text.bytes(span.end - 2, span.end - 1))) return;
  const bool is_alone = last_boundary(block, span.begin, span.end - 1) == span.end - 2;
  if (is_alone || !simd::test_bit(block.text.ends(), span.end - 1)) return;
  data[span.end - 2] = '\n';
  simd::set_bit(block.text.ends(), --span.end - 1);
  run_.tally().remark(Remark::ctrl_z, 1, span.input, table_.path(span.input));
}

// A line is a trailer only if no row follows it, so it is held back, with the blank lines after it.
size_t Stitcher::before_trailer(const Block& block, const Span& span, size_t end) const {
  if (as_stored_ || table_.raw() || (span.last && span.goes_on)) return end;
  for (size_t at = end; at > span.begin;) {
    const size_t begin = last_boundary(block, span.begin, at - 1);
    const std::string_view text = record_text(block.text.bytes(begin, at), block.dialect());
    if (table_.is_trailer(text)) {
      end = begin;
    } else if (blank_kind(text, block.dialect()) != BlankKind::blank_line) {
      break;
    }
    at = begin;
  }
  return end;
}

void Stitcher::note_left_out(const Block& block, const Span& span, size_t rows_end,
                             size_t trailer_begin) const {
  const std::string& path = table_.path(span.input);
  run_.tally().remark(Remark::skipped_last, simd::count_bits(block.text.ends(), rows_end, trailer_begin),
                      span.input, path);
  for (size_t at = trailer_begin, last = 0;
       (last = simd::first_bit(block.text.ends(), at, span.end)) != simd::nowhere; at = last + 1) {
    const std::string_view text = record_text(block.text.bytes(at, last + 1), block.dialect());
    const bool is_count = is_row_count(text);
    if (is_count && run_.job().delete_source) {
      throw Error(Code::bad_data, path, "ends in a count of rows, which would be lost with it",
                  "if every file ends so, pass --skip-last 1 to drop that line", block.position(span, at));
    }
    run_.tally().remark(is_count                  ? Remark::row_count
                        : table_.is_trailer(text) ? Remark::ctrl_z
                                                  : Remark::blank_line,
                        1, span.input, path);
  }
}

// Blank lines at the end do not count as the records to leave out.
size_t Stitcher::before_skipped(const Block& block, const Span& span, size_t end) const {
  if (span.goes_on) return end;
  for (uint64_t left = skip_last_; left > 0 && end > span.begin;) {
    const size_t begin = last_boundary(block, span.begin, end - 1);
    left -= table_.drops(record_text(block.text.bytes(begin, end), block.dialect()), block.dialect()) ? 0 : 1;
    end = begin;
  }
  return end;
}

}  // namespace cleave::engine
