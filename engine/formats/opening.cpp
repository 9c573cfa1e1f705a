#include "formats/opening.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/binary.h"
#include "formats/delimited/cells.h"
#include "formats/delimited/dialect/dialect.h"
#include "formats/delimited/dialect/quoting.h"
#include "formats/delimited/header/text_header.h"
#include "formats/delimited/header/titles.h"
#include "formats/delimited/non_rows.h"
#include "formats/delimited/record_errors.h"
#include "formats/json_lines/detect.h"
#include "io/buffer.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr size_t first_look_bytes = 32 * io::KiB;

// One attempt, on as much of the input as has been looked at.
class OpeningReader {
 public:
  OpeningReader(Cursor::Head head, const std::string& path, const Format& format,
                const Expectation& expectation, simd::ScanFunction scan)
      : head_(head),
        path_(path),
        format_(format),
        expectation_(expectation),
        scan_(scan),
        text_(head.bytes),
        stated_(stated_dialect(format)) {
    if (head.whole && format.kind != Format::Kind::lines && text_.ends_with(ctrl_z)) text_.pop_back();
    if (head.whole && !text_.empty() && !text_.ends_with('\n')) text_ += '\n';
  }

  // Nothing, if it takes more of the input to tell.
  std::optional<Opening> read() {
    opening_.bom = text_.starts_with(io::utf8_bom);
    if (opening_.bom) at_ = io::utf8_bom.size();
    skip_lines();
    if (!pass_comments()) return std::nullopt;
    const Sample sample = sample_from(at_);
    opening_.dialect = sample.dialect;
    if (!is_enough(sample.rows)) return std::nullopt;
    opening_.start = rest();
    opening_.start_is_whole = head_.whole;
    opening_.has_text = !head_.whole || leading_blank_bytes(rest()) < rest().size();
    if (sample.rows.empty() && opening_.has_text)
      throw record_never_ends(exit_state(rest()).in_quotes(), path_, position(at_));
    if (!sample.rows.empty()) opening_.crlf = ends_in_crlf(sample.rows.front());
    if (!std::ranges::all_of(sample.rows, &Row::is_blank)) read_header(sample.rows);
    // The BOM or the header may be all that there is, with a line end that only we have added.
    const bool bom_alone = opening_.bom && head_.bytes.size() == io::utf8_bom.size();
    opening_.preamble.size_bytes = bom_alone ? io::utf8_bom.size() : std::min(at_, head_.bytes.size());
    opening_.preamble.lines = lines_before(at_);
    return std::move(opening_);
  }

 private:
  std::string_view rest() const { return std::string_view(text_).substr(at_); }
  size_t offset_of(const Row& row) const { return static_cast<size_t>(row.record.data() - text_.data()); }

  uint64_t lines_before(size_t offset) const {
    uint64_t lines = 0;
    for (size_t at = 0; at < offset; at = end_of_line(text_, at)) ++lines;
    return lines;
  }

  Position position(size_t offset) const {
    return {opening_.preamble.records + 1, offset, lines_before(offset) + 1};
  }

  // Lines as an editor shows them: what is skipped need not have balanced quotes.
  std::string_view take_line() {
    const size_t begin = std::exchange(at_, end_of_line(text_, at_));
    ++opening_.preamble.records;
    return io::trimmed(std::string_view(text_).substr(begin, at_ - begin), "\r\n");
  }

  void read_sep_line() {
    std::string_view line = rest().substr(0, 8);
    line = line.substr(0, line.find_first_of("\r\n"));
    if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
    if (format_.kind != Format::Kind::csv || line.size() != 5 || !starts_with_sep(line)) return;
    if (line[4] == stated_.quote || line[4] == stated_.escape) return;
    if (!format_.delimiter && !stated_.delimiter) stated_.delimiter = line[4];
    take_line();
  }

  void skip_lines() {
    for (uint64_t& skipped = opening_.preamble.skipped_lines;
         skipped < format_.skip_lines && at_ < text_.size(); ++skipped) {
      take_line();
    }
    read_sep_line();
  }

  Sample sample_from(size_t offset) const {
    try {
      return DialectFinder(std::string_view(text_).substr(offset), head_.whole, path_, format_, stated_,
                           expectation_, scan_)
          .find();
    } catch (const Error& error) {
      if (!error.position().byte) throw;
      const size_t at = offset + *error.position().byte;
      throw io::located(error, path_, {.byte = at, .line = lines_before(at) + 1});
    }
  }

  void add_title(std::string_view line) {
    const bool is_blank = trimmed(line).empty();
    ++(is_blank ? opening_.preamble.blank_lines : opening_.preamble.title_lines);
    if (!is_blank || !opening_.titles.empty()) opening_.titles.emplace_back(line);
  }

  // False, if it takes more of the input to tell.
  bool pass_comments() {
    constexpr size_t most_unmarked = 100;
    if (format_.kind != Format::Kind::csv || format_.skip_lines) return true;
    const Comments comments = find_comments(rest());
    if (comments.count == 0 || (!comments.is_marked && comments.count >= most_unmarked)) return true;
    const Sample body = sample_from(at_ + comments.end);
    if (!head_.whole && body.rows.size() < 8 && text_.size() <= format_.max_record_bytes) return false;
    const auto first_filled = std::ranges::find_if_not(body.rows, &Row::is_blank);
    const Rows rows(first_filled, body.rows.end());
    if (rows.empty() && !comments.is_marked) return true;
    const size_t end =
        at_ + (ends_in_header(comments, rows, body.dialect) ? comments.last_begin : comments.end);
    has_comment_header_ = end != at_ + comments.end;
    while (at_ < end) add_title(take_line());
    return true;
  }

  // Whether the last comment is the header, as in VCF. Throws if it could as well be a row.
  bool ends_in_header(const Comments& comments, Rows body, simd::Dialect dialect) const {
    const size_t begin = at_ + comments.last_begin;
    if (body.empty()) dialect = sample_from(begin).dialect;
    Sample last = take_sample(scan_, dialect, std::string_view(text_).substr(begin), 33);
    if (last.rows.empty()) return false;
    if (is_known(last.rows[0], dialect)) return true;
    const size_t width = last.rows[0].cells.size();
    last.rows[0].cells[0] = io::trimmed(last.rows[0].cells[0], "# ");
    if (body.empty()) return width > 1 && weigh_text_header(last.rows[0], {}, dialect) == Evidence::header;
    if (is_known(body[0], dialect) || weigh_header(body, dialect) == Evidence::header) return false;
    if (width != usual_width(body))
      return width > 1 && weigh_text_header(last.rows[0], {}, dialect) == Evidence::header;
    if (width == 1 && comments.is_marked) return false;
    if (format_.header == true) return true;
    // "# exported on Monday, 2020" is a sentence that happens to hold the delimiter.
    const auto has_type = [&](std::string_view cell) { return is_typed(kind_of(cell, dialect)); };
    const bool may_be_names =
        std::ranges::none_of(last.rows[0].cells, has_type) || counts_up(last.rows[0], dialect);
    if (may_be_names && weigh_header(last.rows, dialect) == Evidence::header) return format_.header != false;
    throw Error(Code::bad_data, path_, "this line starts with #, but it also has the cells of a row",
                fmt::format("pass --skip {} to leave out the lines that start so, or --skip 0 to keep them",
                            lines_before(at_ + comments.end)),
                {.line = lines_before(begin) + 1});
  }

  bool is_enough(Rows rows) const {
    const bool is_past_blanks = leading_blank_bytes(rest()) < rest().size() / 2;
    const uint64_t header_rows = format_.header_rows.value_or(1);
    if (head_.whole || (rows.size() >= 7 + header_rows && is_past_blanks) ||
        (rows.size() > header_rows && rest().size() >= 2 * io::MiB))
      return true;
    if (rest().size() <= format_.max_record_bytes && at_ <= format_.max_record_bytes) return false;
    if (rows.empty()) throw record_too_long(exit_state(rest()).in_quotes(), format_, path_, position(at_));
    return true;
  }

  // Also refuses the signs of a wrong dialect, as the scan of the rows will.
  simd::State exit_state(std::string_view text) const {
    std::vector<uint64_t> ends(text.size() / 64 + 1);
    simd::State state;
    const simd::Summary summary = scan_(opening_.dialect, state, text, ends.data(), nullptr);
    if (first_wrong_sign(summary, format_) != simd::nowhere)
      throw wrong_dialect(summary, path_, position(at_));
    return state;
  }

  bool ends_in_crlf(const Row& row) const {
    const std::string_view text = record_text(row.record, opening_.dialect);
    return row.record.ends_with("\r\n") && row.record.size() - text.size() == 2 &&
           row.record.end() <= text_.data() + head_.bytes.size();
  }

  void pass(const Row& row) {
    exit_state(row.record);
    at_ = offset_of(row) + row.record.size();
    if (row.record.ends_with('\r') && rest().starts_with('\n')) ++at_;
    ++opening_.preamble.records;
  }

  bool is_known(const Row& row, const simd::Dialect& dialect) const {
    return expectation_.is_known_header && expectation_.is_known_header(values_of(row, dialect));
  }
  bool is_known(const Row& row) const { return is_known(row, opening_.dialect); }

  // The number of title lines and blank lines above the first record.
  size_t count_titles(Rows rows) const {
    const auto blanks = static_cast<size_t>(std::ranges::find_if_not(rows, &Row::is_blank) - rows.begin());
    const size_t titles = count_title_like(rows);
    if (format_.skip_lines || format_.header == false || titles == blanks || titles == rows.size())
      return blanks;
    const Row& first = rows[blanks];
    if (is_known(first)) return blanks;
    if (is_known(rows[titles])) return titles;
    if (starts_a_table(rows.subspan(titles), opening_.dialect)) return titles;
    const Evidence as_they_stand = weigh_header(rows.subspan(blanks), opening_.dialect);
    const bool is_full_width = first.cells.size() == rows[titles].cells.size();
    if (as_they_stand == Evidence::data && is_full_width) return blanks;
    if (is_full_width &&
        (format_.header == true || (as_they_stand == Evidence::header && first.cells.size() == 2))) {
      return blanks;
    }
    throw Error(
        Code::bad_data, path_, "this line has only one cell, so it may be a title",
        fmt::format("if every file starts so, pass --skip {} to leave it out; or pass --skip {} to keep it{}",
                    lines_before(offset_of(rows[titles])), lines_before(at_),
                    is_full_width ? "" : "; for a file of one column, pass --delimiter none"),
        {.line = lines_before(offset_of(first)) + 1});
  }

  void refuse_second_header(Rows rows) const {
    if (format_.header_rows || format_.header == false) return;
    if (has_units(rows, opening_.dialect)) {
      const uint64_t above = lines_before(offset_of(rows[1]));
      throw Error(Code::bad_data, path_, "this looks like a second row of the header, such as units",
                  fmt::format("pass --header-rows 2 to repeat it in each part, --header-rows 1 if it is a "
                              "row, or --skip {} if it is the real header",
                              above),
                  {.line = above + 1});
    }
    if (format_.header || format_.skip_lines || is_known(rows[0])) return;
    if (const std::optional<size_t> rival = find_rival_header(rows, opening_.dialect)) {
      const uint64_t above = lines_before(offset_of(rows[*rival]));
      throw Error(
          Code::bad_data, path_, "this looks more like the header than the first record does",
          fmt::format("pass --skip {} to leave out what is above it, or --skip 0 to keep that", above),
          {.line = above + 1});
    }
  }

  void read_header(Rows rows) {
    const bool is_csv = format_.kind == Format::Kind::csv;
    const size_t titles = count_titles(rows);
    const Rows table = rows.subspan(titles);
    if (is_csv) {
      refuse_second_header(table);
      opening_.evidence = has_comment_header_ || is_known(table[0]) ? Evidence::header
                                                                    : weigh_header(table, opening_.dialect);
    }
    opening_.crlf = ends_in_crlf(table[0]);
    const bool has_header = format_.header.value_or(is_csv && opening_.evidence != Evidence::data);
    const Row* header = has_header ? table.data() : nullptr;
    const Rows below = has_header ? pass_header(rows.first(titles), table) : table;
    if (!has_header) opening_.width = usual_width(rows);
    opening_.row_width = has_header && below.size() > 1 ? usual_width(below) : opening_.width;
    opening_.kinds = column_kinds(below, opening_.width, opening_.dialect, header);
    if (!below.empty()) opening_.first_row = below[0].record;
    const auto has_name = [&](const Row& row) {
      return row.is_blank() || row.cells.size() == opening_.width + 1;
    };
    const auto ends_filled = [](const Row& row) { return !row.cells.back().empty(); };
    opening_.has_row_names = opening_.row_width == opening_.width + 1 &&
                             std::ranges::all_of(below, has_name) && std::ranges::any_of(below, ends_filled);
  }

  // Returns the rows below it.
  Rows pass_header(Rows titles, Rows table) {
    for (const Row& title : titles) {
      add_title(record_text(title.record, opening_.dialect));
      pass(title);
    }
    opening_.width = table[0].cells.size();
    opening_.names = values_of(table[0], opening_.dialect);
    size_t passed = std::min<size_t>(format_.header_rows.value_or(1), table.size());
    for (const Row& row : table.first(passed)) {
      if (row.record.size() > format_.max_record_bytes)
        throw record_too_long(false, format_, path_, position(at_));
      if (row.cells.size() > opening_.width)
        throw Error(Code::bad_data, path_, "this row of the header has more cells than its first",
                    "check --header-rows", position(at_));
      pass(row);
      opening_.header_rows.emplace_back(row.cells.begin(), row.cells.end()).resize(opening_.width);
    }
    if (!format_.header_rows && format_.kind == Format::Kind::csv && !expectation_.is_earlier_part &&
        has_underline(table)) {
      pass(table[passed++]);
      ++opening_.preamble.underlines;
    }
    return table.subspan(passed);
  }

  Cursor::Head head_;
  const std::string& path_;
  const Format& format_;
  const Expectation& expectation_;
  simd::ScanFunction scan_;
  std::string text_;
  simd::Dialect stated_;
  size_t at_ = 0;
  bool has_comment_header_ = false;
  Opening opening_;
};

}  // namespace

bool starts_with_sep(std::string_view line) { return folded_name(line.substr(0, 4)) == "sep="; }

std::optional<simd::Dialect> requoted(const Opening& opening, const simd::Dialect& other,
                                      simd::ScanFunction scan) {
  simd::Dialect dialect = other;
  dialect.delimiter = opening.dialect.delimiter;
  dialect.cr_ends_records = opening.dialect.cr_ends_records;
  const Sample sample = take_sample(scan, dialect, opening.start, 100);
  return fits_unasked(sample, opening.start, opening.start_is_whole) ? std::optional(dialect) : std::nullopt;
}

Opening read_opening(Cursor& cursor, const std::string& path, const Format& format,
                     const Expectation& expectation, simd::ScanFunction scan) {
  const Cursor::Head first_look = cursor.peek(first_look_bytes);
  refuse_binary(first_look.bytes, path, format);
  if (format.kind == Format::Kind::jsonl && !format.skip_lines) refuse_other_json(first_look, 100, path);
  for (size_t look_bytes = first_look_bytes;;
       look_bytes += std::min<uint64_t>(3 * look_bytes, format.max_record_bytes / 2 + first_look_bytes)) {
    if (auto opening = OpeningReader(cursor.peek(look_bytes), path, format, expectation, scan).read()) {
      return std::move(*opening);
    }
  }
}

}  // namespace cleave::engine
