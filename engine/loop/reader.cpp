#include "loop/reader.h"

#include <algorithm>

#include "formats/delimited/non_rows.h"

namespace cleave::engine {
namespace {

// Room before a block's own bytes for the record that began in the block before.
constexpr size_t headroom_bytes = 32 * io::KiB;

// Thousands of inputs are small ones, where the system calls for each block cost more than a cache miss.
size_t block_bytes_for(const Run& run, const Task& task) {
  return run.harness().block_bytes * (task.end_input - task.first_input > 4096 ? 2 : 1);
}

std::unique_ptr<io::Source> open_inputs(Run& run, const Task& task, unsigned threads_ahead,
                                        const std::stop_token& abandoned) {
  const Inputs& inputs = task.table->inputs();
  const io::ReadRange range{.first_offset = task.first_offset,
                            .last_end = task.last_end,
                            .eager = task.table->raw().has_value(),
                            .abandoned = abandoned,
                            .threads = std::max(threads_ahead, 1U)};
  return task.table->raw() ? io::open_source(run.io(), inputs.entries, range)
                           : inputs.open(run, task.first_input, task.end_input, range, threads_ahead);
}

}  // namespace

BlockReader::BlockReader(Run& run, const Task& task, unsigned threads_ahead, const std::stop_token& abandoned)
    : run_(run),
      task_(task),
      block_bytes_(block_bytes_for(run, task)),
      sizes_known_(task.size_bytes() != io::unknown_size),
      eager_(task.table->raw() && task.table->inputs().has_pipe()),
      cursor_(open_inputs(run, task, threads_ahead, abandoned)),
      stored_before_(-static_cast<double>(task.first_offset)) {}

bool BlockReader::claim(Block& block) {
  run_.io().check_cancelled();
  if (deferred_error_) std::rethrow_exception(deferred_error_);
  try {
    while (block.size_bytes < block_bytes_ && (next_span_ || open_next_input())) {
      if (block.spans.empty()) block.stored_begin = stored_position();
      if (!block.spans.empty() && next_span_->layout->dialect != block.dialect()) break;
      take_span(block);
      if (eager_) break;
    }
  } catch (const Error&) {
    // An error in opening the next input must not overtake one in the rows before it.
    if (block.spans.empty() || !block.spans.back().last) throw;
    deferred_error_ = std::current_exception();
  }
  block.final = !next_span_ && !deferred_error_ && inputs_opened_ == task_.end_input - task_.first_input;
  return !block.spans.empty();
}

bool BlockReader::open_next_input() {
  while (const std::optional<size_t> index = cursor_.next_input()) {
    run_.io().check_cancelled();
    const size_t input = task_.first_input + *index;
    if (inputs_opened_++ != 0) {
      stored_before_ +=
          sizes_known_ ? static_cast<double>(task_.table->inputs().entries[input - 1].size_bytes) : 1;
    }
    if (cursor_.peek(0).whole) {
      run_.tally().remark(Remark::empty_input, 1, input, task_.table->path(input));
      continue;
    }
    const bool starts_inside = input == task_.first_input && task_.first_offset != 0;
    Span span{.input = input, .first = true};
    span.goes_on = input + 1 == task_.end_input && task_.last_end != io::unknown_size;
    span.layout = (starts_inside || span.goes_on) && !task_.table->raw()
                      ? layout_inside(run_, *task_.table, input)
                      : task_.table->fit(cursor_, input);
    span.offset = starts_inside ? task_.first_offset
                                : std::max(span.layout->preamble.size_bytes,
                                           task_.table->inputs().entries[input].resume_offset);
    span.records_before = starts_inside ? task_.records_before : span.layout->preamble.records;
    if (!starts_inside) {
      span.is_resumed = span.offset != span.layout->preamble.size_bytes;
      span.lines_before = span.layout->preamble.lines;
      remark_on(*span.layout, input);
      cursor_.skip(span.offset);
    }
    if (cursor_.at_input_end()) continue;
    next_span_ = std::move(span);
    return true;
  }
  return false;
}

void BlockReader::remark_on(const Layout& layout, size_t input) const {
  const auto remark = [&](Remark kind, uint64_t count) {
    run_.tally().remark(kind, count, input, task_.table->path(input));
  };
  remark(Remark::skipped_line, layout.preamble.skipped_lines);
  const bool keeps_titles = run_.job().format.keep_title && input == task_.table->first_input();
  remark(Remark::title_line, keeps_titles ? 0 : layout.preamble.title_lines);
  remark(Remark::blank_line, layout.preamble.blank_lines);
  remark(Remark::underline, layout.preamble.underlines);
  remark(Remark::other_quoting, quotes_alike(layout.dialect, task_.table->dialect()) ? 0 : 1);
  remark(Remark::other_columns, layout.other_columns ? 1 : 0);
  remark(Remark::other_delimiter,
         layout.dialect.delimiter && layout.dialect.delimiter != task_.table->dialect().delimiter ? 1 : 0);
}

void BlockReader::take_span(Block& block) {
  Span& span = block.spans.emplace_back(*next_span_);
  while (!span.last && block.size_bytes < block_bytes_) {
    const io::Extent& extent =
        block.extents.emplace_back(cursor_.take(block_bytes_ - block.size_bytes, eager_));
    ++span.extents;
    span.last = extent.last;
    block.size_bytes += extent.size_bytes;
    next_span_->offset += extent.size_bytes;
    if (eager_) break;
  }
  block.decoded = block.decoded || cursor_.decoded();
  block.stored_end = stored_position();
  next_span_->first = false;
  if (span.last) next_span_.reset();
}

double BlockReader::stored_position() const {
  return stored_before_ + (sizes_known_ ? cursor_.stored_offset() : 0);
}

std::shared_ptr<const Layout> enterable_layout(Run& run, const Table& table, size_t input) {
  Cursor cursor(table.inputs().open(run, input, input + 1, {.peek = true}));
  if (!cursor.next_input() || cursor.decoded() || cursor.peek(1).bytes.empty()) return nullptr;
  const std::shared_ptr<const Layout> layout = table.fit(cursor, input);
  return layout->dialect.cr_ends_records ? nullptr : layout;
}

std::shared_ptr<const Layout> layout_inside(Run& run, const Table& table, size_t input) {
  if (std::shared_ptr<const Layout> layout = enterable_layout(run, table, input)) return layout;
  throw Error(Code::changed, table.path(input), "has changed since the job was divided into tasks",
              "start the job again");
}

void read(Run& run, const Table& table, Block& block) {
  const size_t headroom =
      block.spans.front().first ? 0 : std::min(headroom_bytes, io::round_up(run.harness().block_bytes, 64));
  block.text = Text(run.io().buffers(), headroom + block.size_bytes + block.spans.size());
  char* data = block.text.data();
  size_t size = headroom;
  auto extent = block.extents.begin();
  for (Span& span : block.spans) {
    span.begin = size;
    for (const auto end = extent + static_cast<ptrdiff_t>(span.extents); extent != end; ++extent) {
      copy_bytes(*extent, {data + size, extent->size_bytes});
      size += extent->size_bytes;
      span.file = extent->file;
    }
    // So that two files are never glued together.
    span.line_end_added = span.last && !table.raw() && data[size - 1] != '\n';
    if (span.line_end_added) {
      const bool had_one = span.layout->dialect.cr_ends_records && data[size - 1] == '\r';
      const bool is_worth_a_note =
          !had_one && data[size - 1] != ctrl_z && run.job().command != Command::count;
      run.tally().remark(Remark::added_line_end, is_worth_a_note ? 1 : 0, span.input, table.path(span.input));
      data[size++] = '\n';
    }
    span.end = size;
  }
  block.extents.clear();
}

}  // namespace cleave::engine
