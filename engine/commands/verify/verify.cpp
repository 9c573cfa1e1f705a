// verify --against: two tables, read side by side and compared cell by cell.
#include <fmt/core.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/verify/block_feed.h"
#include "formats/delimited/cells.h"
#include "plural.h"
#include "table/columns.h"

namespace cleave::engine {
namespace {

// The other side is usually our own output: flags that say what to leave out or add do not apply to it.
Job job_for_copy(const Job& job, const Table& original) {
  Job copy{.command = job.command, .inputs = job.against, .format = job.format, .tuning = job.tuning};
  copy.format.skip_lines.reset();
  copy.format.skip_last_records = 0;
  if (job.format.encoding != "none") copy.format.encoding.clear();
  if (job.drop_header) copy.format.header_rows.reset();
  copy.format.header = original.has_header() && !job.drop_header;
  copy.format.line_end = original.line_end() == "\n" ? Format::LineEnd::lf : Format::LineEnd::crlf;
  copy.union_columns = job.union_columns && !job.drop_header;
  copy.cancelled = job.cancelled;
  return copy;
}

// For each of the original's columns, the copy's; empty where they are in the same order.
std::vector<size_t> match_tables(const Table& original, const Table& copy) {
  if (original.has_header() && !copy.has_bytes()) throw Error(Code::mismatch, copy.path(0), "is empty");
  if (!copy.has_header()) return {};
  std::vector<size_t> matches = match_columns(original.columns(), copy.columns());
  if (const std::string difference = describe_difference(original.columns(), copy.columns());
      !difference.empty()) {
    throw Error(Code::mismatch, copy.path(0),
                fmt::format("its columns differ from those of {}: it {}", original.path(0), difference),
                "if it was written without a header, pass --drop-header");
  }
  if (std::ranges::is_sorted(matches)) matches.clear();
  return matches;
}

struct Side {
  const Table& table;
  const Block* block = nullptr;
  Records rest;

  void start(const Block& next) {
    block = &next;
    rest = next.batch.records;
  }

  Origin origin(uint64_t rows_on = 0) const {
    return block->origin_of(block->batch.records.count - rest.count + rows_on);
  }

  std::string place(uint64_t rows_on = 0) const {
    const auto [input, position] = origin(rows_on);
    return fmt::format("{}, record {} (line {})", table.path(input), position.record, position.line);
  }

  Error error(const std::string& cause, uint64_t rows_on = 0) const {
    return {Code::mismatch, table.path(origin(rows_on).input), cause, "", origin(rows_on).position};
  }
};

class Comparison {
 public:
  Comparison(Run& run, const Table& original, const Table& copy, BlockFeed& feed)
      : run_(run), original_{original}, copy_{copy}, feed_(feed), columns_(match_tables(original, copy)) {}

  void compare(const Block& block) {
    for (original_.start(block); !original_.rest.empty();) {
      if (!refill())
        throw original_.error(fmt::format("is missing from the other side, which ends after {} rows", rows_));
      const uint64_t count = std::min(original_.rest.count, copy_.rest.count);
      const Records ours = original_.rest.before(original_.rest.after_records(count));
      const Records theirs = copy_.rest.before(copy_.rest.after_records(count));
      const bool is_alike = columns_.empty() && original_.table.dialect() == copy_.table.dialect();
      if (!is_alike || ours.bytes() != theirs.bytes()) compare_cells(ours, theirs);
      original_.rest.drop(ours);
      copy_.rest.drop(theirs);
      rows_ += count;
    }
  }

  uint64_t finish() {
    if (refill())
      throw copy_.error(fmt::format("is more than the other side has, which ends after {} rows", rows_));
    return rows_;
  }

 private:
  bool refill() {
    while (copy_.rest.empty()) {
      std::optional<Block> next = feed_.next();
      if (!next) return false;
      copy_block_ = std::move(*next);
      copy_.start(copy_block_);
    }
    return true;
  }

  void compare_cells(const Records& ours, const Records& theirs) const {
    const Sample left = take_sample(run_.scan(), original_.table.dialect(), ours.bytes(), ours.count);
    const Sample right = take_sample(run_.scan(), copy_.table.dialect(), theirs.bytes(), theirs.count);
    for (size_t row = 0; row < left.rows.size(); ++row) {
      const std::string difference = describe(left.rows[row], right.rows.at(row));
      if (!difference.empty()) {
        throw copy_.error(
            fmt::format("row {} differs from {}: {}", rows_ + row + 1, original_.place(row), difference),
            row);
      }
    }
  }

  // Empty, if they say the same.
  std::string describe(const Row& ours, const Row& theirs) const {
    // Putting cells in another order pads a short row.
    if (columns_.empty() ? ours.cells.size() != theirs.cells.size()
                         : std::max(ours.cells.size(), theirs.cells.size()) > columns_.size()) {
      return fmt::format("it has {} cells, not {}", theirs.cells.size(), ours.cells.size());
    }
    const auto cell = [](const Row& row, size_t at) { return at < row.cells.size() ? row.cells[at] : ""; };
    const std::vector<std::string>& names = original_.table.columns();
    for (size_t at = 0; at < std::max(ours.cells.size(), columns_.size()); ++at) {
      const std::string_view their_cell = cell(theirs, columns_.empty() ? at : columns_[at]);
      if (cell(ours, at) == their_cell && quotes_alike(original_.table.dialect(), copy_.table.dialect()))
        continue;
      const std::string wanted = cell_value(cell(ours, at), original_.table.dialect());
      const std::string found = cell_value(their_cell, copy_.table.dialect());
      if (wanted == found) continue;
      const auto same = static_cast<size_t>(std::ranges::mismatch(wanted, found).in1 - wanted.begin());
      const size_t from = same > 40 ? same - 20 : 0;
      return fmt::format("column {} has '{}{}', not '{}{}'",
                         at < names.size() ? names[at] : std::to_string(at + 1), from == 0 ? "" : "...",
                         found.substr(from, 60), from == 0 ? "" : "...", wanted.substr(from, 60));
    }
    return "";
  }

  Run& run_;
  Side original_;
  Side copy_;
  BlockFeed& feed_;
  Block copy_block_;
  std::vector<size_t> columns_;
  uint64_t rows_ = 0;
};

}  // namespace

Report verify_against(Run& run) {
  const Table original(run, list_inputs(run));
  Run copy_run(job_for_copy(run.job(), original), run.harness());
  const Table copy(copy_run, list_inputs(copy_run));

  BlockFeed feed(copy_run, copy);
  Comparison comparison(run, original, copy, feed);
  const Task task = whole_table(original);
  run_loop(run, std::span(&task, 1), [&](size_t) {
    return Consumer{{{{"compare", in_order}, [&](Block& block) { comparison.compare(block); }}}};
  });
  Report report{.rows = comparison.finish()};
  original.describe(report);
  report.notes.push_back("the same columns and records are in the " +
                         counted(copy.inputs().entries.size(), "other file"));
  return report;
}

}  // namespace cleave::engine
