#include "loaders/row_survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/delimited/sample.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

bool all_lines_end_in(std::string_view text, std::string_view closing) {
  for (size_t at = text.find('\n'); at != npos; at = text.find('\n', at + 1)) {
    if (!text.substr(0, at + 1).ends_with(closing)) return false;
  }
  return true;
}

}  // namespace

RowSurvey::RowSurvey(const Run& run, const Target& target, const FileForm& form)
    : scan_(run.scan()),
      title_(target.title),
      dialect_(form.dialect),
      stand_ins_(stand_ins(target.loader, form)),
      closing_(std::string(delimiter_text(form.dialect)) + (form.crlf ? "\r\n" : "\n")),
      all_end_in_delimiter_(form.ends_in_delimiter) {}

void RowSurvey::add(const Table& table, const Block& block) {
  const auto check = [&](std::string_view rows) {
    require_no_stand_in(table, block, rows);
    look_at(rows);
  };
  if (block.partitions.empty()) check(block.batch.records.bytes());
  for (const Partition& partition : block.partitions) check(partition.records.bytes());
  rows_ += block.batch.records.count;
}

void RowSurvey::look_at(std::string_view rows) {
  if (!all_end_in_delimiter_) return;
  if (dialect_.quote && rows.find(*dialect_.quote) != npos) has_quote_ = true;
  if (!end_in_delimiter(rows)) all_end_in_delimiter_ = false;
}

// Only an escape or a line break in a cell makes it necessary to take the rows apart.
bool RowSurvey::end_in_delimiter(std::string_view rows) const {
  const bool has_escape = dialect_.escape && rows.find(*dialect_.escape) != npos;
  if (!has_escape && all_lines_end_in(rows, closing_)) return true;
  return std::ranges::all_of(take_sample(scan_, dialect_, rows, SIZE_MAX).rows,
                             [](const Row& row) { return row.cells.back().empty(); });
}

void RowSurvey::require_no_stand_in(const Table& table, const Block& block, std::string_view rows) const {
  for (const char byte : stand_ins_) {
    const size_t at = rows.find(byte);
    if (at == npos) continue;
    const Records& records = block.batch.records;
    // Partitioned rows no longer know where they came from.
    const Origin origin =
        block.partitions.empty()
            ? block.origin_of(records.before(records.boundary_up_to(records.begin + at)).count)
            : Origin{block.spans.front().input};
    const bool knows_input = block.partitions.empty() || block.spans.size() == 1;
    throw Error(
        Code::bad_data, knows_input ? table.path(origin.input) : "",
        fmt::format("a row holds the byte 0x{:02X}, which {} would take for a delimiter, quote or escape",
                    static_cast<unsigned>(byte), title_),
        "take it out, or leave out --for", origin.position);
  }
}

}  // namespace cleave::engine
