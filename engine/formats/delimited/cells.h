// The text of records and cells. Where they begin and end is the scanner's to say.
#pragma once

#include <string>
#include <string_view>

#include "simd/scan.h"

namespace cleave::engine {

// A whole record less its line end, and less the LF that leads it where CR ends records.
inline std::string_view record_text(std::string_view record, const simd::Dialect& dialect) {
  if (dialect.cr_ends_records && record.size() > 1 && record.front() == '\n') record.remove_prefix(1);
  const bool ends_in_lf = record.back() == '\n';
  record.remove_suffix(1);
  if (!ends_in_lf || !record.ends_with('\r')) return record;
  const std::string_view before = record.substr(0, record.size() - 1);
  const bool may_be_escaped = dialect.escape && !dialect.escapes_only_in_quotes;
  const size_t escapes = may_be_escaped ? before.size() - (before.find_last_not_of(*dialect.escape) + 1) : 0;
  return escapes % 2 == 0 ? before : record;
}

// The lines that whole records take up, as an editor counts them.
uint64_t count_lines(std::string_view records, const simd::Dialect& dialect);

std::string_view trimmed(std::string_view text);

// Empty for one column.
inline std::string_view delimiter_text(const simd::Dialect& dialect) {
  return dialect.delimiter ? dialect.delimiter->text() : std::string_view();
}

inline bool escapes_everywhere(const simd::Dialect& dialect) {
  return dialect.escape && !dialect.escapes_only_in_quotes;
}

inline bool quotes_alike(const simd::Dialect& one, const simd::Dialect& other) {
  return one.quote == other.quote && one.escape == other.escape &&
         one.escapes_only_in_quotes == other.escapes_only_in_quotes;
}

// Whether a cell is one quoted string, with nothing but spaces around it.
bool is_quoted(std::string_view cell, const simd::Dialect& dialect);

// Whether a cell has a quote that RFC 4180 does not allow: in unquoted text, after a space, or before text.
bool has_loose_quote(std::string_view cell, const simd::Dialect& dialect);

// What a cell says, without its quotes and escapes.
std::string cell_value(std::string_view cell, const simd::Dialect& dialect);

// A cell that says `value`, quoted if it must be. Throws Code::bad_data if the dialect has no way to.
std::string cell_for(std::string_view value, const simd::Dialect& dialect);

// Whether this text, unquoted, would not read back as one cell. Quotes are not looked for.
bool breaks_out_of_cell(std::string_view text, const simd::Dialect& dialect);

// A cell of one dialect, as the other would have it. A quoted cell stays quoted, since loaders tell "" from
// NULL. With `strict`, the result has no loose quote.
std::string recast_cell(std::string_view cell, const simd::Dialect& from, const simd::Dialect& to,
                        bool strict = false);

// The form in which column names are compared: no spaces around it, and in lower case.
std::string folded_name(std::string_view name);

}  // namespace cleave::engine
