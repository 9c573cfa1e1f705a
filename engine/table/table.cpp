// Decides the table from its first input, and from the flags.
#include "table/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/delimited/cells.h"
#include "formats/delimited/dialect/delimiter.h"
#include "formats/delimited/dialect/quoting.h"
#include "formats/delimited/non_rows.h"
#include "formats/json_lines/detect.h"
#include "io/text.h"
#include "plural.h"
#include "table/columns.h"
#include "table/folder_columns.h"

namespace cleave::engine {
namespace {

void require_columns_if_needed(const Job& job, Format::Kind kind) {
  if (kind != Format::Kind::csv && (job.union_columns || !job.by.empty() || !job.source_column.empty())) {
    throw Error(Code::usage, "", "lines and JSON Lines have no columns for --union, --by or --source-column",
                "if this is CSV, pass --format csv");
  }
}

size_t encodings_to_compare(const Job& job, const Inputs& inputs) {
  return job.format.encoding.empty() && (inputs.entries.size() > 1 || job.command == Command::watch)
             ? inputs.entries.size()
             : 0;
}

}  // namespace

Format resolve_format(const Job& job, const Inputs& inputs) {
  Format format = job.format;
  if (!format.kind)
    format.kind = is_named_json_lines(inputs.path(0)) ? Format::Kind::jsonl : Format::Kind::csv;
  if (format.header_rows) format.header = true;
  return format;
}

Table::Table(Run& run, std::shared_ptr<const Inputs> inputs)
    : run_(run),
      inputs_(std::move(inputs)),
      format_(resolve_format(run.job(), *inputs_)),
      encodings_(encodings_to_compare(run.job(), *inputs_)) {
  read_openings();
  crlf_ = format_.line_end ? format_.line_end == Format::LineEnd::crlf : first_.crlf;
  bom_ = first_.bom;
  column_count_ = std::max(names_.size(), first_.width);
  blank_lines_are_rows_ = column_count_ == 1 && kind() != Format::Kind::jsonl;
  require_columns_if_needed(run.job(), kind());
  // Every loader reads doubled quotes, and few read Spark's escape.
  if (dialect_.escapes_only_in_quotes && !run.job().target.empty())
    set_dialect({dialect_.delimiter, dialect_.quote});
  add_folder_columns();
  choose_keys();
  choose_columns();
  compose();
}

Table::Table(Run& run, Inputs inputs, const Raw& raw)
    : run_(run),
      inputs_(std::make_shared<const Inputs>(std::move(inputs))),
      raw_(raw),
      dialect_{.terminator = raw.terminator.value_or('\n')},
      bare_layout_(std::make_shared<const Layout>(Layout{dialect_})),
      encodings_(0) {}

void Table::read_openings() {
  const size_t count = inputs_->entries.size();
  // The first input nearly always settles it, and is much cheaper to open alone.
  for (const auto& [begin, end] : {std::pair<size_t, size_t>(0, 1), std::pair<size_t, size_t>(1, count)}) {
    if (begin == end) return;
    Cursor cursor(inputs_->open(run_, begin, end, {.peek = true}));
    for (std::string last_preamble; const std::optional<size_t> index = cursor.next_input();) {
      run_.io().check_cancelled();
      has_bytes_ = has_bytes_ || !cursor.peek(1).bytes.empty();
      if (last_preamble.ends_with('\n') && cursor.peek(last_preamble.size()).bytes == last_preamble) continue;
      std::optional<Opening> later;
      if (!first_.has_text) {
        take_first(cursor, begin + *index);
      } else {
        require_same_kind(cursor, begin + *index);
        later = read_later(cursor, begin + *index);
      }
      const Opening& opening = later ? *later : first_;
      if (!opening.has_text) continue;
      unite(opening, begin + *index);
      if (!run_.job().union_columns || !has_header()) return;
      last_preamble = opening.names.empty() ? "" : cursor.peek(opening.preamble.size_bytes).bytes;
    }
  }
}

void Table::take_first(Cursor& cursor, size_t input) {
  if (!run_.job().format.kind) format_.kind = sniff_kind(cursor, path(input));
  first_ = read_first(cursor, input);
  first_input_ = input;
  is_decoded_ = cursor.decoded();
  dialect_ = first_.dialect;
  dialect_.cr_ends_records = false;
}

void Table::unite(const Opening& opening, size_t input) {
  if (input == first_input_) {
    for (const std::string& name : opening.names) add_name(name);
    header_rows_ = opening.header_rows;
    return;
  }
  const std::vector<size_t> columns = columns_of(opening.names);
  if (!dialect_.delimiter && std::ranges::count(columns, no_column) != 0) {
    simd::Dialect wider = dialect_;
    wider.delimiter = opening.dialect.delimiter.value_or(',');
    set_dialect(wider);
  }
  for (size_t at = 0; at < columns.size(); ++at) {
    if (columns[at] != no_column) continue;
    add_name(opening.names[at]);
    for (size_t row = 0; row < header_rows_.size(); ++row) {
      const bool has_row = row < opening.header_rows.size();
      header_rows_[row].push_back(
          has_row ? recast_cell(opening.header_rows[row][at], opening.dialect, dialect_) : "");
    }
  }
}

void Table::add_name(const std::string& name) {
  names_.push_back(name);
  name_index_.add(name);
}

// For each name, the table's column or no_column.
std::vector<size_t> Table::columns_of(const std::vector<std::string>& names) const {
  return names == names_ ? match_columns(names, names_) : name_index_.find(names);
}

void Table::set_dialect(const simd::Dialect& dialect) {
  for (std::vector<std::string>& row : header_rows_) {
    for (std::string& cell : row) cell = recast_cell(cell, dialect_, dialect);
  }
  dialect_ = dialect;
}

void Table::add_folder_columns() {
  if (!format_.folder_columns || run_.job().command == Command::compact || kind() == Format::Kind::lines ||
      !first_.has_text)
    return;
  folder_keys_ = find_folder_keys(*inputs_);
  if (kind() == Format::Kind::jsonl) {
    std::vector<bool> is_present;
    find_members(first_.first_row, folder_keys_, is_present);
    for (size_t key = 0; key < folder_keys_.size(); ++key) {
      if (!is_present[key]) added_keys_.push_back(folder_keys_[key]);
    }
  }
  if (kind() == Format::Kind::jsonl || folder_keys_.empty()) return;

  column_of_folder_key_ = columns_of(folder_keys_);
  // Without a header, --by names a folder after the column's position, and the files may still have that.
  const Sample sample = take_sample(run_.scan(), first_.dialect, first_.first_row, has_header() ? 0 : 1);
  const std::vector<std::string> values = folder_values(*inputs_, first_input_, folder_keys_);
  for (size_t key = 0; key < folder_keys_.size(); ++key) {
    size_t& column = column_of_folder_key_[key];
    for (size_t at = 0; !sample.rows.empty() && at < std::min(sample.rows[0].cells.size(), first_.width);
         ++at) {
      if (folder_keys_[key] == unnamed_column(at) &&
          cell_value(sample.rows[0].cells[at], first_.dialect) == values[key])
        column = at;
    }
    if (column != no_column) continue;
    column = column_count_++;
    added_keys_.push_back(folder_keys_[key]);
    if (!has_header()) continue;
    add_name(folder_keys_[key]);
    for (std::vector<std::string>& row : header_rows_) row.emplace_back();
    header_rows_.front().back() = cell_for(folder_keys_[key], dialect_);
  }
}

size_t Table::find_key(const std::string& name) const {
  const size_t named = columns_of({std::string(trimmed(name))}).front();
  if (named != no_column) return named;
  const size_t position = io::parse_number(name).value_or(0);
  if (position >= 1 && position <= column_count_) return position - 1;
  throw Error(Code::mismatch, path(first_input_), fmt::format("has no column '{}' to split by", name),
              has_header() ? "its columns are " + list_names(names_)
                           : fmt::format("give a position from 1 to {}, or pass --header", column_count_));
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
    key_names_.push_back(has_header() && !names_[key].empty() ? names_[key] : unnamed_column(key));
  }
}

void Table::choose_columns() {
  const Job& job = run_.job();
  for (size_t column = 0; column < column_count_; ++column) {
    if (job.drop_key && std::ranges::count(keys_, column) != 0) continue;
    written_.push_back(column);
    if (has_header()) columns_.push_back(names_[column]);
  }
  if (!job.source_column.empty()) {
    if (match_columns({job.source_column}, columns_).front() != no_column) {
      throw Error(Code::mismatch, path(first_input_), "already has a column '" + job.source_column + "'",
                  "give --source-column another name");
    }
    written_.push_back(source_column());
    if (has_header()) columns_.push_back(job.source_column);
  }
  if (width() == 0) throw Error(Code::usage, "--drop-key", "would leave no column");
  if (!dialect_.delimiter && width() > 1) {
    simd::Dialect wider = dialect_;
    wider.delimiter = ',';
    set_dialect(wider);
  }
  header_cells_.reserve(columns_.size());
  for (size_t at = 0; at < columns_.size(); ++at) {
    std::string cell = written_[at] == source_column() ? cell_for(job.source_column, dialect_)
                                                       : header_rows_.front()[written_[at]];
    header_cells_.push_back(job.target.empty() ? std::move(cell)
                                               : recast_cell(cell, dialect_, dialect_, true));
  }
}

// Makes the header and the layouts, once the columns and the dialect are settled.
void Table::compose() {
  header_.clear();
  for (const std::string& title : format_.keep_title ? first_.titles : std::vector<std::string>())
    header_.append(title).append(line_end());
  for (size_t row = 0; row < header_rows_.size() && !run_.job().drop_header; ++row) {
    for (size_t at = 0; at < written_.size(); ++at) {
      if (at != 0) header_ += delimiter_text(dialect_);
      header_ += row == 0                       ? header_cells_[at]
                 : written_[at] < column_count_ ? header_rows_[row][written_[at]]
                                                : "";
    }
    header_ += line_end();
  }
  written_at_.assign(column_count_ + 1, no_column);
  for (size_t at = 0; at < written_.size(); ++at) {
    if (written_[at] != no_column) written_at_[written_[at]] = at;
  }
  cached_layouts_.clear();
  first_layout_ = lay_out(first_);
  if (has_header()) return;
  Layout bare = *first_layout_;
  bare.preamble = {};
  bare.dialect.cr_ends_records = false;
  bare_layout_ = std::make_shared<const Layout>(std::move(bare));
}

std::string Table::bom_and_header() const { return std::string(has_bom() ? io::utf8_bom : "") + header_; }

std::vector<std::string> Table::constants(size_t input) const {
  std::vector<std::string> values = folder_values(*inputs_, input, folder_keys_);
  if (!run_.job().source_column.empty()) values.push_back(path(input));
  return values;
}

bool Table::drops(std::string_view text, const simd::Dialect& dialect) const {
  const BlankKind blank = blank_kind(text, dialect);
  return blank == BlankKind::blank_line ? !blank_lines_are_rows_
                                        : blank == BlankKind::empty_row && format_.drop_empty;
}

bool Table::is_trailer(std::string_view text) const {
  if (raw_ || kind() == Format::Kind::lines) return false;
  // Whoever passes --skip-last has counted such a line among the records to leave out.
  return text == std::string_view(&ctrl_z, 1) ||
         (kind() == Format::Kind::csv && format_.skip_last_records == 0 && is_row_count(text));
}

std::optional<bool> Table::is_utf8() const {
  if (earlier_encoding_) return earlier_encoding_->is_utf8;
  return encodings_.first_input(true)    ? true
         : encodings_.first_input(false) ? std::optional(false)
                                         : std::nullopt;
}

std::vector<Error> Table::find_other_encodings(const std::function<bool(size_t input)>& counts) const {
  std::vector<Error> errors;
  if (!earlier_encoding_ && !encodings_.first_input(false)) return errors;
  std::optional<KnownEncoding> wanted = earlier_encoding_;
  for (size_t input = 0; !wanted && input < inputs_->entries.size(); ++input) {
    if (encodings_.is_utf8(input) == true && counts(input)) wanted = {true, path(input)};
  }
  for (size_t input = 0; wanted && input < inputs_->entries.size(); ++input) {
    const std::optional<bool> is_utf8 = encodings_.is_utf8(input);
    if (!is_utf8 || *is_utf8 == wanted->is_utf8 || !counts(input)) continue;
    errors.push_back(
        wanted->is_utf8
            ? mixed_encodings(path(input), wanted->path)
            : Error(Code::mismatch, path(input), "is UTF-8, but " + wanted->path + " is not",
                    "write it somewhere else, or pass --encoding none to mix the bytes as they are"));
  }
  return errors;
}

void Table::require_one_encoding() const {
  const std::vector<Error> errors = find_other_encodings([](size_t) { return true; });
  if (!errors.empty()) throw Error(errors.front());
}

void Table::describe(Report& report) const {
  const std::string_view delimiter = delimiter_text(dialect_);
  report.inputs += inputs_->entries.size();
  report.header = has_header();
  report.columns = columns_;
  report.delimiter = delimiter.size() == 1 ? std::optional(delimiter[0]) : std::nullopt;
  report.delimiter_text = delimiter;
  report.quote = dialect_.quote;
  report.crlf = crlf_;
  const auto note = [&](const std::string& sentence) {
    if (std::ranges::count(report.notes, sentence) == 0) report.notes.push_back(sentence);
  };
  // count prints nothing but its number for a clean file, so that cron has nothing to mail.
  const bool says_the_usual = run_.job().command != Command::count;
  if (kind() == Format::Kind::jsonl && says_the_usual) note("JSON Lines");
  if (kind() == Format::Kind::csv && first_.has_text && says_the_usual) {
    note(fmt::format("delimiter {}, {}, {}", delimiter_name(dialect_.delimiter), counted(width(), "column"),
                     has_header() ? "a header" : "no header"));
  }
  if (!format_.quote && !format_.escape && kind() == Format::Kind::csv &&
      !describe_quoting(first_.dialect).empty())
    note(fmt::format("read with {}, as the first rows are uneven without", describe_quoting(first_.dialect)));
  if (first_.has_row_names) note("the rows have one cell more than the header, as R writes row names");
  if (!added_keys_.empty() && says_the_usual)
    note(fmt::format("took {} from the names of folders, which --no-folder-columns turns off",
                     list_names(added_keys_)));
}

void require_bytes(const Table& table) {
  if (table.has_bytes()) return;
  const bool is_alone = table.inputs().entries.size() == 1;
  throw Error(Code::bad_data, is_alone ? table.path(0) : "", is_alone ? "is empty" : "every input is empty",
              "nothing was written, since that is what a failed producer looks like");
}

}  // namespace cleave::engine
