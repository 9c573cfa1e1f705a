// Keeps one output folder one table: new parts take the form of those that are there.
#include <fmt/core.h>

#include <algorithm>

#include "formats/delimited/cells.h"
#include "formats/json_lines/detect.h"
#include "io/codec.h"
#include "table/columns.h"
#include "table/table.h"

namespace cleave::engine {
namespace {

const char* kind_name(Format::Kind kind) {
  return kind == Format::Kind::csv     ? "delimited text"
         : kind == Format::Kind::jsonl ? "JSON Lines"
                                       : "plain lines";
}

std::vector<std::string> names_in(const TableSchema& form) {
  return values_of({{}, {form.header_cells.begin(), form.header_cells.end()}}, form.dialect);
}

}  // namespace

TableSchema Table::schema() const {
  const bool writes_header = has_header() && !run_.job().drop_header;
  TableSchema schema{kind(),        dialect_, crlf_,     bom_ && run_.job().target.empty(),
                     writes_header, width(),  is_utf8(), header_cells_};
  if (header_rows_.size() < 2) return schema;
  std::vector<std::string>& units = schema.units.emplace(written_.size());
  for (const std::vector<std::string>& row : std::span(header_rows_).subspan(1)) {
    for (size_t at = 0; at < units.size(); ++at)
      units[at].append(written_[at] < row.size() ? trimmed(cell_value(row[written_[at]], dialect_)) : "") +=
          '\n';
  }
  return schema;
}

std::optional<TableSchema> Table::read_schema(const io::Entry& part) const {
  const Job& job = run_.job();
  const std::span<const io::Entry> entries(&part, 1);
  Cursor cursor(io::decode(run_.io(), entries, io::open_source(run_.io(), entries, {.peek = true}), {}));
  cursor.next_input();
  // The flags that say what to leave out of an input have been applied to a part already.
  Format format = format_;
  format.kind = job.format.kind ? *job.format.kind : sniff_kind(cursor, part.path);
  format.delimiter.reset();
  format.long_delimiter.clear();
  format.skip_lines = format.keep_title ? std::nullopt : std::optional<uint64_t>(0);
  format.header_rows = 1;
  format.header = true;
  if (width() == 1 && format_.delimiter == Format::none) format.delimiter = Format::none;
  const auto is_known = [this](const std::vector<std::string>& names) {
    return has_header() && describe_difference(columns_, names).empty();
  };
  // Quoting that was found in tonight's files is no evidence about the part.
  const simd::Dialect expected = states_quoting() ? dialect_ : simd::Dialect{dialect_.delimiter, '"'};
  const bool writes_header = schema().writes_header;
  const Expectation expectation{&expected, writes_header ? 0 : width(), is_known};
  const Opening opening = read_opening(cursor, part.path, format, expectation, run_.scan());
  if (!opening.has_text) return std::nullopt;

  // Where its own rows do not tell, it is taken to have a header if this job writes one.
  const bool has_names =
      is_known(opening.names) ||
      (writes_header ? opening.evidence != Evidence::data && format.kind == Format::Kind::csv
                     : opening.evidence == Evidence::header && !job.format.header && !has_header());
  TableSchema earlier{*format.kind, opening.dialect, opening.crlf,
                      opening.bom,  has_names,       has_names ? opening.width : opening.row_width};
  earlier.dialect.cr_ends_records = false;
  constexpr size_t look_bytes = 64 * io::KiB;
  const std::string_view start = cursor.peek(look_bytes).bytes;
  Encodings encodings(1);
  encodings.look_at(0, 0, start.substr(0, start.rfind('\n') + 1));
  earlier.is_utf8 = encodings.is_utf8(0);
  if (has_names) earlier.header_cells = opening.header_rows.front();
  return earlier;
}

void Table::conform(const TableSchema& earlier, const std::string& where) {
  if (!first_.has_text) return;
  const auto refuse = [&](const std::string& cause) {
    throw Error(Code::mismatch, path(first_input_), cause,
                "one output folder is one table, so write this one somewhere else");
  };
  if (earlier.kind != kind())
    refuse(fmt::format("is {}, but {} is {}", kind_name(kind()), where, kind_name(earlier.kind)));
  if (earlier.writes_header != schema().writes_header)
    throw Error(
        Code::mismatch, path(first_input_),
        fmt::format("its parts would have {} header, unlike {}", earlier.writes_header ? "no" : "a", where),
        "if its first record was misjudged, pass --header or --no-header; otherwise write it somewhere else");
  if (format_.line_end && crlf_ != earlier.crlf)
    refuse(fmt::format("--line-end differs from the line ends of {}", where));
  // A file that shows no quoting of its own has that of its table.
  if (!states_quoting() && quotes_alike(first_.dialect, {.quote = '"'}) &&
      !quotes_alike(dialect_, earlier.dialect)) {
    if (const std::optional<simd::Dialect> dialect = requoted(first_, earlier.dialect, run_.scan())) {
      first_.dialect = *dialect;
      dialect_ = {dialect_.delimiter, dialect->quote, dialect->escape};
      dialect_.escapes_only_in_quotes = dialect->escapes_only_in_quotes;
    }
  }
  // Converting either way would change what \N says.
  if (escapes_everywhere(dialect_) != escapes_everywhere(earlier.dialect)) {
    throw Error(Code::mismatch, path(first_input_),
                fmt::format("{} backslash escapes, unlike {}",
                            escapes_everywhere(dialect_) ? "has" : "shows no", where),
                R"(if both have them, pass --escape '\'; otherwise write this one somewhere else)");
  }
  const bool matches_names = has_header() && !earlier.header_cells.empty();
  if (!matches_names && earlier.width != width())
    refuse(fmt::format("has {} columns, but {} has {}", width(), where, earlier.width));

  if (matches_names) {
    const std::vector<std::string> names = names_in(earlier);
    const std::vector<size_t> matches = match_columns(names, columns_);
    const bool lacks_some = std::ranges::count(matches, no_column) != 0;
    if (!unmatched_columns(matches, width()).empty() || (lacks_some && !run_.job().union_columns))
      refuse(fmt::format("its columns differ from those of {}: it {}", where,
                         describe_difference(names, columns_)));
    const std::optional<std::vector<std::string>> units = schema().units;
    for (size_t at = 0; earlier.units && at < std::min(matches.size(), earlier.units->size()); ++at) {
      if (matches[at] != no_column && (!units || (*units)[matches[at]] != (*earlier.units)[at]))
        refuse(
            fmt::format("the later rows of its header differ from those of {} under '{}'", where, names[at]));
    }
    std::vector<size_t> written;
    written.reserve(matches.size());
    for (const size_t match : matches) written.push_back(match == no_column ? no_column : written_[match]);
    written_ = std::move(written);
    columns_ = names;
    header_cells_ = earlier.header_cells;
  } else {
    for (std::string& cell : header_cells_) cell = recast_cell(cell, dialect_, earlier.dialect);
  }
  // One column shows no delimiter, and the table's own may be the reason for its quotes.
  if (earlier.dialect.delimiter || !quotes_alike(dialect_, earlier.dialect)) set_dialect(earlier.dialect);
  crlf_ = earlier.crlf;
  bom_ = earlier.bom;
  if (earlier.is_utf8 && format_.encoding.empty()) {
    earlier_encoding_ = {*earlier.is_utf8, where};
    encodings_ = Encodings(inputs_->entries.size());
  }
  compose();
}

}  // namespace cleave::engine
