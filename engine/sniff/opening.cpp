#include "sniff/opening.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/buffer.h"
#include "io/text.h"
#include "simd/bits.h"
#include "sniff/binary.h"
#include "sniff/delimiter.h"
#include "table/cells.h"
#include "table/record_errors.h"

namespace cleave::engine {
namespace {

constexpr size_t first_look_bytes = 32 * io::KiB;
constexpr size_t rows_sampled = 100;
constexpr size_t most_leading_breaks = 100'000;

std::optional<char> unless_none(std::optional<char> character) {
  return character == Format::none ? std::nullopt : character;
}

simd::Dialect stated_dialect(const Format& format) {
  if (format.kind != Format::Kind::csv) return {};
  const char quote = format.quote.value_or('"');
  // A quote that escapes itself is the usual doubling.
  return {unless_none(format.delimiter), unless_none(quote),
          format.escape == quote ? std::nullopt : unless_none(format.escape)};
}

// One attempt, on as much of the input as has been looked at.
class OpeningReader {
 public:
  OpeningReader(Cursor::Head head, const std::string& path, const Format& format,
                const Expectation& expectation, simd::ScanFunction scan)
      : head_(head), path_(path), format_(format), expectation_(expectation), scan_(scan), text_(head.bytes) {
    if (head.whole && !text_.empty() && !text_.ends_with('\n')) text_ += '\n';
    opening_.dialect = stated_dialect(format);
  }

  // Nothing, if it takes more of the input to tell.
  std::optional<Opening> read() {
    opening_.bom = text_.starts_with(io::utf8_bom);
    if (opening_.bom) at_ = io::utf8_bom.size();
    skip_lines();
    const Sample sample = sample_records();
    if (!is_enough(sample.rows)) return std::nullopt;
    opening_.dialect = sample.dialect;
    opening_.has_text = !head_.whole || leading_breaks() < rest().size();
    if (sample.rows.empty() && opening_.has_text) throw unended_first_record();
    refuse_escaped_breaks(sample);
    if (!sample.rows.empty()) opening_.crlf = ends_in_crlf(sample.rows.front());
    if (!std::ranges::all_of(sample.rows, &Row::is_blank)) read_header(sample.rows);
    // The BOM or the header may be all that there is, with a line end that only we have added.
    const bool bom_alone = opening_.bom && head_.bytes.size() == io::utf8_bom.size();
    opening_.preamble.size_bytes = bom_alone ? io::utf8_bom.size() : std::min(at_, head_.bytes.size());
    return opening_;
  }

 private:
  std::string_view rest() const { return std::string_view(text_).substr(at_); }
  Position position() const { return {opening_.preamble.records + 1, at_}; }

  // Blank lines at the top must not crowd the header out of the sample.
  size_t leading_breaks() const {
    return std::min({rest().find_first_not_of("\r\n"), rest().size(), most_leading_breaks});
  }

  // Lines as an editor shows them: what is skipped need not have balanced quotes.
  void skip_line() {
    const size_t end = std::min(text_.find_first_of("\r\n", at_), text_.size() - 1);
    at_ = end + (text_.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    ++opening_.preamble.records;
  }

  void read_sep_line() {
    std::string_view line = rest().substr(0, 8);
    line = line.substr(0, line.find_first_of("\r\n"));
    if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
    if (format_.kind != Format::Kind::csv || line.size() != 5 || !starts_with_sep(line)) return;
    if (line[4] == opening_.dialect.quote || line[4] == opening_.dialect.escape) return;
    if (!format_.delimiter) opening_.dialect.delimiter = line[4];
    skip_line();
  }

  void skip_lines() {
    for (uint64_t& skipped = opening_.preamble.skipped_lines;
         skipped < format_.skip_lines && at_ < text_.size(); ++skipped) {
      skip_line();
    }
    read_sep_line();
  }

  Sample sample_with(std::optional<char> delimiter) const {
    simd::Dialect dialect = opening_.dialect;
    dialect.delimiter = delimiter;
    dialect.cr_ends_records = rest().find('\r') != std::string_view::npos;
    if (dialect.cr_ends_records) {
      const Sample first = take_sample(scan_, dialect, rest(), 1);
      const size_t size = first.rows.empty() ? 0 : first.rows[0].record.size();
      dialect.cr_ends_records =
          size != 0 && rest()[size - 1] == '\r' && size < rest().size() && rest()[size] != '\n';
    }
    return take_sample(scan_, dialect, rest(), rows_sampled + leading_breaks());
  }

  Sample sample_records() const {
    if (format_.kind != Format::Kind::csv || format_.delimiter || opening_.dialect.delimiter) {
      return sample_with(opening_.dialect.delimiter);
    }
    const Sampler sampler = [this](std::optional<char> delimiter) {
      const bool is_taken =
          delimiter && (delimiter == opening_.dialect.quote || delimiter == opening_.dialect.escape);
      const bool is_absent = delimiter && rest().find(*delimiter) == std::string_view::npos;
      return is_taken || is_absent ? Sample{} : sample_with(delimiter);
    };
    // A header that the table knows settles it, however uneven the rows are.
    for (const char delimiter : expectation_.is_known_header ? usual_delimiters : "") {
      Sample sample = sampler(delimiter);
      const size_t titles = count_title_like(sample.rows);
      if (titles < sample.rows.size() &&
          expectation_.is_known_header(values_of(sample.rows[titles], sample.dialect))) {
        return sample;
      }
    }
    if (const auto& [delimiter, width] = expectation_.rows; delimiter) {
      if (Sample sample = sampler(delimiter); usual_width(sample.rows) == width) return sample;
    }
    return choose_delimiter(sampler, path_);
  }

  bool is_enough(Rows rows) const {
    const bool is_past_blanks = leading_breaks() < rest().size() / 2 || rest().size() > most_leading_breaks;
    if (head_.whole || (rows.size() >= 8 && is_past_blanks) ||
        (rows.size() >= 2 && rest().size() >= 2 * io::MiB))
      return true;
    if (rest().size() <= format_.max_record_bytes && at_ <= format_.max_record_bytes) return false;
    if (rows.empty()) throw record_too_long(exit_state(rest()).in_quotes(), format_, path_, position());
    return true;
  }

  // Also refuses the signs of a wrong dialect, as the scan of the rows will.
  simd::State exit_state(std::string_view text) const {
    std::vector<uint64_t> ends(text.size() / 64 + 1);
    simd::State state;
    const simd::Summary summary = scan_(opening_.dialect, state, text, ends.data(), nullptr);
    if (first_wrong_sign(summary, format_) != simd::nowhere) throw wrong_dialect(summary, path_, position());
    return state;
  }

  // MySQL writes a line break in a cell as a backslash and the break, with no quotes.
  void refuse_escaped_breaks(const Sample& sample) const {
    const auto ends_in_backslash = [&](const Row& row) { return row.cells.back().ends_with('\\'); };
    if (format_.escape || !sample.dialect.delimiter || std::ranges::none_of(sample.rows, ends_in_backslash))
      return;
    const auto is_even = [](Rows rows) {
      return std::ranges::all_of(
          rows, [&](const Row& row) { return row.is_blank() || row.cells.size() == rows[0].cells.size(); });
    };
    simd::Dialect escaping = sample.dialect;
    escaping.escape = '\\';
    const Sample joined = take_sample(scan_, escaping, rest(), rows_sampled);
    if (is_even(sample.rows) || joined.rows.size() < 2 || !is_even(joined.rows)) return;
    throw Error(Code::bad_data, path_, "lines that end in a backslash seem to go on in the next",
                R"(if the backslash escapes the line break, pass --escape '\'; if not, pass --escape none)");
  }

  Error unended_first_record() const {
    return record_never_ends(exit_state(rest()).in_quotes(), path_, position());
  }

  bool ends_in_crlf(const Row& row) const {
    const std::string_view text = record_text(row.record, opening_.dialect);
    return row.record.ends_with("\r\n") && row.record.size() - text.size() == 2 &&
           row.record.end() <= text_.data() + head_.bytes.size();
  }

  void pass(const Row& row) {
    exit_state(row.record);
    at_ = static_cast<size_t>(row.record.end() - text_.data());
    if (row.record.ends_with('\r') && rest().starts_with('\n')) ++at_;
    ++opening_.preamble.records;
  }

  bool is_known(const Row& row) const {
    return expectation_.is_known_header && expectation_.is_known_header(values_of(row, opening_.dialect));
  }

  // The number of title lines and blank lines above the first record.
  size_t count_titles(Rows rows) const {
    const auto blanks = static_cast<size_t>(std::ranges::find_if_not(rows, &Row::is_blank) - rows.begin());
    const size_t titles = count_title_like(rows);
    if (format_.skip_lines || format_.header == false || titles == blanks || titles == rows.size())
      return blanks;
    const Row& first = rows[blanks];
    if (is_known(first)) return blanks;
    if (is_known(rows[titles])) return titles;
    const Evidence below_titles = weigh_header(rows.subspan(titles), opening_.dialect);
    const Evidence as_they_stand = weigh_header(rows.subspan(blanks), opening_.dialect);
    if (below_titles == Evidence::header) return titles;
    const bool is_full_width = first.cells.size() == rows[titles].cells.size();
    if (as_they_stand == Evidence::data && is_full_width) return blanks;
    if (is_full_width &&
        (format_.header == true || (as_they_stand == Evidence::header && first.cells.size() == 2))) {
      return blanks;
    }
    throw Error(Code::bad_data, path_, "the first line has only one cell, so it may be a title",
                fmt::format("pass --skip {} to leave it out, or --skip 0 to keep it{}",
                            opening_.preamble.records + titles,
                            is_full_width ? "" : "; for a file of one column, pass --delimiter none"));
  }

  bool is_header(Rows rows) {
    if (format_.kind == Format::Kind::csv && !is_known(rows.front()))
      opening_.evidence = weigh_header(rows, opening_.dialect);
    if (format_.header) return *format_.header;
    if (format_.kind != Format::Kind::csv) return expectation_.header;

    if (opening_.evidence == Evidence::conflict && !expectation_.header) {
      throw Error(Code::bad_data, path_,
                  "the first record is partly like a header and partly like the rows below it",
                  "pass --header or --no-header");
    }
    return opening_.evidence != Evidence::data;
  }

  void refuse_rival_header(Rows rows, size_t titles) const {
    if (format_.header || format_.skip_lines || is_known(rows[titles])) return;
    if (const std::optional<size_t> rival = find_rival_header(rows.subspan(titles), opening_.dialect)) {
      const uint64_t above = opening_.preamble.records + titles + *rival;
      throw Error(Code::bad_data, path_,
                  fmt::format("record {} looks more like the header than the first does", above + 1),
                  fmt::format("pass --skip {} to leave out what is above it, or --skip 0 to keep it", above));
    }
  }

  void read_header(Rows rows) {
    const size_t titles = count_titles(rows);
    refuse_rival_header(rows, titles);
    const Row& first = rows[titles];
    opening_.crlf = ends_in_crlf(first);
    if (!is_header(rows.subspan(titles))) {
      opening_.width = opening_.row_width = usual_width(rows);
      opening_.kinds = column_kinds(rows.subspan(titles), opening_.width, opening_.dialect);
      return;
    }
    for (const Row& title : rows.first(titles)) {
      ++(title.is_blank() ? opening_.preamble.blank_lines : opening_.preamble.title_lines);
      pass(title);
    }
    if (first.record.size() > format_.max_record_bytes)
      throw record_too_long(false, format_, path_, position());
    pass(first);
    opening_.width = first.cells.size();
    const Rows below = rows.subspan(titles + 1);
    opening_.row_width = below.size() > 1 ? usual_width(below) : opening_.width;
    const auto has_name = [&](const Row& row) {
      return row.is_blank() || row.cells.size() == opening_.width + 1;
    };
    const auto ends_filled = [](const Row& row) { return !row.cells.back().empty(); };
    opening_.has_row_names = opening_.row_width == opening_.width + 1 &&
                             std::ranges::all_of(below, has_name) && std::ranges::any_of(below, ends_filled);
    opening_.header_cells.assign(first.cells.begin(), first.cells.end());
    opening_.names = values_of(first, opening_.dialect);
  }

  Cursor::Head head_;
  const std::string& path_;
  const Format& format_;
  const Expectation& expectation_;
  simd::ScanFunction scan_;
  std::string text_;
  size_t at_ = 0;
  Opening opening_;
};

}  // namespace

bool starts_with_sep(std::string_view line) { return folded_name(line.substr(0, 4)) == "sep="; }

Opening read_opening(Cursor& cursor, const std::string& path, const Format& format,
                     const Expectation& expectation, simd::ScanFunction scan) {
  refuse_binary(cursor.peek(first_look_bytes).bytes, path);
  for (size_t look_bytes = first_look_bytes;;
       look_bytes += std::min<uint64_t>(3 * look_bytes, format.max_record_bytes / 2 + first_look_bytes)) {
    if (auto opening = OpeningReader(cursor.peek(look_bytes), path, format, expectation, scan).read()) {
      return std::move(*opening);
    }
  }
}

}  // namespace cleave::engine
