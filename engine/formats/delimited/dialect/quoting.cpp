#include "formats/delimited/dialect/quoting.h"

#include <fmt/core.h>

#include <algorithm>

#include "cleave/error.hpp"
#include "formats/delimited/cells.h"
#include "formats/delimited/header/titles.h"
#include "formats/delimited/non_rows.h"
#include "io/text.h"

namespace cleave::engine {
namespace {

constexpr size_t npos = std::string_view::npos;

// Without titles, blank lines and trailers, which have a width of their own in any dialect.
std::vector<const Row*> table_rows(const Sample& sample) {
  const size_t titles = count_title_like(sample.rows);
  std::vector<const Row*> rows;
  for (const Row& row : Rows(sample.rows).subspan(titles == sample.rows.size() ? 0 : titles)) {
    if (!row.is_blank() && !is_row_count(row.cells[0])) rows.push_back(&row);
  }
  return rows;
}

bool any_cell(const Sample& sample, auto matches) {
  return std::ranges::any_of(sample.rows,
                             [&](const Row& row) { return std::ranges::any_of(row.cells, matches); });
}

bool has_text_after_quote(std::string_view cell, const simd::Dialect& dialect) {
  return dialect.quote && trimmed(cell).starts_with(*dialect.quote) && !is_quoted(cell, dialect);
}

bool has_wrong_sign(const Sample& sample) {
  return std::min(sample.summary.text_after_multiline_field, sample.summary.text_after_backslash_quote) !=
         simd::nowhere;
}

bool fits(const Sample& sample, std::string_view text, bool whole) {
  const std::vector<const Row*> rows = table_rows(sample);
  const auto is_even = [&](const Row* row) { return row->cells.size() == rows[0]->cells.size(); };
  const bool ends_in_escape = escapes_everywhere(sample.dialect) &&
                              sample.summary.records == sample.rows.size() && !rows.empty() &&
                              !io::trimmed({sample.rows.back().record.end(), text.end()}).empty();
  return !rows.empty() && std::ranges::all_of(rows, is_even) &&
         !(whole && (sample.ends_in_quotes || ends_in_escape)) && !has_wrong_sign(sample);
}

// Stricter than `fits`, since it is to overrule the default.
bool fits_well(const Sample& sample, std::string_view text, bool whole) {
  return fits(sample, text, whole) &&
         !any_cell(sample, [&](std::string_view cell) { return has_text_after_quote(cell, sample.dialect); });
}

bool has_doubled_quote(const Sample& sample) {
  return any_cell(sample, [](std::string_view cell) {
    return cell.size() > 2 && cell[0] == '"' && cell.substr(1, cell.size() - 2).find("\"\"") != npos &&
           cell.find('\\') == npos;
  });
}

bool has_same_cells(const Sample& one, const Sample& other) {
  return std::ranges::equal(one.rows, other.rows, {}, &Row::cells, &Row::cells);
}

// The likelier comes first.
std::vector<simd::Dialect> other_quotings(std::string_view text, const Format& format,
                                          const simd::Dialect& stated) {
  std::vector<simd::Dialect> others;
  const bool has_backslash = text.find('\\') != npos;
  const auto add_escapes = [&](simd::Dialect dialect) {
    dialect.escape = '\\';
    dialect.escapes_only_in_quotes = true;
    if (dialect.quote) others.push_back(dialect);
    dialect.escapes_only_in_quotes = false;
    others.push_back(dialect);
  };
  // --quote '"' is how a user says that a backslash before a quote is plain text.
  if (has_backslash &&
      (format.escape ? stated.escape == '\\' && !stated.escapes_only_in_quotes : format.quote != '"'))
    add_escapes(stated);
  if (!format.quote && text.find('\'') != npos) {
    simd::Dialect single = stated;
    single.quote = '\'';
    others.push_back(single);
    if (has_backslash && !format.escape) add_escapes(single);
  }
  return others;
}

void refuse_undoubled_quotes(const Sample& sample, const std::string& path) {
  const std::vector<const Row*> rows = table_rows(sample);
  const auto is_uneven = [&](size_t at) {
    return at < rows.size() && rows[at]->cells.size() != rows[0]->cells.size();
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const auto has_inner_quote = [&](std::string_view cell) {
      return has_text_after_quote(cell, sample.dialect);
    };
    // The rest of the broken cell brings the quote that was meant to close it.
    const bool goes_on = is_uneven(at + 1) && rows[at + 1]->record.find('"') != npos;
    if (!(is_uneven(at) || goes_on) || std::ranges::none_of(rows[at]->cells, has_inner_quote)) continue;
    throw Error(
        Code::bad_data, path,
        "quotes inside a quoted cell are not doubled, so it is not clear where cells end",
        R"(export it again with inner quotes doubled; to take the records as they fall, pass --quote '"')",
        {.byte = static_cast<uint64_t>(rows[at]->record.data() - sample.rows[0].record.data())});
  }
}

}  // namespace

bool fits_unasked(const Sample& sample, std::string_view text, bool whole) {
  const bool has_other_quotes =
      sample.dialect.quote != '"' && any_cell(sample, [](auto cell) { return cell.starts_with('"'); });
  return fits_well(sample, text, whole) && !has_other_quotes &&
         !(sample.dialect.escape && has_doubled_quote(sample));
}

Sample choose_quoting(std::string_view text, bool whole, const Format& format, const simd::Dialect& stated,
                      const simd::Dialect* usual, const QuotingSampler& sample_with,
                      const std::string& path) {
  if (usual != nullptr && !quotes_alike(*usual, stated)) {
    Sample sample = sample_with(*usual);
    if (fits_unasked(sample, text, whole)) return sample;
  }
  Sample first = sample_with(stated);
  if (fits(first, text, whole)) return first;
  std::optional<Sample> found;
  for (const simd::Dialect& other : other_quotings(text, format, stated)) {
    Sample sample = sample_with(other);
    const bool has_lost_columns = !sample.dialect.delimiter && first.dialect.delimiter;
    if (has_lost_columns || !fits_well(sample, text, whole)) continue;
    if (found && !has_same_cells(*found, sample)) {
      throw Error(Code::bad_data, path,
                  fmt::format("it reads evenly both with {} and with {}", describe_quoting(found->dialect),
                              describe_quoting(sample.dialect)),
                  "say which with --quote and --escape");
    }
    if (!found) found = std::move(sample);
  }
  if (found) return std::move(*found);
  if (!format.quote && !has_wrong_sign(first)) refuse_undoubled_quotes(first, path);
  return first;
}

bool is_plainly_quoted_as(std::string_view text, const simd::Dialect& dialect) {
  const std::string_view delimiter = delimiter_text(dialect);
  const auto ends_cell = [&](char byte) {
    return byte == '\n' || byte == '\r' || delimiter.find(byte) != npos;
  };
  if (dialect.quote != '"' || escapes_everywhere(dialect)) return false;
  for (size_t at = 0; (at = text.find('\'', at + 1)) != npos;) {
    if (ends_cell(text[at - 1])) return false;
  }
  bool escapes_a_quote = false;
  for (size_t at = 0; (at = text.find('\\', at)) != npos && at + 2 < text.size(); at += 2) {
    if (text[at + 1] != '"' && !ends_cell(text[at + 1])) continue;
    if (!dialect.escape) return false;
    // "C:\dir\" has a backslash before its closing quote.
    if (text[at + 1] == '"' && ends_cell(text[at + 2]) && !escapes_a_quote) return false;
    escapes_a_quote = escapes_a_quote || text[at + 1] == '"';
  }
  return !dialect.escape || escapes_a_quote || text.find("\"\"") == npos;
}

std::string describe_quoting(const simd::Dialect& dialect) {
  std::string quotes = dialect.quote == '"' ? ""
                       : dialect.quote      ? fmt::format("quote {}", *dialect.quote)
                                            : "no quotes";
  if (!dialect.escape) return quotes;
  return fmt::format("{}{}escape {}{}", quotes, quotes.empty() ? "" : " and ", *dialect.escape,
                     dialect.escapes_only_in_quotes ? " inside quotes" : "");
}

}  // namespace cleave::engine
