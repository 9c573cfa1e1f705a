// Fits each input to the table.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "formats/binary.h"
#include "formats/characters.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/dialect/delimiter.h"
#include "formats/delimited/dialect/quoting.h"
#include "formats/delimited/header/names.h"
#include "formats/json_lines/detect.h"
#include "io/text.h"
#include "simd/classes.h"
#include "table/columns.h"
#include "table/table.h"

namespace cleave::engine {
namespace {

// How much of an input is searched for quoting of its own. Among thousands, more would slow the job by a
// tenth.
size_t quoting_sample_bytes(const Inputs& inputs) {
  return inputs.entries.size() > 4096 ? 512 : 32 * io::KiB;
}

// Whether the line under a header could be its underline or its units.
bool may_extend_header(std::string_view below, bool has_typed_column) {
  if (below.size() > 1 && (below[0] == '-' || below[0] == '=' || below[0] == '"') && !is_digit(below[1]) &&
      !is_letter(below[1]))
    return true;
  const auto found = std::ranges::find_if(below, [](char byte) { return is_digit(byte) || byte == '\n'; });
  return has_typed_column && found != below.end() && *found == '\n';
}

}  // namespace

std::shared_ptr<const Layout> Table::fit(Cursor& cursor, size_t input) const {
  if (raw_) return bare_layout_;
  // The first input made the table, and must not be read another way when a second pass comes to it.
  const bool is_first = input == first_input_;
  if (auto known = is_first ? nullptr : find_cached_layout(cursor)) return known;
  require_same_kind(cursor, input);
  if (!has_header() && !is_first && starts_like_a_row(cursor)) {
    refuse_binary(cursor.peek(1024).bytes, path(input), format_);
    if (kind() == Format::Kind::jsonl)
      refuse_other_json(cursor.peek(quoting_sample_bytes(*inputs_)), 1, path(input));
    return bare_layout_;
  }
  std::optional<Opening> later;
  const Opening& opening = is_first ? first_ : later.emplace(read_later(cursor, input));
  require_nothing_lost(opening, input);
  if (!opening.has_text) {
    // Blank lines alone: with no header above them, they are rows of no table that has one.
    Layout blank = *first_layout_;
    blank.preamble = opening.preamble;
    blank.dialect.cr_ends_records = opening.dialect.cr_ends_records;
    if (has_header()) blank.preamble.size_bytes = cursor.peek(SIZE_MAX - 1).bytes.size();
    return std::make_shared<const Layout>(std::move(blank));
  }
  if (!is_first) require_fit(opening, input);
  if (is_first && bom_) encodings_.look_at(input, 0, io::utf8_bom);
  const std::shared_ptr<const Layout> layout = is_first ? first_layout_ : lay_out(opening);
  if (has_header() && inputs_->entries.size() > 1) cache_layout(cursor, opening, layout);
  return layout;
}

void Table::cache_layout(Cursor& cursor, const Opening& opening,
                         const std::shared_ptr<const Layout>& layout) const {
  constexpr size_t most_known = 32;
  // A CR ends the header only if no LF follows, so there the next byte belongs to what is compared.
  const std::string_view start = cursor.peek(opening.preamble.size_bytes + 1).bytes;
  const std::string_view preamble = start.substr(0, opening.preamble.size_bytes);
  // Quoting other than the table's needs evidence in each file.
  if (!states_quoting() &&
      !(quotes_alike(opening.dialect, first_.dialect) && quotes_alike(opening.dialect, dialect_)))
    return;
  if (opening.first_row.empty() || !(preamble.ends_with('\n') || preamble.ends_with('\r'))) return;
  CachedLayout known{std::string(preamble.ends_with('\n') ? preamble : start), layout};
  const std::lock_guard lock(mutex_);
  std::erase_if(cached_layouts_, [&](const CachedLayout& other) {
    return other.preamble == known.preamble && other.layout->dialect == layout->dialect;
  });
  cached_layouts_.push_front(std::move(known));
  if (cached_layouts_.size() > most_known) cached_layouts_.pop_back();
}

// Thousands of files start with the very same bytes, and need little more than to be compared.
std::shared_ptr<const Layout> Table::find_cached_layout(Cursor& cursor) const {
  std::unique_lock lock(mutex_);
  size_t longest = 0;
  for (const CachedLayout& known : cached_layouts_) longest = std::max(longest, known.preamble.size());
  if (longest == 0) return nullptr;
  lock.unlock();
  const std::string_view start = cursor.peek(longest + quoting_sample_bytes(*inputs_)).bytes;
  lock.lock();
  for (const CachedLayout& known : cached_layouts_) {
    if (!start.starts_with(known.preamble)) continue;
    const Layout& layout = *known.layout;
    const std::string_view below = start.substr(layout.preamble.size_bytes, quoting_sample_bytes(*inputs_));
    if ((format_.header_rows || !may_extend_header(below, !layout.header_to_detect.empty())) &&
        has_quoting(below, layout.dialect))
      return known.layout;
  }
  return nullptr;
}

bool Table::has_quoting(std::string_view start, const simd::Dialect& dialect) const {
  const bool is_stated = kind() != Format::Kind::csv ||
                         (format_.quote && (format_.escape != '\\' || format_.escapes_only_in_quotes));
  return is_stated || is_plainly_quoted_as(start, dialect);
}

void Table::require_same_kind(Cursor& cursor, size_t input) const {
  const Cursor::Head head = cursor.peek(64);
  const bool is_blank =
      head.whole && head.bytes.find_first_not_of(" \t\r\n\x1A\xEF\xBB\xBF") == std::string_view::npos;
  if (run_.job().format.kind || is_blank || sniff_kind(cursor, path(input)) == format_.kind) return;
  refuse_binary(cursor.peek(1024).bytes, path(input), format_);
  throw Error(Code::mismatch, path(input),
              fmt::format("is {}JSON Lines, unlike {}", format_.kind == Format::Kind::jsonl ? "not " : "",
                          path(first_input_)),
              "leave one of them out with --exclude");
}

// What find_cached_layout() is for a table without a header: one look at the first record, instead of
// weighing a sample.
bool Table::starts_like_a_row(Cursor& cursor) const {
  const std::string_view start = cursor.peek(std::max<size_t>(quoting_sample_bytes(*inputs_), 1024)).bytes;
  const bool may_hide_delimiter = format_.kind == Format::Kind::csv && first_.width == 1;
  const bool may_lend_quoting = !states_quoting() && !quotes_alike(first_.dialect, dialect_);
  if (format_.skip_lines || may_hide_delimiter || may_lend_quoting || start.starts_with(io::utf8_bom) ||
      start.starts_with('#'))
    return false;
  const Sample sample =
      take_sample(run_.scan(), bare_layout_->dialect, start.substr(0, start.find('\n') + 1), 1);
  if (sample.rows.empty() || sample.rows[0].cells.size() != first_.width) return false;
  const Row& row = sample.rows[0];
  if (record_text(row.record, sample.dialect).find('\r') != std::string_view::npos) return false;
  if (format_.kind != Format::Kind::csv) return true;
  if (starts_with_sep(start) || !has_quoting(start, sample.dialect)) return false;
  if (format_.header == false) return true;
  for (size_t column = 0; column < first_.kinds.size(); ++column) {
    if (is_typed(first_.kinds[column]) && kind_of(row.cells[column], sample.dialect) == ValueKind::text)
      return false;
  }
  return std::ranges::any_of(first_.kinds, is_typed) ||
         std::ranges::none_of(values_of(row, sample.dialect), name_score);
}

void Table::require_nothing_lost(const Opening& opening, size_t input) const {
  const bool is_kept = format_.keep_title && opening.titles == first_.titles;
  if (!run_.job().delete_source || opening.preamble.title_lines == 0 || is_kept) return;
  const uint64_t above = opening.preamble.lines - opening.preamble.underlines - opening.header_rows.size();
  throw Error(Code::bad_data, path(input),
              format_.keep_title
                  ? fmt::format("its title lines differ from those of {}, so removing it would lose them",
                                path(first_input_))
                  : "has title or comment lines, which would be lost with it",
              fmt::format("if every file starts so, pass --skip {0} to drop them{1}", above,
                          format_.keep_title ? "" : " or --keep-title to keep them"),
              {.line = 1});
}

void Table::require_fit(const Opening& opening, size_t input) const {
  const std::string& first = path(first_input_);
  const auto refuse = [&](const std::string& cause, const char* advice) {
    throw Error(Code::mismatch, path(input), cause, advice);
  };
  // Converting to another dialect would turn \N into N. The first file may use escapes too, beyond its
  // sample.
  if (escapes_everywhere(opening.dialect) && !escapes_everywhere(first_.dialect) && !format_.escape)
    refuse(fmt::format("has backslash escapes, but {} shows none", first),
           R"(if all have them, pass --escape '\')");
  if (has_header() && !opening.names.empty()) return require_same_columns(opening, input);
  if (has_header())
    refuse(fmt::format("starts with data, but {} starts with a header", first),
           "give it the header too, or leave it out with --exclude");
  if (!opening.names.empty())
    refuse(fmt::format("seems to start with a header, but {} has none", first),
           "give both the header, or leave one out with --exclude");
  if (opening.dialect.delimiter != first_.dialect.delimiter || opening.width != first_.width) {
    refuse(fmt::format("has {} columns with delimiter {}, but {} has {} with {}", opening.width,
                       delimiter_name(opening.dialect.delimiter), first, first_.width,
                       delimiter_name(first_.dialect.delimiter)),
           "without headers, columns cannot be matched; leave it out with --exclude");
  }
}

void Table::require_same_columns(const Opening& opening, size_t input) const {
  const std::string& first = path(first_input_);
  const std::vector<size_t> cells = match_columns(names_, opening.names);
  const std::vector<size_t> extra = unmatched_columns(cells, opening.names.size());
  std::vector<std::string> wanted;
  bool lacks_some = false;
  for (size_t column = 0; column < cells.size(); ++column) {
    const bool is_needed = std::ranges::count(column_of_folder_key_, column) == 0;
    lacks_some = lacks_some || (is_needed && cells[column] == no_column);
    if (is_needed || cells[column] != no_column) wanted.push_back(names_[column]);
    for (size_t row = 1;
         cells[column] != no_column && row < std::min(header_rows_.size(), opening.header_rows.size());
         ++row) {
      if (trimmed(cell_value(opening.header_rows[row][cells[column]], opening.dialect)) ==
          trimmed(cell_value(header_rows_[row][column], dialect_)))
        continue;
      throw Error(Code::mismatch, path(input),
                  fmt::format("row {} of its header differs from that of {} under '{}'", row + 1, first,
                              names_[column]),
                  "its values may be in other units; leave it out with --exclude");
    }
  }
  const bool names_are_utf8 = std::ranges::all_of(opening.names, io::is_utf8);
  if (names_are_utf8 != std::ranges::all_of(first_.names, io::is_utf8) && format_.encoding.empty() &&
      (!extra.empty() || lacks_some)) {
    const std::vector<std::string>& valid = names_are_utf8 ? opening.names : first_.names;
    if (!std::ranges::all_of(valid, simd::is_ascii))
      throw names_are_utf8 ? mixed_encodings(first, path(input)) : mixed_encodings(path(input), first);
  }
  if (extra.empty() && (!lacks_some || run_.job().union_columns)) return;
  if (run_.job().union_columns)
    throw Error(Code::changed, path(input), "its header changed while it was read", "run again");
  // A file that shares no column is seldom the same table.
  throw Error(Code::mismatch, path(input),
              fmt::format("its columns differ from those of {}: it {}", first,
                          describe_difference(wanted, opening.names)),
              extra.size() < opening.names.size() ? "to take all columns, pass --union"
                                                  : "leave it out with --exclude");
}

std::shared_ptr<const Layout> Table::lay_out(const Opening& opening) const {
  std::vector<size_t> cells(column_count_, no_column);
  std::iota(cells.begin(), cells.begin() + static_cast<ptrdiff_t>(first_.width), 0);
  if (has_header()) cells = match_columns(names_, opening.names);
  for (size_t key = 0; key < column_of_folder_key_.size(); ++key) {
    if (size_t& cell = cells[column_of_folder_key_[key]]; cell == no_column) cell = first_constant + key;
  }
  cells.push_back(first_constant + folder_keys_.size());

  Layout layout{opening.dialect, opening.preamble, opening.width, opening.row_width};
  layout.cell_of_column.reserve(written_.size());
  bool is_in_order = written_.size() == opening.width;
  for (const size_t column : written_) {
    const size_t cell = column == no_column ? no_column : cells[column];
    is_in_order = is_in_order && cell == layout.cell_of_column.size();
    layout.cell_of_column.push_back(cell);
  }
  for (const size_t column : keys_) layout.cell_of_key.push_back(cells[column]);
  layout.other_columns = !std::ranges::is_sorted(layout.cell_of_column) ||
                         std::ranges::count(layout.cell_of_column, no_column) != 0;
  layout.rewrites_cells = kind() != Format::Kind::csv
                              ? !folder_keys_.empty()
                              : !is_in_order || opening.dialect.delimiter != dialect_.delimiter ||
                                    !quotes_alike(opening.dialect, dialect_);
  if (std::ranges::any_of(opening.kinds, is_typed) || std::ranges::any_of(first_.kinds, is_typed))
    layout.header_to_detect = opening.names;
  return std::make_shared<const Layout>(std::move(layout));
}

}  // namespace cleave::engine
