// Decides the table from its first input, and from the flags.
#include "table/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.h"
#include "sniff/delimiter.h"
#include "sniff/json.h"
#include "table/cells.h"
#include "table/columns.h"
#include "text/plural.h"

namespace cleave::engine {
namespace {

Format resolve_format(const Job& job, const Inputs& inputs) {
  Format format = job.format;
  if (!format.kind) {
    format.kind = is_named_json_lines(inputs.entries.front().path) ? Format::Kind::jsonl : Format::Kind::csv;
  }
  // Each of these says that the first record is a header, whatever it looks like.
  const bool names_a_column =
      !std::ranges::all_of(job.by, [](const auto& key) { return io::parse_number(key).has_value(); });
  if (!format.header && (job.union_columns || job.drop_header || names_a_column)) format.header = true;
  return format;
}

void require_columns_if_needed(const Job& job, Format::Kind kind) {
  if (kind != Format::Kind::csv && (job.union_columns || !job.by.empty() || !job.source_column.empty())) {
    throw Error(Code::usage, "", "lines and JSON Lines have no columns for --union, --by or --source-column",
                "if this is CSV, pass --format csv");
  }
}

}  // namespace

Table::Table(Run& run, Inputs inputs)
    : run_(run), inputs_(std::move(inputs)), format_(resolve_format(run.job(), inputs_)) {
  read_openings();
  crlf_ = format_.line_end ? format_.line_end == Format::LineEnd::crlf : first_.crlf;
  require_columns_if_needed(run.job(), kind());
  choose_keys();
  choose_columns();
  Layout bare = *lay_out(first_);
  bare.preamble = {};
  bare.dialect.cr_ends_records = false;
  bare_layout_ = std::make_shared<const Layout>(std::move(bare));
}

Table::Table(Run& run, Inputs inputs, const Raw& raw)
    : run_(run),
      inputs_(std::move(inputs)),
      raw_(raw),
      dialect_{.terminator = raw.terminator.value_or('\n')},
      bare_layout_(std::make_shared<const Layout>(Layout{dialect_})) {}

Opening Table::read(Cursor& cursor, size_t input) const {
  Expectation expectation{.header = has_header()};
  if (!has_header() && first_.width > 1) expectation.rows = {first_.dialect.delimiter, first_.width};
  if (has_header()) {
    expectation.is_known_header = [this](const std::vector<std::string>& names) {
      return (names.size() == names_.size() || (run_.job().union_columns && names.size() > 1)) &&
             unmatched_columns(match_columns(names_, names), names.size()).empty();
    };
  }
  return read_opening(cursor, path(input), format_, expectation, run_.scan());
}

void Table::read_openings() {
  const size_t count = inputs_.entries.size();
  // The first input nearly always settles it, and is much cheaper to open alone.
  for (const auto& [begin, end] : {std::pair<size_t, size_t>(0, 1), std::pair<size_t, size_t>(1, count)}) {
    if (begin == end) return;
    Cursor cursor(inputs_.open(run_, begin, end, {.peek = true}));
    for (std::string last_preamble; const std::optional<size_t> index = cursor.next_input();) {
      run_.io().check_cancelled();
      has_bytes_ = has_bytes_ || !cursor.peek(1).bytes.empty();
      if (last_preamble.ends_with('\n') && cursor.peek(last_preamble.size()).bytes == last_preamble) continue;
      if (!first_.has_text && !run_.job().format.kind)
        format_.kind = sniff_kind(cursor, path(begin + *index));
      const Opening opening = read(cursor, begin + *index);
      if (!first_.has_text) {
        first_ = opening;
        first_input_ = begin + *index;
        is_decoded_ = cursor.decoded();
        dialect_ = opening.dialect;
        dialect_.cr_ends_records = false;
      }
      if (!opening.has_text) continue;
      unite(opening, begin + *index);
      if (!run_.job().union_columns) return;
      last_preamble = cursor.peek(opening.preamble.size_bytes).bytes;
    }
  }
}

void Table::unite(const Opening& opening, size_t input) {
  const std::vector<size_t> added =
      unmatched_columns(match_columns(names_, opening.names), opening.names.size());
  if (!dialect_.delimiter && names_.size() + added.size() > 1) {
    dialect_.delimiter = opening.dialect.delimiter.value_or(',');
    for (std::string& cell : header_cells_) cell = recast_cell(cell, dialect_);
  }
  if (names_.empty()) {
    names_.reserve(added.size());
    header_cells_.reserve(added.size());
  }
  for (const size_t at : added) {
    names_.push_back(opening.names[at]);
    header_cells_.push_back(input == first_input_ ? opening.header_cells[at]
                                                  : recast_cell(opening.header_cells[at], dialect_));
  }
}

size_t Table::find_key(const std::string& name) const {
  const size_t named = match_columns({std::string(trimmed(name))}, names_).front();
  if (named != no_column) return named;
  const size_t width = std::max(names_.size(), first_.width);
  const size_t position = io::parse_number(name).value_or(0);
  if (position >= 1 && position <= width) return position - 1;
  throw Error(Code::mismatch, path(first_input_), fmt::format("has no column '{}' to split by", name),
              has_header() ? "its columns are " + list_names(names_)
                           : fmt::format("give a position from 1 to {}", width));
}

void Table::choose_keys() {
  const Job& job = run_.job();
  if (!job.by.empty() && first_.has_row_names) {
    throw Error(Code::bad_data, path(first_input_),
                "every row has one cell more than the header, so its columns are in doubt",
                "name that column in the header; or pass --skip 1 --no-header, and give --by a position");
  }
  for (const std::string& name : first_.has_text ? job.by : std::vector<std::string>()) {
    const size_t key = find_key(name);
    if (std::ranges::count(keys_, key) != 0) throw Error(Code::usage, "--by", "names '" + name + "' twice");
    keys_.push_back(key);
    key_names_.push_back(has_header() && !names_[key].empty() ? names_[key]
                                                              : fmt::format("column{}", key + 1));
  }
}

void Table::choose_columns() {
  for (size_t column = 0; column < std::max(names_.size(), first_.width); ++column) {
    if (!run_.job().drop_key || std::ranges::count(keys_, column) == 0) written_.push_back(column);
  }
  if (width() == 0) throw Error(Code::usage, "--drop-key", "would leave no column");
  const bool gains_delimiter = !dialect_.delimiter && width() > 1;
  if (gains_delimiter) dialect_.delimiter = ',';
  if (has_header()) compose_header(gains_delimiter);
}

void Table::compose_header(bool recasts_cells) {
  const Job& job = run_.job();
  const auto add = [&](const std::string& name, std::string_view cell) {
    columns_.push_back(name);
    if (!job.drop_header) header_.append(cell).push_back(dialect_.delimiter.value_or(','));
  };
  columns_.reserve(width());
  for (const size_t column : written_) {
    add(names_[column], recasts_cells ? recast_cell(header_cells_[column], dialect_) : header_cells_[column]);
  }
  if (!job.source_column.empty()) {
    if (match_columns({job.source_column}, columns_).front() != no_column) {
      throw Error(Code::mismatch, path(first_input_), "already has a column '" + job.source_column + "'",
                  "give --source-column another name");
    }
    add(job.source_column, cell_for(job.source_column, dialect_));
  }
  if (!job.drop_header) header_.replace(header_.size() - 1, 1, line_end());
}

std::string Table::bom_and_header() const { return std::string(has_bom() ? io::utf8_bom : "") + header_; }

void Table::describe(Report& report) const {
  report.inputs += inputs_.entries.size();
  report.header = has_header();
  report.columns = columns_;
  report.delimiter = dialect_.delimiter;
  report.quote = dialect_.quote;
  report.crlf = crlf_;
  const auto note = [&](const std::string& sentence) {
    if (std::ranges::count(report.notes, sentence) == 0) report.notes.push_back(sentence);
  };
  if (format_.kind == Format::Kind::jsonl) note("JSON Lines");
  if (format_.kind != Format::Kind::csv || !first_.has_text) return;
  note(fmt::format("delimiter {}, {}, {}", delimiter_name(dialect_.delimiter), counted(width(), "column"),
                   describe_header()));
  if (first_.has_row_names) note("the rows have one cell more than the header, as R writes row names");
}

const char* Table::describe_header() const {
  if (!has_header()) return "no header";
  if (run_.job().format.header) return "a header";
  if (first_.evidence == Evidence::data) return "a header (as the flags imply, though it looks like a row)";
  const bool assumed = !format_.header && first_.evidence == Evidence::only_text;
  return assumed ? "a header (assumed, as nothing shows otherwise; --no-header if it is a row)" : "a header";
}

void require_bytes(const Table& table) {
  if (table.has_bytes()) return;
  const bool is_alone = table.inputs().entries.size() == 1;
  throw Error(Code::bad_data, is_alone ? table.path(0) : "", is_alone ? "is empty" : "every input is empty",
              "nothing was written, since that is what a failed producer looks like");
}

}  // namespace cleave::engine
