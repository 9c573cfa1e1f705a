// inspect: reads a whole table, and says what would trip a loader.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "commands/commands.h"
#include "job/bad_inputs.h"

namespace cleave::engine {
namespace {

// In the order of ProblemKind.
constexpr std::array<std::string_view, static_cast<size_t>(ProblemKind::kinds)> sentences = {
    "rows with fewer cells than the table has columns",
    "rows with more cells than the table has columns",
    "rows with NUL bytes, which PostgreSQL and Redshift refuse",
    "rows that repeat the header",
    "lines that are not exactly one valid JSON value",
    "rows that are not UTF-8 (--encoding converts a file)",
    "rows with a stray quote or a space before a quote, which --for mends",
    "rows with a line break in a cell, which Athena cannot load, and BigQuery and Spark only with an option",
};

void add(Findings& total, const Findings& more) {
  for (size_t kind = 0; kind < total.found.size(); ++kind) {
    if (total.found[kind].rows == 0) total.found[kind].first = more.found[kind].first;
    total.found[kind].rows += more.found[kind].rows;
  }
  total.longest_bytes = std::max(total.longest_bytes, more.longest_bytes);
}

void describe_header(const Table& table, std::vector<std::string>& notes) {
  if (table.has_bom())
    notes.emplace_back("a byte order mark, which BigQuery and Athena take for part of the first cell");
  std::set<std::string> seen;
  for (size_t at = 0; at < table.columns().size(); ++at) {
    const std::string& name = table.columns()[at];
    if (name.empty()) {
      notes.push_back(fmt::format("column {} has no name", at + 1));
    } else if (!seen.insert(folded_name(name)).second) {
      notes.push_back(fmt::format("column {} repeats the name '{}'", at + 1, name));
    }
  }
}

void describe_rows(const Table& table, const Findings& findings, std::vector<std::string>& notes) {
  for (size_t kind = 0; kind < findings.found.size(); ++kind) {
    const auto& [rows, first] = findings.found[kind];
    if (!first) continue;
    const std::string count =
        static_cast<ProblemKind>(kind) == ProblemKind::line_break ? "" : fmt::format("{}, ", rows);
    notes.push_back(fmt::format("{}: {}the first in {}, record {} (line {})", sentences[kind], count,
                                table.path(first->input), first->position.record, first->position.line));
  }
  notes.push_back(fmt::format("the longest record has {} bytes", findings.longest_bytes));
}

}  // namespace

Report inspect(Run& run) {
  return with_table(run, list_inputs(run), [&](const Table& table) {
    Findings total;
    Task task = whole_table(table);
    task.limits = {.counts_only = true, .check = RowCheck::inspect};
    run_loop(run, std::span(&task, 1), [&](size_t) {
      return Consumer{{{{"sum up", in_order}, [&](Block& block) { add(total, *block.findings); }}}};
    });

    Report report{.rows = run.tally().progress().rows};
    table.describe(report);
    describe_header(table, report.notes);
    describe_rows(table, total, report.notes);
    return report;
  });
}

}  // namespace cleave::engine
