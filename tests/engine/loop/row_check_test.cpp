// The one row check, as --for, --delete-source and inspect use it.
#include "support/jobs.h"

namespace cleave::test {
namespace {

using namespace std::string_literals;

struct BadRow {
  const char* name;
  std::string text;
  std::string refusal;
  std::string finding;
};

const std::string table = "id,t\n1,\"a\nb\"\n\n2,c\n";
const std::string json = "{\"a\":1}\n\n[2]\n\"b\"\n123456789012345678901234567890\n";

const BadRow bad_rows[] = {
    {"Short", table + "3\n4,d\n", "1 cell for 2 columns", "fewer cells"},
    {"Long", table + "3,a,b\n4,d\n", "3 cells for 2 columns", "more cells"},
    {"Nul", table + "3,\0\n"s, "NUL", "NUL bytes"},
    {"Header", table + "id,t\n4,d\n", "repeats the header", "repeat the header"},
    {"HeaderSpelledOtherwise", table + "\xEF\xBB\xBF\"ID\", T\n4,d\n", "repeats the header",
     "repeat the header"},
    {"CutJson", json + "{\"a\":\n", "valid JSON", "valid JSON"},
    {"JsonWithMore", json + "{\"a\":1} x\n", "valid JSON", "valid JSON"},
    {"JsonWithABadNumber", json + "{\"a\":01}\n", "valid JSON", "valid JSON"},
};

class BadRows : public testing::TestWithParam<size_t>, protected Jobs {};

TEST_P(BadRows, AreTheSameToEveryCommand) {
  const BadRow& bad = bad_rows[GetParam()];
  put("in/t.txt", bad.text);
  for (const size_t block_bytes : {4096, 3}) {
    harness.block_bytes = block_bytes;
    EXPECT_TRUE(refuses("split in --output=out --for=spark", Code::bad_data, {"line 6,", bad.refusal}));
    const Report inspected = run("inspect in");
    EXPECT_TRUE(has_note(inspected, bad.finding) && has_note(inspected, "(line 6)"));
    const Report compacted = run("compact in --output=out --delete-source --settle=0");
    EXPECT_EQ(compacted.set_aside.at(0).position().line, 6);
    EXPECT_EQ(get("in/t.txt"), bad.text);
    EXPECT_EQ(run("split in --output=out --rows=9 --dry-run").rows, inspected.rows);
  }
}

INSTANTIATE_TEST_SUITE_P(Rows, BadRows, testing::Range<size_t>(0, std::size(bad_rows)),
                         [](const auto& test) { return bad_rows[test.param].name; });

TEST(RowCheck, LetsPassWhatMayBeARow) {
  const Jobs jobs;
  jobs.put("in/a/t.csv", "name,city\nx,Oslo\nname,city\n");
  jobs.put("in/b/t.csv", "id,t\n1,\xE9\n2,5\" disk\n");
  EXPECT_EQ(jobs.run("compact in --output=out --delete-source --settle=0").rows, 4);
  EXPECT_EQ(jobs.parts(), (Texts{"name,city\nx,Oslo\nname,city\n", "id,t\n1,\xE9\n2,5\" disk\n"}));
  EXPECT_TRUE(
      jobs.refuses("split out/b --output=load --for=spark", Code::bad_data, {"line 2", "--encoding"}));
}

TEST(RowCheck, RaggedAcceptsOtherWidthsAndKeepsThem) {
  const Jobs jobs;
  EXPECT_EQ(jobs.merged({"id,t\n1,a\n2\n3,5\" disk,x\n"}, "--for=spark --ragged"),
            "id,t\n1,a\n2\n3,\"5\"\" disk\",x\n");
}

TEST(RowCheck, ALoaderGetsTheQuotesOfRfc4180) {
  Jobs jobs;
  const std::pair<Texts, std::string> cases[] = {
      {{"id, \"t\"\n1,5\" disk\n2, \"a,b\"\n3,\"x\" y\n4,\"\"\n5,\"a \"\"b\"\"\"\n"},
       "id,\"t\"\n1,\"5\"\" disk\"\n2,\"a,b\"\n3,\"x y\"\n4,\"\"\n5,\"a \"\"b\"\"\"\n"},
      {{"id,t\r\n1,a\r\n", "t;id\r5\" disk;2\r\"b\";3\r"}, "id,t\r\n1,a\r\n2,\"5\"\" disk\"\r\n3,\"b\"\r\n"},
      {{"id,t\n1,\"say \\\"hi\\\"\"\n2,C:\\\n"}, "id,t\n1,\"say \"\"hi\"\"\"\n2,C:\\\n"},
  };
  for (const size_t block_bytes : {4096, 3}) {
    jobs.harness.block_bytes = block_bytes;
    for (const auto& [files, merged] : cases) EXPECT_EQ(jobs.merged(files, "--for=bigquery"), merged);
  }
}

}  // namespace
}  // namespace cleave::test
