#include "job/division/survey.h"

#include <algorithm>
#include <utility>

#include "formats/delimited/non_rows.h"
#include "job/division/slices.h"
#include "loop/reader.h"

namespace cleave::engine {
namespace {

// How far apart marks may be. --rows reads from the mark before its first row, --parts chooses among marks,
// and the other rules need only the first of a slice.
uint64_t mark_spacing_bytes(const Plan& plan) {
  if (!plan.fixes_numbers()) return UINT64_MAX;
  return total_size(plan.inputs) / plan.slices() / (plan.rule.parts ? 256 : 64);
}

// Follows some of one input from one of the two states in which it can start.
class Follower {
 public:
  Follower(Run& run, const Table& table, const Layout& layout, uint64_t spacing_bytes, Point from,
           bool in_quotes)
      : run_(run),
        dialect_(layout.dialect),
        table_(table),
        spacing_bytes_(spacing_bytes),
        at_{from.input, std::max<uint64_t>(from.offset, layout.preamble.size_bytes)},
        state_(in_quotes ? simd::State::inside_quotes() : simd::State{}),
        may_be_filler_(!in_quotes) {
    if (from.offset == 0) reading_.records = layout.preamble.records;
    if (!in_quotes) reading_.marks.push_back({from});
  }

  // `twin` has just read these bytes. If it began in the same state, its scan is ours too.
  void read(std::string_view bytes, const Follower* twin) {
    state_before_ = state_;
    if (twin != nullptr && twin->state_before_ == state_before_) {
      state_ = twin->state_;
      seen_ = twin->seen_;
      ends_ = twin->ends_;
    } else {
      ends_.resize(bytes.size() / 64 + 1);
      seen_ = run_.scan()(dialect_, state_, bytes, ends_.data(), nullptr);
    }
    count(bytes);
  }

  Reading finish(uint64_t end_of_input) {
    reading_.ends_in_quotes = state_.in_quotes();
    std::erase_if(reading_.marks, [&](const Mark& mark) { return mark.at.offset >= end_of_input; });
    if (at_.offset >= end_of_input && trailer_.rows != 0) {
      reading_.amount = {reading_.amount.rows - trailer_.rows, reading_.amount.bytes - trailer_.bytes};
      std::erase_if(reading_.marks, [&](const Mark& mark) { return mark.at.offset > trailer_offset_; });
    }
    return std::move(reading_);
  }

 private:
  void count(std::string_view bytes) {
    const size_t whole = seen_.records == 0 ? 0 : simd::last_bit(ends_.data(), 0, bytes.size()) + 1;
    if (whole != 0) {
      const size_t first = simd::first_bit(ends_.data(), 0, whole) + 1;
      add_records(bytes, 0, first, 1);
      if (reading_.marks.empty() ||
          reading_.amount.bytes - reading_.marks.back().before.bytes >= spacing_bytes_)
        reading_.marks.push_back({{at_.input, at_.offset + first}, reading_.records, reading_.amount});
      add_records(bytes, first, whole, seen_.records - 1);
    }
    hold(bytes.substr(whole));
    reading_.amount.bytes += bytes.size() - whole;
    at_.offset += bytes.size();
  }

  void add_records(std::string_view bytes, size_t begin, size_t end, uint64_t records) {
    reading_.records += records;
    reading_.amount += {records, end - begin};
    // Without filler, only the last row and the trailers after it matter.
    for (size_t at = end; !seen_.may_be_empty && at > begin;) {
      at = std::max(begin, simd::last_bit(ends_.data(), begin, at - 1) + 1);
      if (bytes[at] != '(') begin = at;
    }
    for (size_t next = 0; begin < end; begin = next) {
      next = simd::first_bit(ends_.data(), begin, end) + 1;
      hold(bytes.substr(begin, next - begin));
      end_record(at_.offset + next);
    }
  }

  void hold(std::string_view bytes) {
    if (record_.empty() && !bytes.empty() && may_be_filler_)
      may_be_filler_ = may_be_blank(bytes[0], dialect_) || bytes[0] == '(';
    may_be_filler_ = may_be_filler_ && record_.size() <= run_.job().format.max_record_bytes;
    if (may_be_filler_) record_ += bytes;
  }

  // Leaves out of the count what the loop will leave out of the parts.
  void end_record(uint64_t end_offset) {
    const std::string_view text = may_be_filler_ ? record_text(record_, dialect_) : "";
    if (may_be_filler_ && table_.drops(text, dialect_)) {
      reading_.amount = {reading_.amount.rows - 1, reading_.amount.bytes - record_.size()};
      if (blank_kind(text, dialect_) != BlankKind::blank_line) trailer_ = {};
    } else if (may_be_filler_ &&
               (table_.is_trailer(text) ||
                (trailer_.rows != 0 && blank_kind(text, dialect_) == BlankKind::blank_line))) {
      if (trailer_.rows == 0) trailer_offset_ = end_offset - record_.size();
      trailer_ += {1, record_.size()};
    } else {
      trailer_ = {};
    }
    record_.clear();
    may_be_filler_ = true;
  }

  Run& run_;
  const simd::Dialect dialect_;
  const Table& table_;
  const uint64_t spacing_bytes_;
  Point at_;
  simd::State state_before_;
  simd::State state_;
  simd::Summary seen_;
  std::vector<uint64_t> ends_;
  // The record that is not yet ended, unless it is sure to be a row.
  bool may_be_filler_;
  std::string record_;
  Amount trailer_;  // since the last row
  uint64_t trailer_offset_ = 0;
  Reading reading_;
};

// What is wrong with the records is left for the task that writes them, which knows where it is.
ScannedStretch survey_inside(Run& run, const Table& table, const Plan& plan, Point from, uint64_t end) {
  const io::Entry& entry = table.inputs().entries[from.input];
  const std::shared_ptr<const Layout> layout = layout_inside(run, table, from.input);
  Follower from_record(run, table, *layout, mark_spacing_bytes(plan), from, false);
  Follower from_quotes(run, table, *layout, mark_spacing_bytes(plan), from, true);
  const bool is_in_doubt = from.offset != 0 && layout->dialect.quote;
  const auto follow = [&](std::string_view bytes) {
    from_record.read(bytes, nullptr);
    if (is_in_doubt) from_quotes.read(bytes, &from_record);
  };

  const uint64_t begin = std::max<uint64_t>(from.offset, layout->preamble.size_bytes);
  run.tally().start_pass(static_cast<double>(end - begin));
  Cursor cursor(io::open_source(run.io(), std::span(&entry, 1), {begin, end}));
  cursor.next_input();
  std::string block;
  while (!cursor.at_input_end()) {
    run.io().check_cancelled();
    const io::Extent extent = cursor.take(run.harness().block_bytes);
    block.resize(extent.size_bytes);
    copy_bytes(extent, block);
    if (!block.empty()) follow(block);
    run.tally().advance(0, block.size(), static_cast<double>(block.size()));
  }
  if (!block.ends_with('\n')) follow("\n");
  return {from, end == entry.size_bytes, from_record.finish(entry.size_bytes),
          from_quotes.finish(entry.size_bytes)};
}

ScannedStretch survey_whole(Run& run, const Table& table, const Plan& plan, size_t first_input,
                            size_t end_input) {
  ScannedStretch stretch{{first_input}};
  Reading& reading = stretch.from_record;
  reading.marks.push_back({stretch.from});
  if (!plan.fixes_numbers()) return stretch;
  const auto add = [&reading, spacing_bytes = mark_spacing_bytes(plan)](Block& block) {
    for (const Span& span : block.spans) {
      const bool can_start = span.first || (!block.decoded && !block.dialect().cr_ends_records);
      if (can_start && span.rows() != 0 &&
          reading.amount.bytes - reading.marks.back().before.bytes > spacing_bytes)
        reading.marks.push_back(
            {{span.input, span.first ? 0 : span.offset}, span.records_before, reading.amount});
      reading.amount += {span.rows(), span.end - span.begin};
    }
  };
  const Task task{&table, first_input, end_input};
  run_loop(run, std::span(&task, 1), [&](size_t) { return Consumer{{{{"sum up", in_order}, add}}}; });
  return stretch;
}

std::vector<Mark> marks_by_stored_bytes(const Plan& plan) {
  std::vector<Point> points = plan.bounds;
  for (size_t input = 0; input < plan.inputs.size(); ++input) points.push_back({input});
  std::ranges::sort(points);
  const std::vector<uint64_t> starts = input_starts(plan.inputs);
  std::vector<Mark> marks;
  for (const Point& point : points) {
    const uint64_t bytes = starts[point.input] + point.offset;
    if (marks.empty() || marks.back().at != point) marks.push_back({point, 0, {bytes, bytes}});
  }
  return marks;
}

}  // namespace

SliceSummary survey_slice(Run& run, const Table& table, const Plan& plan, size_t slice) {
  SliceSummary summary;
  const Point to = plan.bounds[slice + 1];
  uint64_t earlier_bytes = 0;
  for (Point from = plan.bounds[slice]; from < to;) {
    // Each stretch is a pass of its own, and a pass forgets those before it.
    earlier_bytes += run.tally().progress().bytes;
    run.tally().start_pass(0);
    if (from.input == to.input) {
      summary.stretches.push_back(survey_inside(run, table, plan, from, to.offset));
      from = to;
    } else if (from.offset != 0) {
      summary.stretches.push_back(survey_inside(run, table, plan, from, plan.inputs[from.input].size_bytes));
      from = {from.input + 1};
    } else {
      summary.stretches.push_back(survey_whole(run, table, plan, from.input, to.input));
      from = {to.input};
    }
  }
  run.tally().advance(0, earlier_bytes, 0);
  return summary;
}

std::vector<Mark> compose(const Plan& plan, std::span<const SliceSummary> summaries) {
  if (!plan.scans) return marks_by_stored_bytes(plan);
  std::vector<Mark> marks;
  Amount before;
  uint64_t rows_before_input = 0;
  uint64_t records = 0;
  bool in_quotes = false;
  for (const SliceSummary& summary : summaries) {
    for (const ScannedStretch& stretch : summary.stretches) {
      if (stretch.from.offset == 0) {
        rows_before_input = before.rows;
        records = 0;
        in_quotes = false;
      }
      const Reading& reading = in_quotes ? stretch.from_quotes : stretch.from_record;
      for (const Mark& mark : reading.marks)
        marks.push_back({mark.at, records + mark.records_before, before + mark.before});
      before += reading.amount;
      records += reading.records;
      in_quotes = reading.ends_in_quotes;
      if (!stretch.ends_cut_input) continue;
      // One task must see all the records that --skip-last leaves out.
      const uint64_t skipped = plan.job.format.skip_last_records;
      while (marks.back().at.offset != 0 && marks.back().before.rows + skipped > before.rows)
        marks.pop_back();
      before.rows -= std::min(skipped, before.rows - rows_before_input);
    }
  }
  marks.push_back({{plan.inputs.size()}, 0, before});
  return marks;
}

}  // namespace cleave::engine
