// Fits each input to the table.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "io/text.h"
#include "sniff/binary.h"
#include "sniff/delimiter.h"
#include "sniff/json.h"
#include "table/cells.h"
#include "table/columns.h"
#include "table/table.h"

namespace cleave::engine {

std::shared_ptr<const Layout> Table::fit(Cursor& cursor, size_t input) const {
  if (raw_) return bare_layout_;
  // The first input made the table, and must not be read another way when a second pass comes to it.
  if (auto known = input == first_input_ ? nullptr : recall(cursor)) return known;
  require_same_kind(cursor, input);
  if (!has_header() && input != first_input_ && starts_like_a_row(cursor)) {
    refuse_binary(cursor.peek(512).bytes, path(input));
    return bare_layout_;
  }
  std::optional<Opening> later;
  const Opening& opening = input == first_input_ ? first_ : later.emplace(read(cursor, input));
  if (!opening.has_text) {
    // Blank lines alone: with no header above them, they are rows of no table that has one.
    Opening blank = first_;
    blank.preamble = opening.preamble;
    blank.dialect.cr_ends_records = opening.dialect.cr_ends_records;
    if (has_header()) blank.preamble.size_bytes = cursor.peek(SIZE_MAX - 1).bytes.size();
    return lay_out(blank);
  }
  require_fit(opening, input);
  std::shared_ptr<const Layout> layout = lay_out(opening);
  if (has_header() && inputs_.entries.size() > 1) {
    constexpr size_t most_known = 32;
    // A CR ends the header only if no LF follows, so there the next byte belongs to what is compared.
    const std::string_view start = cursor.peek(opening.preamble.size_bytes + 1).bytes;
    const std::string_view preamble = start.substr(0, opening.preamble.size_bytes);
    const bool is_ended =
        preamble.ends_with('\n') || (preamble.ends_with('\r') && start.size() > preamble.size());
    const std::lock_guard lock(mutex_);
    if (is_ended)
      known_starts_.push_front({std::string(preamble.ends_with('\n') ? preamble : start), layout});
    if (known_starts_.size() > most_known) known_starts_.pop_back();
  }
  return layout;
}

// Thousands of files start with the very same bytes, and need only be compared.
std::shared_ptr<const Layout> Table::recall(Cursor& cursor) const {
  std::unique_lock lock(mutex_);
  size_t longest = 0;
  for (const KnownStart& known : known_starts_) longest = std::max(longest, known.preamble.size());
  if (longest == 0) return nullptr;
  lock.unlock();
  const std::string_view start = cursor.peek(longest).bytes;
  lock.lock();
  for (const KnownStart& known : known_starts_) {
    if (start.starts_with(known.preamble)) return known.layout;
  }
  return nullptr;
}

void Table::require_same_kind(Cursor& cursor, size_t input) const {
  const Cursor::Head head = cursor.peek(64);
  const bool is_blank =
      head.whole && head.bytes.find_first_not_of("\r\n\xEF\xBB\xBF") == std::string_view::npos;
  if (run_.job().format.kind || is_blank || sniff_kind(cursor, path(input)) == format_.kind) return;
  throw Error(Code::mismatch, path(input),
              fmt::format("is {}JSON Lines, unlike {}", format_.kind == Format::Kind::jsonl ? "not " : "",
                          path(first_input_)),
              "leave one out with --exclude, or say what both are with --format");
}

// The like for a table without a header: one look at the first record, instead of weighing a sample.
bool Table::starts_like_a_row(Cursor& cursor) const {
  const std::string_view start = cursor.peek(1024).bytes;
  const bool may_hide_delimiter = format_.kind == Format::Kind::csv && first_.width == 1;
  if (format_.skip_lines || may_hide_delimiter || start.starts_with(io::utf8_bom)) return false;
  const Sample sample =
      take_sample(run_.scan(), bare_layout_->dialect, start.substr(0, start.find('\n') + 1), 1);
  if (sample.rows.empty() || sample.rows[0].cells.size() != first_.width) return false;
  const Row& row = sample.rows[0];
  if (record_text(row.record, sample.dialect).find('\r') != std::string_view::npos) return false;
  if (format_.kind != Format::Kind::csv) return true;
  if (starts_with_sep(start)) return false;
  if (format_.header == false) return true;
  for (size_t column = 0; column < first_.kinds.size(); ++column) {
    if (is_typed(first_.kinds[column]) && kind_of(row.cells[column], sample.dialect) == ValueKind::text)
      return false;
  }
  return true;
}

void Table::require_fit(const Opening& opening, size_t input) const {
  const std::string& first = path(first_input_);
  const auto refuse = [&](const std::string& cause, const char* advice) {
    throw Error(Code::mismatch, path(input), cause, advice);
  };
  if (!has_header()) {
    if (!opening.names.empty()) {
      refuse(fmt::format("seems to start with a header, but {} has none", first),
             "pass --header or --no-header");
    }
    if (opening.dialect.delimiter != first_.dialect.delimiter || opening.width != first_.width) {
      refuse(fmt::format("has {} columns with delimiter {}, but {} has {} with {}", opening.width,
                         delimiter_name(opening.dialect.delimiter), first, first_.width,
                         delimiter_name(first_.dialect.delimiter)),
             "without headers, columns cannot be matched; leave it out with --exclude");
    }
    return;
  }
  if (opening.names.empty()) {
    refuse(fmt::format("starts with data, but {} starts with a header", first),
           "give it the header too, or pass --no-header if no file has one");
  }
  const size_t extra = unmatched_columns(match_columns(names_, opening.names), opening.names.size()).size();
  if (extra == 0 && (opening.names.size() == names_.size() || run_.job().union_columns)) return;
  if (run_.job().union_columns)
    throw Error(Code::changed, path(input), "its header changed while it was read", "run again");
  const bool may_be_rows =
      !format_.header && first_.evidence == Evidence::only_text && extra * 2 > opening.names.size();
  refuse(fmt::format("its columns differ from those of {}: it {}", first,
                     describe_difference(names_, opening.names)),
         may_be_rows ? "if these files have no header, pass --no-header; to take all columns, pass --union"
                     : "to take all columns, pass --union");
}

std::shared_ptr<const Layout> Table::lay_out(const Opening& opening) const {
  std::vector<size_t> in_order(std::max(names_.size(), first_.width));
  std::iota(in_order.begin(), in_order.end(), 0);
  const std::vector<size_t> cells = has_header() ? match_columns(names_, opening.names) : in_order;
  Layout layout{opening.dialect, opening.preamble, opening.width, opening.row_width, cells != in_order};
  layout.rewrites_cells = layout.other_columns || opening.dialect.delimiter != dialect_.delimiter ||
                          written_.size() != cells.size() || !run_.job().source_column.empty();
  for (const size_t column : written_) layout.cell_of_column.push_back(cells[column]);
  for (const size_t column : keys_) layout.cell_of_key.push_back(cells[column]);
  return std::make_shared<const Layout>(std::move(layout));
}

}  // namespace cleave::engine
