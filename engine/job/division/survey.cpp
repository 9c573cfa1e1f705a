#include "job/division/survey.h"

#include <algorithm>
#include <utility>

#include "formats/delimited/cells.h"
#include "formats/delimited/non_rows.h"
#include "job/division/slices.h"
#include "loop/loop.h"

namespace cleave::engine {
namespace {

// How far apart marks may be. --rows reads from the mark before its first row, --parts chooses among marks,
// and the other rules need only the first of a slice.
uint64_t mark_spacing_bytes(const Plan& plan) {
  if (!plan.fixes_numbers()) return UINT64_MAX;
  return total_size(plan.inputs) / plan.slices() / (plan.rule.parts ? 256 : 64);
}

// What one span adds to the counts.
struct SpanCounts {
  Amount amount;  // without the records that the parts will leave out
  bool has_quote = false;
};

struct BlockCounts final : StepState {
  std::vector<SpanCounts> spans;
};

// Counts a task's rows on the loop, and marks the first record of each span at which a task can start.
class RangeCounter {
 public:
  RangeCounter(Run& run, const Task& task)
      : run_(run), task_(task), is_inside_record_(task.starts_in_quotes) {
    if (!task.starts_in_quotes) counts.marks.push_back({{task.first_input, task.first_offset}});
  }

  Consumer consumer() {
    return {{{{"count"}, [this](Block& block) { count(block); }},
             {{"sum up", in_order}, [this](Block& block) { sum_up(block); }}}};
  }

  RangeCounts counts;
  std::optional<size_t> mark_before_quote;  // the last before the range's first quote, if it has one

 private:
  void count(Block& block) const {
    const simd::Dialect& dialect = block.dialect();
    auto found = std::make_unique<BlockCounts>();
    for (const Span& span : block.spans) {
      Amount amount{span.records, span.end - span.begin};
      // A record that began before the range is never blank, whatever is left of it.
      bool is_whole = !task_.starts_in_quotes || span.offset != task_.first_offset;
      for (size_t record = 0, begin = span.begin; block.summary.may_be_empty && record < span.records;
           ++record) {
        const size_t end = simd::first_bit(block.text.ends(), begin, span.end) + 1;
        const std::string_view bytes = block.text.bytes(std::exchange(begin, end), end);
        if (std::exchange(is_whole, true) && may_be_blank(bytes[0], dialect) &&
            task_.table->drops(record_text(bytes, dialect), dialect))
          amount = {amount.rows - 1, amount.bytes - bytes.size()};
      }
      const bool has_quote =
          task_.first_offset != 0 && dialect.quote &&
          block.text.bytes(span.begin, span.end).find(*dialect.quote) != std::string_view::npos;
      found->spans.push_back({amount, has_quote});
    }
    block.step_state = std::move(found);
    run_.tally().advance(0, block.size_bytes, block.stored_end - block.stored_begin);
  }

  void sum_up(const Block& block) {
    auto found = static_cast<const BlockCounts&>(*block.step_state).spans.begin();
    for (const Span& span : block.spans) {
      const auto [amount, has_quote] = *found++;
      if (span.begin == span.end) continue;
      if (amount.rows != 0) mark(block, span);
      if (has_quote && !mark_before_quote) mark_before_quote = counts.marks.size() - 1;
      counts.amount += amount;
      counts.records = span.records_before + span.records;
      is_inside_record_ = !simd::test_bit(block.text.ends(), span.end - 1);
    }
    counts.ends_in_quotes = block.scans.back().exit.in_quotes();
  }

  void mark(const Block& block, const Span& span) {
    const bool starts_input = span.first && task_.first_offset == 0;
    if (!starts_input && (block.decoded || block.dialect().cr_ends_records)) return;
    Mark mark{{span.input, starts_input ? 0 : span.offset}, span.records_before, counts.amount};
    if (is_inside_record_) {
      const size_t rest_bytes = simd::first_bit(block.text.ends(), span.begin, span.end) + 1 - span.begin;
      if (span.begin + rest_bytes == span.end) return;
      mark = {{span.input, span.offset + rest_bytes},
              span.records_before + 1,
              counts.amount + Amount{1, rest_bytes}};
    }
    if (counts.marks.empty() || mark.before.rows != counts.marks.back().before.rows)
      counts.marks.push_back(mark);
  }

  Run& run_;
  const Task& task_;
  bool is_inside_record_;
};

// Adds what comes from one of `later`'s marks on, or else all of it.
void append(RangeCounts& counts, const RangeCounts& later, const Mark& from = {}) {
  const auto shifted = [&](Amount amount) {
    return counts.amount + Amount{amount.rows - from.before.rows, amount.bytes - from.before.bytes};
  };
  for (const Mark& mark : later.marks) {
    if (mark.at >= from.at)
      counts.marks.push_back(
          {mark.at, counts.records + mark.records_before - from.records_before, shifted(mark.before)});
  }
  counts.records += later.records - from.records_before;
  counts.amount = shifted(later.amount);
  counts.ends_in_quotes = later.ends_in_quotes;
}

// What the range holds if it starts inside quotes. Nothing ends before its first quote, and once both counts
// end a record at the same byte they agree on the rest. So only the bytes between are read again.
RangeCounts count_from_quotes(Run& run, const Task& range, const RangeCounter& from_record) {
  if (!from_record.mark_before_quote) return {.amount = {0, range.size_bytes()}, .ends_in_quotes = true};
  const std::vector<Mark>& marks = from_record.counts.marks;
  size_t next = *from_record.mark_before_quote;
  RangeCounts counts{.amount = {0, marks[next].at.offset - range.first_offset}, .ends_in_quotes = true};
  for (size_t stride = 1; next < marks.size() && counts.ends_in_quotes; stride *= 2) {
    Task task = range;
    task.starts_in_quotes = true;
    task.first_offset = marks[next].at.offset;
    if ((next += stride) < marks.size()) task.last_end = marks[next].at.offset;
    RangeCounter counter(run, task);
    run_loop(run, std::span(&task, 1), [&](size_t) { return counter.consumer(); });
    append(counts, counter.counts);
  }
  if (next < marks.size()) append(counts, from_record.counts, marks[next]);
  return counts;
}

void thin_out(std::vector<Mark>& marks, uint64_t spacing_bytes) {
  size_t kept = 0;
  for (const Mark& mark : marks) {
    if (kept == 0 || mark.before.bytes - marks[kept - 1].before.bytes >= spacing_bytes) marks[kept++] = mark;
  }
  marks.resize(kept);
}

// The end of one input, some whole inputs, and the start of another: whichever of these the slice has.
std::vector<Task> ranges_of(const Table& table, Point from, Point to) {
  std::vector<Task> ranges;
  while (from < to) {
    const bool is_last = from.input == to.input;
    const size_t end_input = is_last || from.offset != 0 ? from.input + 1 : to.input;
    ranges.push_back({.table = &table,
                      .first_input = from.input,
                      .end_input = end_input,
                      .first_offset = from.offset,
                      .last_end = is_last ? to.offset : io::unknown_size,
                      .surveys = true});
    from = {end_input};
  }
  return ranges;
}

}  // namespace

SliceSummary survey_slice(Run& run, const Table& table, const Plan& plan, size_t slice) {
  SliceSummary summary;
  uint64_t bytes_read = 0;
  for (const Task& range : ranges_of(table, plan.bounds[slice], plan.bounds[slice + 1])) {
    RangeCounter counter(run, range);
    // Under --size and --by, a scan is only for finding where records start inside an input.
    if (plan.fixes_numbers() || !range.has_whole_inputs()) {
      run_loop(run, std::span(&range, 1), [&](size_t) { return counter.consumer(); });
      bytes_read += run.tally().progress().bytes;
    }
    const bool starts_inside = range.first_offset != 0;
    RangeSummary& found =
        summary.ranges.emplace_back(RangeSummary{{range.first_input, range.first_offset},
                                                 starts_inside && range.last_end == io::unknown_size,
                                                 counter.counts});
    if (starts_inside) found.from_quotes = count_from_quotes(run, range, counter);
    for (RangeCounts* counts : {&found.from_record, &found.from_quotes})
      thin_out(counts->marks, mark_spacing_bytes(plan));
  }
  // Each run of the loop has restarted the tally.
  run.tally().start_pass(0);
  run.tally().advance(0, bytes_read, 0);
  return summary;
}

std::vector<Mark> compose(const Plan& plan, std::span<const SliceSummary> summaries) {
  if (!plan.scans) return marks_by_stored_bytes(plan.inputs, plan.bounds);
  std::vector<Mark> marks;
  Amount before;
  uint64_t rows_before_input = 0;
  uint64_t records = 0;
  bool in_quotes = false;
  for (const SliceSummary& summary : summaries) {
    for (const RangeSummary& range : summary.ranges) {
      if (range.from.offset == 0) {
        rows_before_input = before.rows;
        records = 0;
        in_quotes = false;
      }
      const RangeCounts& counts = in_quotes ? range.from_quotes : range.from_record;
      for (const Mark& mark : counts.marks)
        marks.push_back({mark.at, records + mark.records_before, before + mark.before});
      before += counts.amount;
      records += counts.records;
      in_quotes = counts.ends_in_quotes;
      if (!range.ends_cut_input) continue;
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
