// inspect: reads a whole table, and says what would trip a loader.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "commands/commands.h"
#include "io/text.h"
#include "loop/loop.h"
#include "simd/classes.h"
#include "simd/widths.h"
#include "table/cells.h"

namespace cleave::engine {
namespace {

enum Trap { short_row, long_row, line_break, stray_quote, nul_byte, not_utf8, traps };

constexpr std::array<std::string_view, traps> trap_sentences = {
    "rows with fewer cells than the table has columns",
    "rows with more cells than the table has columns",
    "line breaks inside cells, which Athena cannot load, and BigQuery and Spark only with an option",
    "quotes inside unquoted cells, which strict CSV readers refuse",
    "NUL bytes, which PostgreSQL and Redshift refuse",
    "bytes that are not UTF-8 (--encoding converts a file)",
};

struct Findings final : Cargo {
  std::array<std::optional<Origin>, traps> first;
  std::array<uint64_t, long_row + 1> uneven_rows{};
  size_t longest_bytes = 0;
};

size_t find_invalid_utf8(std::string_view text) {
  constexpr size_t stretch_bytes = 256;
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.size(), at + stretch_bytes);
    if (simd::is_ascii(text.substr(at, end - at))) at = end;
    while (at < end) {
      const size_t size =
          static_cast<unsigned char>(text[at]) < 0x80 ? 1 : io::utf8_character_size(text.substr(at));
      if (size == 0) return at;
      at += size;
    }
  }
  return simd::nowhere;
}

class BatchSurvey {
 public:
  BatchSurvey(Run& run, const Table& table, const Block& block, Findings& findings)
      : table_(table),
        block_(block),
        text_(block.batch.records.bytes()),
        findings_(findings),
        words_(text_.size() / 64 + 1),
        bitmaps_(run.io().buffers().take(2 * words_ * sizeof(uint64_t))) {
    simd::State state;
    has_quoted_break_ = run.scan()(table.dialect(), state, text_, ends(), delimiters()).quoted_break;
  }

  void survey() {
    measure_rows();
    if (table_.dialect().quote) find_in_quotes(*table_.dialect().quote);
    found(nul_byte, text_.find('\0'));
    found(not_utf8, find_invalid_utf8(text_));
  }

 private:
  uint64_t* ends() const { return reinterpret_cast<uint64_t*>(bitmaps_.data()); }
  uint64_t* delimiters() const { return ends() + words_; }

  void found(Trap trap, size_t at) {
    if (at != simd::nowhere && !findings_.first[trap])
      findings_.first[trap] = block_.origin_of(simd::count_bits(ends(), 0, at));
  }

  void measure_rows() {
    const simd::Widths widths = simd::measure_widths(ends(), delimiters(), text_.size(), table_.width());
    findings_.longest_bytes = widths.longest_bytes;
    findings_.uneven_rows = {widths.narrower.records, widths.wider.records};
    found(short_row, widths.narrower.first_at);
    found(long_row, widths.wider.first_at);
  }

  // Visits each cell that has a quote.
  void find_in_quotes(char quote) {
    const simd::Dialect& dialect = table_.dialect();
    for (size_t at = text_.find(quote); at != std::string_view::npos;) {
      const size_t record_end = simd::first_bit(ends(), at, text_.size());
      const size_t end = std::min(simd::first_bit(delimiters(), at, record_end), record_end);
      const std::string_view rest = text_.substr(at, end - at);
      if (has_quoted_break_ &&
          rest.substr(0, rest.size() - 1).find_first_of("\r\n") != std::string_view::npos) {
        found(line_break, at);
        has_quoted_break_ = false;
      }
      const size_t before = at == 0 ? std::string_view::npos : text_.find_last_not_of(' ', at - 1);
      const bool opens = before == std::string_view::npos || simd::test_bit(delimiters(), before) ||
                         simd::test_bit(ends(), before);
      const bool closes = rest[rest.find_last_not_of(" \r")] == quote;
      if (opens ? !closes : text_[at - 1] != dialect.escape) found(stray_quote, at);
      at = text_.find(quote, end);
    }
  }

  const Table& table_;
  const Block& block_;
  std::string_view text_;
  Findings& findings_;
  size_t words_;
  io::Buffer bitmaps_;
  bool has_quoted_break_ = false;
};

void add(Findings& total, const Findings& more) {
  for (size_t trap = 0; trap < traps; ++trap) {
    if (!total.first[trap]) total.first[trap] = more.first[trap];
  }
  for (const Trap trap : {short_row, long_row}) total.uneven_rows[trap] += more.uneven_rows[trap];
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
  for (size_t trap = 0; trap < traps; ++trap) {
    const std::optional<Origin>& first = findings.first[trap];
    if (!first) continue;
    notes.push_back(fmt::format("{}: {}first in {}, record {}", trap_sentences[trap],
                                trap <= long_row ? fmt::format("{}, the ", findings.uneven_rows[trap]) : "",
                                table.path(first->input), first->record));
  }
  notes.push_back(fmt::format("the longest record has {} bytes", findings.longest_bytes));
}

}  // namespace

Report inspect(Run& run) {
  const Table table(run, list_inputs(run));
  Findings total;
  const auto survey = [&](Block& block) {
    block.cargo = std::make_unique<Findings>();
    BatchSurvey(run, table, block, static_cast<Findings&>(*block.cargo)).survey();
  };
  const auto sum_up = [&](Block& block) { add(total, static_cast<Findings&>(*block.cargo)); };
  const Task task = whole_table(table);
  run_loop(run, std::span(&task, 1), [&](size_t) {
    return Consumer{{{Step::any_order, survey}, {Step::in_order, sum_up}}};
  });

  Report report{.rows = run.tally().progress().rows};
  table.describe(report);
  describe_header(table, report.notes);
  describe_rows(table, total, report.notes);
  return report;
}

}  // namespace cleave::engine
