#include "loop/shape/row_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/characters.h"
#include "formats/json_lines/validate.h"
#include "io/text.h"
#include "loop/shape/row_cells.h"
#include "plural.h"
#include "simd/widths.h"
#include "table/columns.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

// Positions count from the span's start.
class RowChecker {
 public:
  RowChecker(Run& run, const Table& table, const Block& block, const Span& span)
      : run_(run),
        table_(table),
        layout_(*span.layout),
        dialect_(layout_.dialect),
        begin_(span.begin),
        text_(block.text.bytes(span.begin, span.end)),
        words_(text_.size() / 64 + 1),
        bitmaps_(run.io().buffers().take(3 * words_ * sizeof(uint64_t))) {
    simd::State state;
    seen_ = run.scan()(dialect_, state, text_, ends(), delimiters());
  }

  CheckedSpan check(RowCheck level) {
    look_at_odd_rows();
    find_each(ProblemKind::nul_byte, [this](size_t from) { return text_.find('\0', from); });
    if (table_.kind() == Format::Kind::jsonl) find_bad_json();
    if (level >= RowCheck::for_loader && seen_.non_ascii && !is_valid_utf8(text_))
      find_each(ProblemKind::not_utf8,
                [this](size_t from) { return from + io::find_invalid_utf8(text_.substr(from)); });
    if (level >= RowCheck::for_loader && dialect_.quote && seen_.loose_quote)
      find_each(ProblemKind::loose_quote, [this](size_t from) { return find_loose_quote(from); });
    if (level == RowCheck::inspect && seen_.quoted_break) find_first_line_break();
    std::ranges::stable_sort(checked_.problems, {}, &RowProblem::at);
    return std::move(checked_);
  }

 private:
  uint64_t* ends() const { return reinterpret_cast<uint64_t*>(bitmaps_.data()); }
  uint64_t* delimiters() const { return ends() + words_; }
  uint64_t* odd() const { return ends() + 2 * words_; }

  size_t record_begin(size_t at) const { return simd::last_bit(ends(), 0, at) + 1; }
  size_t record_end(size_t at) const { return simd::first_bit(ends(), at, text_.size()) + 1; }
  std::string_view text_of(size_t begin, size_t end) const {
    return record_text(text_.substr(begin, end - begin), dialect_);
  }
  void add(ProblemKind kind, size_t record) { checked_.problems.push_back({kind, begin_ + record}); }

  // `find` gives the next byte that shows the problem, or a position past the end.
  void find_each(ProblemKind kind, auto find) {
    for (size_t at = find(0); at < text_.size(); at = find(record_end(at))) add(kind, record_begin(at));
  }

  void look_at_odd_rows() {
    simd::UsualRecord usual{layout_.width};
    if (!layout_.header_to_detect.empty()) {
      const std::string& name = layout_.header_to_detect[0];
      const char letter = ascii_lower(name.empty() ? dialect_.delimiter.value_or(' ').text()[0] : name[0]);
      const char capital = is_lower(letter) ? static_cast<char>(letter - 'a' + 'A') : letter;
      for (const unsigned char byte :
           {letter, capital, dialect_.quote.value_or(' '), ' ', '\n', io::utf8_bom[0]})
        usual.is_odd_start[byte] = true;
    }
    std::fill_n(odd(), words_, 0);
    checked_.longest_bytes = simd::mark_odd_records(text_, ends(), delimiters(), usual, odd());
    for (size_t at = 0; (at = simd::first_bit(odd(), at, text_.size())) != simd::nowhere; ++at) {
      const size_t end = record_end(at);
      const size_t width = simd::count_bits(delimiters(), at, end) + 1;
      if (width == layout_.width) {
        if (repeats_header(text_.substr(at, end - at))) add(ProblemKind::repeated_header, at);
      } else if (!table_.drops(text_of(at, end), dialect_)) {
        add(width < layout_.width ? ProblemKind::short_row : ProblemKind::long_row, at);
      }
    }
  }

  void find_bad_json() {
    for (size_t begin = 0, end = 0; begin < text_.size(); begin = end) {
      end = record_end(begin);
      const std::string_view line = text_of(begin, end);
      if (!is_one_json_value(line) && !table_.drops(line, dialect_)) add(ProblemKind::bad_json, begin);
    }
  }

  // As when files were joined with cat, so it may have a BOM, and quotes or capitals of its own.
  bool repeats_header(std::string_view record) {
    const std::vector<std::string>& names = layout_.header_to_detect;
    if (has_more_digits(record, names)) return false;
    if (dialect_.cr_ends_records && record.size() > 1 && record[0] == '\n') record.remove_prefix(1);
    if (record.starts_with(io::utf8_bom)) record.remove_prefix(io::utf8_bom.size());
    const Sample sample = take_sample(run_.scan(), dialect_, record, 1);
    return !sample.rows.empty() && describe_difference(names, values_of(sample.rows[0], dialect_)).empty();
  }

  // Rules out nearly every row that starts as the header does, before it is taken apart.
  bool has_more_digits(std::string_view record, const std::vector<std::string>& names) {
    if (!header_digits_) {
      header_digits_ = 0;
      for (const std::string& name : names)
        *header_digits_ += static_cast<size_t>(std::ranges::count_if(name, is_digit));
    }
    size_t digits = 0;
    return std::ranges::any_of(record,
                               [&](char byte) { return is_digit(byte) && ++digits > *header_digits_; });
  }

  size_t find_loose_quote(size_t from) const {
    const size_t lead_bytes = dialect_.delimiter ? dialect_.delimiter->size() - 1 : 0;
    for (size_t at = from; (at = text_.find(*dialect_.quote, at)) != npos;) {
      size_t begin = at;
      while (begin != 0 && !simd::test_bit(delimiters(), begin - 1) && !simd::test_bit(ends(), begin - 1))
        --begin;
      const size_t last = simd::first_bit(ends(), at, text_.size());
      const size_t delimiter = simd::first_bit(delimiters(), at, last);
      std::string_view cell = delimiter == simd::nowhere
                                  ? text_of(begin, last + 1)
                                  : text_.substr(begin, delimiter - lead_bytes - begin);
      if (dialect_.cr_ends_records && cell.starts_with('\n')) cell.remove_prefix(1);
      if (has_loose_quote(cell, dialect_)) return at;
      at = std::min(delimiter, last) + 1;
    }
    return npos;
  }

  void find_first_line_break() {
    size_t at = 0;
    while (at < text_.size() && !simd::needs_quotes(text_of(at, record_end(at)), '\n', '\n'))
      at = record_end(at);
    if (at < text_.size()) add(ProblemKind::line_break, at);
  }

  Run& run_;
  const Table& table_;
  const Layout& layout_;
  const simd::Dialect& dialect_;
  const size_t begin_;
  const std::string_view text_;
  const size_t words_;
  io::Buffer bitmaps_;
  simd::Summary seen_;
  std::optional<size_t> header_digits_;
  CheckedSpan checked_;
};

std::string_view record_at(const Block& block, const Span& span, size_t at) {
  return record_text(block.text.bytes(at, simd::first_bit(block.text.ends(), at, span.end) + 1),
                     span.layout->dialect);
}

}  // namespace

CheckedSpan check_rows(Run& run, const Table& table, const Block& block, const Span& span, RowCheck level) {
  return RowChecker(run, table, block, span).check(level);
}

std::optional<Error> error_for(const RowProblem& problem, Run& run, const Table& table, const Block& block,
                               const Span& span) {
  const auto refusal = [&](const std::string& cause, const char* advice) {
    return Error(Code::bad_data, table.path(span.input), cause, advice, block.position(span, problem.at));
  };
  switch (problem.kind) {
    case ProblemKind::short_row:
    case ProblemKind::long_row: {
      if (run.job().format.ragged) return std::nullopt;
      const std::string_view text = record_at(block, span, problem.at);
      const bool is_last = span.last && io::trimmed({text.end(), block.text.data() + span.end}).empty();
      return refusal(
          fmt::format("has {} for {}", counted(count_cells(run.scan(), span.layout->dialect, text), "cell"),
                      counted(span.layout->width, "column")),
          is_last ? "the file may be cut off; if every file ends in such a trailer, pass --skip-last 1, and "
                    "if it is a row, --ragged"
                  : "mend the row, or pass --ragged if the table's rows are meant to differ");
    }
    case ProblemKind::nul_byte:
      return refusal("holds a NUL byte", "a crash may have damaged the file; mend it, or get a new copy");
    case ProblemKind::repeated_header:
      return refusal("repeats the header", "take it out; files that were joined with cat have such rows");
    case ProblemKind::bad_json:
      return refusal("is not exactly one valid JSON value",
                     "mend the line; the file may be cut off, or no JSON Lines at all");
    case ProblemKind::not_utf8:
      return refusal("is not UTF-8, which the loader needs",
                     "convert it alone first, with cleave merge --encoding NAME; if all files have that "
                     "encoding, pass it here");
    default:
      return std::nullopt;
  }
}

// A whole record with no line end cannot be told from one that is cut in its last cell, and is far commoner.
void refuse_cut_off_pipe(Run& run, const Table& table, const Block& block, const Span& span) {
  const Format& format = run.job().format;
  if (!span.line_end_added || !table.inputs().entries[span.input].pipe || span.records == 0 ||
      format.skip_last_records != 0)
    return;
  const size_t begin = block.text.records(span.begin, span.end, span.records).boundary_up_to(span.end - 1);
  const std::string_view text = record_at(block, span, begin);
  const Layout& layout = *span.layout;
  const bool is_whole = table.kind() == Format::Kind::jsonl
                            ? is_one_json_value(text)
                            : format.ragged || count_cells(run.scan(), layout.dialect, text) >=
                                                   std::min(layout.width, layout.row_width);
  if (is_whole || table.drops(text, layout.dialect)) return;
  throw Error(Code::bad_data, table.path(span.input), "is cut off: it ends inside a row",
              run.job().from.empty()
                  ? "see whether the program that feeds it has failed; --from COMMAND checks that"
                  : "if its last row is meant to be short, pass --ragged",
              block.position(span, begin));
}

}  // namespace cleave::engine
