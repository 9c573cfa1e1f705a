#include "shape/shaper.h"

#include <algorithm>
#include <cstring>

#include "shape/dealer.h"
#include "shape/row_cells.h"
#include "table/cells.h"
#include "table/record_errors.h"

namespace cleave::engine {
namespace {

bool has_record_over(Records records, uint64_t most_bytes) {
  while (records.size_bytes() > most_bytes) {
    const size_t boundary = records.boundary_up_to(records.begin + most_bytes);
    if (boundary == records.begin) return true;
    records.begin = boundary;
  }
  return false;
}

class Shaper {
 public:
  Shaper(Run& run, const Task& task, Block& block)
      : run_(run),
        task_(task),
        table_(*task.table),
        block_(block),
        most_bytes_(std::min(task.limits.most_bytes, run.job().format.max_record_bytes)) {}

  void shape() {
    for (const Span& span : block_.spans) {
      if (span.last && !span.goes_on && span.records > 0) look_for_trailer(span);
    }
    Batch& batch = block_.batch;
    batch.stored_begin = block_.stored_begin;
    batch.stored_end = block_.stored_end - block_.stored_carried;
    batch.records = block_.text.records(block_.spans.front().begin, block_.spans.back().end, 0);
    for (const Span& span : block_.spans) batch.records.count += span.records;

    const Span& only = block_.spans.front();
    if (!table_.raw() && !is_clean()) {
      rewrite();
    } else if (block_.spans.size() == 1 && !block_.decoded && !only.line_end_added) {
      batch.input_offset = only.offset;
      batch.file = only.file;
    }
    run_.tally().advance(batch.records.count, block_.size_bytes, block_.stored_end - block_.stored_begin);
  }

 private:
  bool is_clean() const {
    if (task_.limits.as_stored) return true;
    const simd::Summary& seen = block_.summary;
    const bool other_line_end =
        block_.dialect().cr_ends_records || (table_.line_end().size() == 2 ? seen.lf_end : seen.crlf_end);
    const bool has_gaps = block_.spans.size() > 1 && run_.job().format.skip_last_records != 0;
    return !other_line_end && !has_gaps && table_.key_names().empty() &&
           (!seen.blank || table_.blank_lines_are_rows()) &&
           (!seen.quoted_break || task_.limits.line_break_cause.empty()) &&
           std::ranges::none_of(block_.spans, [](const Span& span) { return span.layout->rewrites_cells; }) &&
           !has_record_over(block_.batch.records, most_bytes_);
  }

  void look_for_trailer(const Span& span) const {
    const simd::Dialect& dialect = span.layout->dialect;
    Records rest = block_.text.records(span.begin, span.end, span.records);
    std::string_view last;
    while (dialect.delimiter && last.empty() && !rest.empty()) {
      const size_t begin = rest.boundary_up_to(rest.end - 1);
      last = record_text(block_.text.bytes(begin, rest.end), dialect);
      rest.end = begin;
    }
    if (last.empty()) return;
    const size_t cells = count_cells(run_.scan(), dialect, last);
    if (cells != span.layout->width && cells != span.layout->row_width) {
      run_.tally().remark(Remark::possible_trailer, 1, span.input, table_.path(span.input));
    }
  }

  void rewrite() {
    const size_t size = block_.batch.records.size_bytes();
    TextBuilder out(run_.io().buffers(), size + size / 8);
    RowCells cells(run_, table_);
    Dealer dealer(table_);
    for (Span& span : block_.spans) rewrite(span, cells, dealer, out);
    block_.batch.records = out.records();
    block_.text = out.release();
    if (!table_.key_names().empty()) dealer.deal(run_.io().buffers(), block_);
  }

  void rewrite(Span& span, RowCells& cells, Dealer& dealer, TextBuilder& out) const {
    const Layout& layout = *span.layout;
    const bool takes_apart = layout.rewrites_cells || !layout.cell_of_key.empty();
    if (takes_apart) cells.start(block_.text.bytes(span.begin, span.end), layout, table_.path(span.input));
    const std::string_view line_end = table_.line_end();
    const bool keeps_blank = table_.blank_lines_are_rows();
    const bool refuses_breaks = !task_.limits.line_break_cause.empty();
    const uint64_t rows_before = out.count();
    uint64_t changed_ends = 0;
    size_t begin = span.begin;
    try {
      for (size_t end = 0; begin < span.end; begin = end) {
        end = simd::first_bit(block_.text.ends(), begin, span.end) + 1;
        const std::string_view text = record_text(block_.text.bytes(begin, end), layout.dialect);
        if (text.empty() && !keeps_blank) {
          span.blank_records.push_back(
              static_cast<uint32_t>(out.count() - rows_before + span.blank_records.size()));
          continue;
        }
        if (refuses_breaks && text.find_first_of("\r\n") != std::string_view::npos) {
          throw Error(Code::bad_data, "", task_.limits.line_break_cause, task_.limits.line_break_advice);
        }
        changed_ends += std::string_view(text.end(), block_.text.data() + end) == line_end ? 0 : 1;
        if (takes_apart) cells.split(text);
        if (!layout.cell_of_key.empty()) dealer.add(cells, layout);
        const size_t size = layout.rewrites_cells ? cells.join(out) : copy(text, out);
        if (size + line_end.size() > most_bytes_) throw too_long();
        char* after = out.reserve(size + 2) + size;
        after[0] = line_end[0];
        after[line_end.size() - 1] = '\n';
        out.end_record(size + line_end.size());
      }
    } catch (const Error& error) {
      throw Error(error.code(), table_.path(span.input), error.cause(), error.advice(),
                  block_.position(span, begin));
    }
    note_changes(span, changed_ends);
  }

  void note_changes(const Span& span, uint64_t changed_ends) const {
    // A line end that was only just added is no change.
    if (span.line_end_added && !span.layout->dialect.cr_ends_records && table_.line_end().size() == 2 &&
        changed_ends > 0)
      --changed_ends;
    run_.tally().remark(Remark::blank_line, span.blank_records.size(), span.input, table_.path(span.input));
    run_.tally().remark(Remark::other_line_end, changed_ends, span.input, table_.path(span.input));
  }

  static size_t copy(std::string_view text, TextBuilder& out) {
    std::memcpy(out.reserve(text.size() + 2), text.data(), text.size());
    return text.size();
  }

  Error too_long() const {
    if (most_bytes_ != task_.limits.most_bytes) return record_too_long(false, run_.job().format, "", {});
    return {Code::limit, "", task_.limits.too_long_cause, task_.limits.too_long_advice};
  }

  Run& run_;
  const Task& task_;
  const Table& table_;
  Block& block_;
  const uint64_t most_bytes_;
};

}  // namespace

void shape(Run& run, const Task& task, Block& block) { Shaper(run, task, block).shape(); }

}  // namespace cleave::engine
