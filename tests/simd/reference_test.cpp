// The scalar kernel against results worked out by hand.
#include <gtest/gtest.h>

#include <string>

#include "dialects.h"
#include "simd/bits.h"

namespace cleave::simd {
namespace {

using namespace std::string_view_literals;

struct Scanned {
  std::string picture;  // the input, with `$` for each record's last byte and `|` for each delimiter
  Summary summary;
  State state;
};

Scanned scan(const Dialect& dialect, std::string_view text, State state = {}) {
  uint64_t ends = 0;
  uint64_t delimiters = 0;
  EXPECT_LE(text.size(), 64U);
  const Summary summary = kernels().back().scan(dialect, state, text.substr(0, 64), &ends, &delimiters);
  std::string picture(text);
  for (size_t at = 0; at < picture.size(); ++at) {
    if (test_bit(&ends, at)) picture[at] = '$';
    if (test_bit(&delimiters, at)) picture[at] = '|';
  }
  EXPECT_EQ(summary.records, count_bits(&ends, 0, 64));
  return {picture, summary, state};
}

TEST(Reference, FindsRecordsAndFields) {
  const struct {
    Dialect dialect;
    std::string_view text, picture;
  } cases[] = {
      {csv, "a,b\nc,d", "a|b$c|d"},
      {spark_csv, "\"a\\\",\",C:\\\nb\\,", "\"a\\\",\"|C:\\$b\\|"},
      {{Delimiter(";;"), '"'}, "a;;;b;;\"c;;\n\";\"\n;;;;", "a;|;b;|\"c;;\n\";\"$;|;|"},
      {{Delimiter("~;~"), '"'}, "~~;~;~;~", "~~;|;~;|"},
      {csv, "a,b\r\nc\rd\n", "a|b\r$c\rd$"},
      {csv, "\"a,\nb\",c\n", "\"a,\nb\"|c$"},
      {csv, "\"a\"\",\n\",\"\"\n", "\"a\"\",\n\"|\"\"$"},
      {csv, "5\" disk,b\nc\n", "5\" disk|b$c$"},
      {csv, "5\"\"\",b\n", "5\"\"\"|b$"},
      {csv, "say \"hi,\"x,y\"\n", "say \"hi|\"x,y\"$"},
      {csv, "\"Help\" \"live,b\n", "\"Help\" \"live|b$"},
      {csv, "  \"a,\",  \"\n\"\n", "  \"a,\"|  \"\n\"$"},
      {csv, "\t\"a,\r\"b\n", "\t\"a|\r\"b$"},
      {csv, "a\\,b\\\n", "a\\|b\\$"},
      {csv, "\0,\xff\n"sv, "\0|\xff$"sv},
      {cr_csv, "a\rb\r\n\"c\r\"\nd\r", "a$b$\n\"c\r\"$d$"},
      {escaped_csv, "\"a\\\",\",b\\,c\\\nd\n", "\"a\\\",\"|b\\,c\\\nd$"},
      {escaped_csv, "\\\"a,\"b\\\\\",\\ \"c\n", "\\\"a|\"b\\\\\"|\\ \"c$"},
      {escaped_text, "\"a,b\\\\\nc\\\n", "\"a|b\\\\$c\\\n"},
      {{.delimiter = ',', .quote = '"', .escape = '"'}, "\"a\"\",\",b\n", "\"a\"\",\"|b$"},
      {space_separated, "a  \"b c\" d\n", "a||\"b c\"|d$"},
      {one_column, "a,\"b\n\"c\n\"\n", "a,\"b$\"c\n\"$"},
      {lines, "\"a,\nb\n", "\"a,$b$"},
      {nul_lines, "a\nb\r\0c"sv, "a\nb\r$c"},
  };
  for (const auto& [dialect, text, picture] : cases) EXPECT_EQ(scan(dialect, text).picture, picture);
}

TEST(Reference, SumsUpLineEndsAndSignsOfTheWrongDialect) {
  const struct {
    Dialect dialect;
    std::string_view text;
    Summary summary;
  } cases[] = {
      {csv, "", {}},
      {csv, "a\nb\r\n", {.records = 2, .lf_end = true, .crlf_end = true}},
      {csv, "\n", {.records = 1, .lf_end = true, .may_be_empty = true}},
      {csv, "a\r\n\r\n", {.records = 2, .crlf_end = true, .may_be_empty = true}},
      {csv, " \n,\n\"\"\n", {.records = 3, .lf_end = true, .may_be_empty = true}},
      {csv, "a \nb,\n\"\"\n\xE9", {.records = 3, .lf_end = true, .non_ascii = true}},
      {csv, "\"\n\n\r\n\"\n", {.records = 1, .inner_lines = 3, .lf_end = true, .quoted_break = true}},
      {cr_csv, "a\r\nb\r", {.records = 2, .crlf_end = true, .may_be_empty = true}},
      {cr_csv, "a\r\r", {.records = 2, .crlf_end = true, .may_be_empty = true}},
      {escaped_text, "a\\\r\n", {.records = 1, .lf_end = true, .quoted_break = true}},
      {nul_lines, "a\r\0"sv, {.records = 1, .lf_end = true}},
      {csv, "\"a\"b", {.loose_quote = true}},
      {csv, "a,5\" disk", {.loose_quote = true}},
      {csv, "a, \"b\"", {.loose_quote = true}},
      {csv, "\"a\" ,b", {.loose_quote = true}},
      {csv, "\"a\"\"\",\"\", b", {}},
      {csv,
       "\"a\nb\"c,\"\n\"d",
       {.inner_lines = 2, .loose_quote = true, .quoted_break = true, .text_after_multiline_field = 5}},
      {csv,
       "\"\n\"\"\"  \"",
       {.inner_lines = 1, .loose_quote = true, .quoted_break = true, .text_after_multiline_field = 7}},
      {csv, "\"\n\"\rx", {.inner_lines = 1, .quoted_break = true, .text_after_multiline_field = 4}},
      {csv,
       "\"\n\"  ,\"a\"b,\"\n\" \r\n",
       {.records = 1, .inner_lines = 2, .crlf_end = true, .loose_quote = true, .quoted_break = true}},
      {csv, "\"\r\"x", {.loose_quote = true, .quoted_break = true}},
      {cr_csv,
       "\"\r\"x",
       {.may_be_empty = true, .loose_quote = true, .quoted_break = true, .text_after_multiline_field = 3}},
      {csv, "\"say \\\"hi", {.loose_quote = true, .text_after_backslash_quote = 7}},
      {csv, "\"a\\\" b", {.loose_quote = true, .text_after_backslash_quote = 5}},
      {csv, "\"C:\\\" ,\"\\\"\"\"x,a\\\"b", {.loose_quote = true}},
      {escaped_csv, "\"a\\\\\"b", {.loose_quote = true}},
  };
  for (const auto& [dialect, text, summary] : cases) {
    EXPECT_EQ(scan(dialect, text).summary, summary) << testing::PrintToString(text);
  }
}

TEST(Reference, KnowsWhenAQuoteIsStillOpen) {
  for (const char* text : {"\"", "a, \"b\n", "\"a\"\""}) {
    EXPECT_TRUE(scan(csv, text).state.in_quotes()) << text;
  }
  for (const char* text : {"", "a\"", "\"a\"", "\"a\" \""}) {
    EXPECT_FALSE(scan(csv, text).state.in_quotes()) << text;
  }
}

TEST(Reference, KeepsNothingStaleInTheState) {
  const struct {
    Dialect dialect;
    std::string_view text;
    State state;
  } cases[] = {
      {csv, "\"a\n\\\"\r\n", {}},
      {csv, "\"a\n\\\" b", State::inside_plain_field()},
      {csv, "\"a\" ", State::inside_plain_field()},
      {csv, "\ra", State::inside_plain_field()},
      {csv, "\"\n\",\"\\a", State::inside_quotes()},
      {escaped_text, "a\\b,", State::inside_plain_field()},
      {cr_csv, "a\r\n", {}},
  };
  for (const auto& [dialect, text, state] : cases) {
    EXPECT_EQ(scan(dialect, text).state.bits, state.bits) << testing::PrintToString(text);
  }
}

TEST(Reference, RecoversFromAWrongGuess) {
  const std::string_view text = "rest\",1\n2,\"b";
  EXPECT_EQ(scan(csv, text, State::inside_plain_field()).state,
            scan(csv, text, State::inside_quotes()).state);
}

}  // namespace
}  // namespace cleave::simd
