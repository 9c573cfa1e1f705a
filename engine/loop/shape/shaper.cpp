#include "loop/shape/shaper.h"

#include <algorithm>
#include <cstring>

#include "formats/delimited/non_rows.h"
#include "formats/delimited/record_errors.h"
#include "io/text.h"
#include "loop/shape/partitioner.h"
#include "loop/shape/row_cells.h"
#include "loop/shape/row_check.h"
#include "table/folder_columns.h"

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
    if (task_.limits.check == RowCheck::inspect) block_.findings = std::make_unique<Findings>();
    for (const Span& span : block_.spans) {
      if (!table_.raw() && span.records > 0) examine(span);
    }
    Batch& batch = block_.batch;
    batch.stored_begin = block_.stored_begin;
    batch.stored_end = block_.stored_end - block_.stored_carried;
    batch.records = block_.text.records(block_.spans.front().begin, block_.spans.back().end, 0);
    for (const Span& span : block_.spans) batch.records.count += span.records;

    const Span& only = block_.spans.front();
    if (!table_.raw() && !is_clean()) {
      rewrite();
    } else if (!table_.key_names().empty()) {
      partition();
    } else if (block_.spans.size() == 1 && !block_.decoded && !only.line_end_added) {
      batch.input_offset = only.offset;
      batch.file = only.file;
    }
    run_.tally().advance(batch.records.count, block_.size_bytes, block_.stored_end - block_.stored_begin);
  }

 private:
  void examine(const Span& span) {
    if (span.last && !span.goes_on) {
      refuse_cut_off_pipe(run_, table_, block_, span);
      look_for_trailer(span);
    }
    if (block_.summary.non_ascii)
      table_.encodings().look_at(span.input, span.offset, block_.text.bytes(span.begin, span.end));
    if (block_.summary.may_be_empty && !task_.limits.as_stored) count_blank_records(span);
    if (task_.limits.check != RowCheck::none) check(span);
  }

  void count_blank_records(const Span& span) {
    const simd::Dialect& dialect = span.layout->dialect;
    uint64_t blank_lines = 0;
    uint64_t empty_rows = 0;
    for (size_t begin = span.begin, end = 0; begin < span.end; begin = end) {
      end = simd::first_bit(block_.text.ends(), begin, span.end) + 1;
      if (!may_be_blank(block_.text.data()[begin], dialect)) continue;
      const BlankKind blank = blank_kind(record_text(block_.text.bytes(begin, end), dialect), dialect);
      blank_lines += blank == BlankKind::blank_line && !table_.blank_lines_are_rows() ? 1 : 0;
      empty_rows += blank == BlankKind::empty_row ? 1 : 0;
    }
    const bool drops_empty = run_.job().format.drop_empty;
    drops_records_ = drops_records_ || blank_lines != 0 || (drops_empty && empty_rows != 0);
    remark(Remark::blank_line, blank_lines, span);
    remark(drops_empty ? Remark::dropped_empty_row : Remark::empty_row, empty_rows, span);
  }

  void check(const Span& span) {
    const CheckedSpan checked = check_rows(run_, table_, block_, span, task_.limits.check);
    if (block_.findings)
      block_.findings->longest_bytes = std::max(block_.findings->longest_bytes, checked.longest_bytes);
    const size_t loose_before = loose_rows_.size();
    for (const RowProblem& problem : checked.problems) {
      if (block_.findings) {
        Findings::Found& found = (*block_.findings)[problem.kind];
        if (found.rows++ == 0) found.first = {span.input, block_.position(span, problem.at)};
      } else if (std::optional<Error> refusal = error_for(problem, run_, table_, block_, span)) {
        throw std::move(*refusal);
      } else if (problem.kind == ProblemKind::loose_quote) {
        loose_rows_.push_back(problem.at);
      }
    }
    remark(Remark::requoted_row, loose_rows_.size() - loose_before, span);
  }

  void remark(Remark kind, uint64_t count, const Span& span) const {
    run_.tally().remark(kind, count, span.input, table_.path(span.input));
  }

  bool rewrites_cells(const Layout& layout) const {
    return layout.rewrites_cells && !task_.limits.counts_only;
  }

  bool is_clean() const {
    if (task_.limits.as_stored) return true;
    const simd::Summary& seen = block_.summary;
    const bool other_line_end =
        block_.dialect().cr_ends_records || (table_.line_end().size() == 2 ? seen.lf_end : seen.crlf_end);
    const auto has_gap = [](const Span& span, const Span& next) { return span.end != next.begin; };
    return (!other_line_end || task_.limits.counts_only) &&
           std::ranges::adjacent_find(block_.spans, has_gap) == block_.spans.end() && !drops_records_ &&
           loose_rows_.empty() && (!seen.quoted_break || task_.limits.line_break_cause.empty()) &&
           std::ranges::none_of(block_.spans,
                                [&](const Span& span) { return rewrites_cells(*span.layout); }) &&
           !has_record_over(block_.batch.records, most_bytes_);
  }

  void look_for_trailer(const Span& span) const {
    const simd::Dialect& dialect = span.layout->dialect;
    Records rest = block_.text.records(span.begin, span.end, span.records);
    std::string_view last;
    while (dialect.delimiter && last.empty() && !rest.empty()) {
      const size_t begin = rest.boundary_up_to(rest.end - 1);
      last = record_text(block_.text.bytes(begin, rest.end), dialect);
      if (blank_kind(last, dialect) != BlankKind::none) last = {};
      rest.end = begin;
    }
    if (last.empty()) return;
    const size_t cells = count_cells(run_.scan(), dialect, last);
    if (looks_like_a_total(last, dialect)) {
      remark(Remark::possible_total, 1, span);
    } else if (cells != span.layout->width && cells != span.layout->row_width) {
      remark(Remark::possible_trailer, 1, span);
    }
  }

  // For a clean block, whose records are copied only once: into their partitions.
  void partition() {
    RowCells cells(run_, table_);
    Partitioner partitioner(table_, run_.job().drop_key, block_);
    for (const Span& span : block_.spans) {
      const Layout& layout = *span.layout;
      const size_t cells_wanted = std::min(std::ranges::max(layout.cell_of_key), layout.width - 1) + 1;
      cells.start(block_.text.bytes(span.begin, span.end), layout, span.input);
      size_t begin = span.begin;
      try {
        for (size_t end = 0; begin < span.end; begin = end) {
          end = simd::first_bit(block_.text.ends(), begin, span.end) + 1;
          cells.split(record_text(block_.text.bytes(begin, end), layout.dialect), cells_wanted);
          partitioner.add(cells, layout, end - begin);
        }
      } catch (const Error& error) {
        throw io::located(error, table_.path(span.input), block_.position(span, begin));
      }
    }
    partitioner.finish(run_.io().buffers());
  }

  void rewrite() {
    const size_t size = block_.batch.records.size_bytes();
    TextBuilder out(run_.io().buffers(), size + size / 8);
    RowCells cells(run_, table_);
    Partitioner partitioner(table_, run_.job().drop_key, block_);
    for (Span& span : block_.spans) rewrite(span, cells, partitioner, out);
    block_.batch.records = out.records();
    block_.text = out.release();
    if (!table_.key_names().empty()) partitioner.finish(run_.io().buffers());
  }

  void rewrite(Span& span, RowCells& cells, Partitioner& partitioner, TextBuilder& out) {
    const Layout& layout = *span.layout;
    const bool is_json = table_.kind() == Format::Kind::jsonl;
    const bool joins = rewrites_cells(layout) && !is_json;
    const bool takes_apart = joins || !layout.cell_of_key.empty();
    const std::string_view line_end = table_.line_end();
    const bool refuses_breaks = !task_.limits.line_break_cause.empty();
    const uint64_t rows_before = out.count();
    auto next_loose = std::ranges::lower_bound(loose_rows_, span.begin);
    uint64_t changed_ends = 0;
    size_t begin = span.begin;
    try {
      if (takes_apart || !loose_rows_.empty())
        cells.start(block_.text.bytes(span.begin, span.end), layout, span.input);
      const std::vector<std::string> members =
          is_json && rewrites_cells(layout)
              ? as_json_members(table_.folder_keys(), table_.constants(span.input))
              : std::vector<std::string>();
      for (size_t end = 0; begin < span.end; begin = end) {
        end = simd::first_bit(block_.text.ends(), begin, span.end) + 1;
        const std::string_view text = record_text(block_.text.bytes(begin, end), layout.dialect);
        if (drops_records_ && table_.drops(text, layout.dialect)) {
          span.dropped_records.push_back(
              static_cast<uint32_t>(out.count() - rows_before + span.dropped_records.size()));
          continue;
        }
        if (refuses_breaks && text.find_first_of("\r\n") != std::string_view::npos) {
          throw Error(Code::bad_data, "", task_.limits.line_break_cause, task_.limits.line_break_advice);
        }
        changed_ends += std::string_view(text.end(), block_.text.data() + end) == line_end ? 0 : 1;
        const bool is_loose = next_loose != loose_rows_.end() && *next_loose < end;
        next_loose += is_loose ? 1 : 0;
        if (takes_apart || is_loose) cells.split(text, layout.width);
        const size_t size = joins || is_loose ? cells.join(out, is_loose)
                            : members.empty() ? copy(text, out)
                                              : add_members(text, members, out);
        if (size + line_end.size() > most_bytes_) throw too_long();
        char* after = out.reserve(size + 2) + size;
        after[0] = line_end[0];
        after[line_end.size() - 1] = '\n';
        out.end_record(size + line_end.size());
        if (!layout.cell_of_key.empty()) partitioner.add(cells, layout, size + line_end.size());
      }
    } catch (const Error& error) {
      throw io::located(error, table_.path(span.input), block_.position(span, begin));
    }
    note_changes(span, changed_ends);
  }

  void note_changes(const Span& span, uint64_t changed_ends) const {
    // A line end that was only just added is no change.
    if (span.line_end_added && !span.layout->dialect.cr_ends_records && table_.line_end().size() == 2 &&
        changed_ends > 0)
      --changed_ends;
    remark(Remark::other_line_end, task_.limits.counts_only ? 0 : changed_ends, span);
  }

  static size_t copy(std::string_view text, TextBuilder& out) {
    std::memcpy(out.reserve(text.size() + 2), text.data(), text.size());
    return text.size();
  }

  size_t add_members(std::string_view line, const std::vector<std::string>& members, TextBuilder& out) {
    std::string_view object = io::trimmed(line);
    if (!object.starts_with('{') || !object.ends_with('}'))
      throw Error(Code::bad_data, "", "is no JSON object, so the keys of its folders cannot be added",
                  "pass --no-folder-columns");
    find_members(object, table_.folder_keys(), has_member_);
    if (std::ranges::count(has_member_, false) == 0) return copy(line, out);
    object = io::trimmed(object.substr(0, object.size() - 1));
    size_t most_bytes = object.size() + 3;
    for (const std::string& member : members) most_bytes += member.size() + 1;
    char* const begin = out.reserve(most_bytes);
    char* at = std::ranges::copy(object, begin).out;
    for (size_t key = 0; key < members.size(); ++key) {
      if (has_member_[key]) continue;
      if (at - begin > 1) *at++ = ',';
      at = std::ranges::copy(members[key], at).out;
    }
    *at++ = '}';
    return static_cast<size_t>(at - begin);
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
  bool drops_records_ = false;
  std::vector<bool> has_member_;    // kept between rows for its memory
  std::vector<size_t> loose_rows_;  // start offsets of the rows to requote
};

}  // namespace

void shape(Run& run, const Task& task, Block& block) { Shaper(run, task, block).shape(); }

}  // namespace cleave::engine
