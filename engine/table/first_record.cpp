// Decides whether an input's first record is a header, from all the evidence that the job has.
#include <algorithm>
#include <set>

#include "formats/delimited/cells.h"
#include "io/text.h"
#include "table/columns.h"
#include "table/table.h"

namespace cleave::engine {
namespace {

bool is_undecided(const Opening& opening, const Format& format) {
  return !format.header && !opening.names.empty() && opening.evidence != Evidence::header;
}

Error undecided(const Opening& opening, const std::string& path) {
  const Position position{.line = opening.preamble.lines - opening.preamble.underlines};
  return {Code::bad_data, path,
          opening.evidence == Evidence::conflict
              ? "the first record is partly like a header and partly like the rows below it"
              : "nothing shows whether the first record is a header or a row",
          "pass --header or --no-header", position};
}

Format without_header(Format format) {
  format.header = false;
  return format;
}

bool shares_a_name(const std::vector<std::string>& wanted, const std::vector<std::string>& names) {
  return unmatched_columns(match_columns(wanted, names), names.size()).size() < names.size();
}

}  // namespace

bool Table::is_known_header(const std::vector<std::string>& names) const {
  const bool is_wide_enough =
      names.size() + folder_keys_.size() >= names_.size() || (run_.job().union_columns && names.size() > 1);
  return is_wide_enough && names.size() <= names_.size() &&
         unmatched_columns(match_columns(names_, names), names.size()).empty();
}

Opening Table::read(Cursor& cursor, size_t input, const Format& format) const {
  Expectation expectation;
  if (first_.has_text) expectation.dialect = &first_.dialect;
  if (first_.has_text && !has_header()) expectation.width_without_header = first_.width;
  if (has_header())
    expectation.is_known_header = [this](const auto& names) { return is_known_header(names); };
  expectation.is_earlier_part = inputs_->entries[input].is_earlier_part;
  return read_opening(cursor, path(input), format, expectation, run_.scan());
}

Opening Table::read_first(Cursor& cursor, size_t input) const {
  const Job& job = run_.job();
  if (kind() != Format::Kind::csv && job.drop_header) {
    Format with_header = format_;
    with_header.header = true;
    return read(cursor, input, with_header);
  }
  Opening opening = read(cursor, input, format_);
  if (opening.has_text && opening.names.empty() && job.drop_header) {
    throw Error(Code::bad_data, path(input),
                "the first record has the form of the rows, so --drop-header may drop a row",
                "if it is a header, pass --header too; if not, leave out --drop-header");
  }
  if (!is_undecided(opening, format_) || job.drop_header) return opening;
  const bool has_key = std::ranges::any_of(job.by, [&](const std::string& key) {
    return !io::parse_number(key) && shares_a_name({key}, opening.names);
  });
  const Evidence evidence = has_key ? Evidence::header : header_evidence_from_others(opening, input);
  if (evidence == Evidence::header) return opening;
  if (evidence == Evidence::data) return read(cursor, input, without_header(format_));
  throw undecided(opening, path(input));
}

Opening Table::read_later(Cursor& cursor, size_t input) const {
  Format format = format_;
  if (kind() != Format::Kind::csv) format.header = has_header();
  Opening opening = read(cursor, input, format);
  settle_quoting(opening, input);
  if (!is_undecided(opening, format)) return opening;
  if (!has_header() && opening.evidence == Evidence::none) return read(cursor, input, without_header(format));
  // Without --union, names that the table does not know are refused as other columns.
  if (has_header() && (!run_.job().union_columns || shares_a_name(names_, opening.names))) return opening;
  throw undecided(opening, path(input));
}

// Cells are rewritten into the table's quoting only if the file itself shows that it has another.
void Table::settle_quoting(Opening& opening, size_t input) const {
  if (states_quoting() || !opening.has_text || quotes_alike(opening.dialect, dialect_)) return;
  const std::optional<simd::Dialect> dialect = requoted(opening, dialect_, run_.scan());
  if (!dialect) return;
  const std::string_view telling = dialect->quote != opening.dialect.quote ? "'" : R"(\\)";
  if (opening.start.find(telling) != std::string::npos) {
    throw Error(Code::bad_data, path(input),
                "it reads evenly, but differently, with the quoting of " + path(first_input_) +
                    " and with that of the output",
                "say which the inputs have with --quote and --escape");
  }
  opening.dialect = *dialect;
}

// Files of one table start alike if they have a header, and otherwise only by chance or as copies.
Evidence Table::header_evidence_from_others(const Opening& opening, size_t input) const {
  constexpr size_t most_asked = 12;
  constexpr size_t enough_alike = 3;
  std::set<std::string> rows_below = {opening.first_row};
  bool any_is_data = false;
  bool any_differs = false;
  for (size_t other = input + 1; other < std::min(inputs_->entries.size(), input + 1 + most_asked); ++other) {
    if (inputs_->entries[other].pipe) continue;
    try {
      Cursor cursor(inputs_->open(run_, other, other + 1, {.peek = true}));
      cursor.next_input();
      const Opening start = read(cursor, other, format_);
      if (!start.has_text || start.width != opening.width) continue;
      const bool is_alike = describe_difference(opening.names, start.names).empty();
      if (is_alike && start.evidence == Evidence::header) return Evidence::header;
      if (is_alike && start.evidence == Evidence::none) rows_below.insert(start.first_row);
      any_is_data = any_is_data || start.evidence == Evidence::data;
      any_differs = any_differs || !is_alike || start.evidence == Evidence::conflict;
    } catch (const Error& error) {
      // It will be refused in its turn.
      if (error.code() != Code::bad_data && error.code() != Code::limit) throw;
    }
  }
  if (opening.evidence == Evidence::conflict) return Evidence::conflict;
  if (rows_below.size() >= enough_alike && !any_differs) return Evidence::header;
  // Another file starts with data, and no other starts with this record, so it is data too.
  return any_is_data && rows_below.size() == 1 && !opening.first_row.empty() ? Evidence::data
                                                                             : Evidence::none;
}

}  // namespace cleave::engine
