#include "formats/delimited/dialect/dialect.h"

#include <algorithm>

#include "formats/delimited/cells.h"
#include "formats/delimited/dialect/delimiter.h"
#include "formats/delimited/dialect/quoting.h"
#include "formats/delimited/header/titles.h"

namespace cleave::engine {
namespace {

constexpr size_t rows_sampled = 100;
constexpr size_t most_leading_blank_bytes = 100'000;

std::optional<char> unless_none(std::optional<char> character) {
  return character == Format::none ? std::nullopt : character;
}

}  // namespace

simd::Dialect stated_dialect(const Format& format) {
  if (format.kind != Format::Kind::csv) return {};
  const char quote = format.quote.value_or('"');
  // A quote that escapes itself is the usual doubling.
  simd::Dialect dialect{unless_none(format.delimiter), unless_none(quote),
                        format.escape == quote ? std::nullopt : unless_none(format.escape)};
  dialect.escapes_only_in_quotes = dialect.escape && format.escapes_only_in_quotes;
  if (!format.long_delimiter.empty()) dialect.delimiter = simd::Delimiter(format.long_delimiter);
  return dialect;
}

size_t leading_blank_bytes(std::string_view text) {
  return std::min({text.find_first_not_of("\r\n "), text.size(), most_leading_blank_bytes});
}

Sample DialectFinder::find() const {
  if (format_.kind != Format::Kind::csv) return sample_with(stated_, std::nullopt);
  const QuotingSampler sampler = [this](const simd::Dialect& quoting) { return find_delimiter(quoting); };
  Sample sample = choose_quoting(text_, whole_, format_, stated_, expectation_.dialect, sampler, path_);
  refuse_control_ends(text_, whole_, sample, path_);
  return sample;
}

Sample DialectFinder::sample_with(simd::Dialect dialect,
                                  const std::optional<simd::Delimiter>& delimiter) const {
  dialect.delimiter = delimiter;
  dialect.cr_ends_records = text_.find('\r') != std::string_view::npos;
  if (dialect.cr_ends_records) {
    const Sample first = take_sample(scan_, dialect, text_, 1);
    const size_t size = first.rows.empty() ? 0 : first.rows[0].record.size();
    dialect.cr_ends_records =
        size != 0 && text_[size - 1] == '\r' && size < text_.size() && text_[size] != '\n';
  }
  return take_sample(scan_, dialect, text_, rows_sampled + leading_blank_bytes(text_));
}

// A header that the table knows settles it, however uneven the rows are.
std::optional<Sample> DialectFinder::as_expected(const std::vector<simd::Delimiter>& possible,
                                                 const simd::Dialect& quoting) const {
  for (size_t at = 0; expectation_.is_known_header && at < possible.size(); ++at) {
    Sample sample = sample_with(quoting, possible[at]);
    const size_t titles = count_title_like(sample.rows);
    if (titles < sample.rows.size() &&
        expectation_.is_known_header(values_of(sample.rows[titles], sample.dialect)))
      return sample;
  }
  if (expectation_.width_without_header < 2) return std::nullopt;
  Sample sample = sample_with(quoting, expectation_.dialect->delimiter);
  if (usual_width(sample.rows) == expectation_.width_without_header) return sample;
  return std::nullopt;
}

Sample DialectFinder::find_delimiter(const simd::Dialect& quoting) const {
  if (format_.delimiter || stated_.delimiter) return sample_with(quoting, stated_.delimiter);
  std::vector<simd::Delimiter> possible = possible_delimiters(text_);
  if (const simd::Dialect* usual = expectation_.dialect; usual != nullptr && usual->delimiter) {
    std::erase(possible, *usual->delimiter);
    possible.insert(possible.begin(), *usual->delimiter);
  }
  std::erase_if(possible, [&](const simd::Delimiter& delimiter) {
    return std::ranges::any_of(delimiter.text(),
                               [&](char byte) { return byte == quoting.quote || byte == quoting.escape; });
  });
  if (std::optional<Sample> sample = as_expected(possible, quoting)) return std::move(*sample);

  const auto choose = [&](const simd::Dialect& dialect) {
    return choose_delimiter(
        possible, [&](const auto& delimiter) { return sample_with(dialect, delimiter); }, path_);
  };
  Sample sample = choose(quoting);
  if (sample.dialect.delimiter || !quoting.quote) return sample;
  // A quote that never closes hides the columns. Read as one column, the file would seem to be sound.
  for (const simd::Delimiter& delimiter : possible) {
    if (Sample open = sample_with(quoting, delimiter);
        open.ends_in_quotes && !sample.ends_in_quotes && choose({}).dialect.delimiter == delimiter)
      return open;
  }
  return sample;
}

}  // namespace cleave::engine
