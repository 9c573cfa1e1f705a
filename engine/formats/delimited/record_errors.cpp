#include "formats/delimited/record_errors.h"

#include <fmt/core.h>

#include <algorithm>

namespace cleave::engine {
namespace {

constexpr const char* if_plain_quotes = "if quotes are plain text here, pass --quote none";

}  // namespace

size_t first_wrong_sign(const simd::Summary& summary, const Format& format) {
  if (format.quote) return simd::nowhere;
  return std::min(summary.text_after_multiline_field, summary.text_after_backslash_quote);
}

Error wrong_dialect(const simd::Summary& summary, const std::string& path, Position position) {
  if (summary.text_after_backslash_quote <= summary.text_after_multiline_field) {
    return {
        Code::bad_data, path, R"(text follows \" in a quoted field)",
        R"(if the backslash escapes the quote, pass --escape spark (or --escape '\' for MySQL); if not, pass --quote '"')",
        position};
  }
  return {Code::bad_data, path,
          "text follows a quoted field that spans lines, so a stray quote may have swallowed rows",
          fmt::format(R"({}; if the field is meant so, pass --quote '"')", if_plain_quotes), position};
}

Error record_never_ends(bool in_quotes, const std::string& path, Position position) {
  if (in_quotes) {
    return {Code::bad_data, path, "quote never closed, so the input may be cut off",
            "get a whole copy; only if it is whole, and all its quotes are plain text, pass --quote none",
            position};
  }
  return {Code::bad_data, path, "the input ends in an escape",
          "it may be cut off; if not, leave out --escape", position};
}

Error record_too_long(bool in_quotes, const Format& format, const std::string& path, Position position) {
  return {Code::limit, path,
          fmt::format("{} {} bytes", in_quotes ? "quote still open after" : "record longer than",
                      format.max_record_bytes),
          in_quotes ? fmt::format("{}; if the record is that long, raise --max-record", if_plain_quotes)
                    : "raise --max-record",
          position};
}

}  // namespace cleave::engine
