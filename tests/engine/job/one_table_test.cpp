// One output folder is one table: what is added to it takes the form of what is there.
#include "support/jobs.h"

namespace cleave::test {
namespace {

struct Addition {
  const char* name;
  std::string first;
  std::string second;
  std::string flags;
  std::string part;  // or else the words of the refusal
  bool is_refused = false;
};

// clang-format off
const Addition additions[] = {
  {"OtherOrderAndDialect", "id,qty,price\r\n1,5,100\r\n", "PRICE;id;qty\n2,5;2;7\n", "", "id,qty,price\r\n2,7,\"2,5\"\r\n"},
  {"Bom", "\xEF\xBB\xBFid\n1\n", "id\n2\n", "", "\xEF\xBB\xBFid\n2\n"},
  {"LongDelimiter", "id~|~t\n1~|~a\n", "id,t\n2,b\n", "", "id~|~t\n2~|~b\n"},
  {"StatedDelimiter", "id t\n1 a\n", "t id\nb 2\n", "--delimiter=\\x20", "id t\n2 b\n"},
  {"SparksEscape", "id,t\n1,\"\\\"a\\\" b\"\n", "id,t\n2,\"c\"\"\"\n", "", "id,t\n2,\"c\\\"\"\n"},
  {"SparksEscapeAfterPlainParts", "id,t\n1,a\n", "id,t\n2,\"\\\"c\\\" d\"\n", "", "id,t\n2,\"\"\"c\"\" d\"\n"},
  {"EscapesAfterPlainParts", "id,t\n1,a\n", "id,t\n2,a\\,b\n3,\\N\n", "", "has backslash escapes", true},
  {"NoEscapesAfterPartsWithThem", "id,t\n2,a\\,b\n3,c\n", "id,t\n4,\\N\n", "", "id,t\n4,\\N\n"},
  {"SingleQuotesThatOnlyThePartsShow", "id,t\n1,'a,b'\n2,'c,d'\n", "id,t\n3,'e'\n", "", "id,t\n3,'e'\n"},
  {"NoHeader", "1,a\n", "2;b\n", "", "2,b\n"},
  {"StatedNoHeader", "a,b\n1,2\n", "c,d\n3,4\n", "--no-header", "c,d\n3,4\n"},
  {"DroppedHeader", "id,qty\n1,5\n", "qty,id\n7,2\n", "--drop-header", "2,7\n"},
  {"SkippedLines", "x\nid,t\n1,a\n", "y\nt,id\nb,2\n", "--skip=1", "id,t\n2,b\n"},
  {"KeptTitles", "# x\nid,t\n1,a\n", "# y\nt,id\nb,2\n", "--keep-title", "# y\nid,t\n2,b\n"},
  {"TwoHeaderRows", "id,temp\n,C\n1,20\n", "temp,id\nC,\n21,2\n", "--header-rows=2", "id,temp\n,C\n2,21\n"},
  {"OtherUnits", "id,temp\n,C\n1,20\n", "id,temp\n,F\n2,70\n", "--header-rows=2", "under 'temp'", true},
  {"SourceColumn", "id,t\n1,a\n", "t,id\nb,2\n", "--source-column=from", "id,t,from\n2,b,second.txt\n"},
  {"FewerColumnsUnderUnion", "id,t\n1,a\n", "id\n2\n", "--union", "id,t\n2,\n"},
  {"MoreColumnsUnderUnion", "id\n1\n", "id,t\n2,b\n", "--union", "has 't'", true},
  {"OtherColumns", "id,t\n1,a\n", "id,city\n2,b\n", "", "has 'city' and lacks 't'", true},
  {"OtherColumnsUnderADroppedHeader", "id,t\n1,a\n", "id,city\n2,b\n", "--drop-header", "has 'city'", true},
  {"LostHeader", "id,t\n1,a\n", "2,b\n", "", "no header", true},
  {"GainedHeader", "1,a\n", "id,t\n2,b\n", "", "a header", true},
  {"OtherWidth", "1,a\n", "2,b,c\n", "", "3 columns", true},
  {"JsonLines", "1\n", "{\"a\":1}\n", "", "is JSON Lines", true},
};
// clang-format on

class OneTable : public testing::TestWithParam<size_t>, protected Jobs {};

TEST_P(OneTable, Appending) {
  const Addition& addition = additions[GetParam()];
  put("first.csv", addition.first);
  put("second.txt", addition.second);
  const std::string flags = " --output=out --rows=9 --append --no-sync " + addition.flags;
  run("split first.csv" + flags);
  if (addition.is_refused) {
    EXPECT_TRUE(refuses("split second.txt" + flags, Code::mismatch, {"second.txt", addition.part}));
    return;
  }
  EXPECT_EQ(run("split second.txt" + flags).parts.at(0).path, "out/second_00000.csv");
  EXPECT_EQ(get("out/second_00000.csv"), addition.part);

  run("split second.txt --plan=plan --tasks=1" + flags);
  run("task plan 0");
  run("commit plan");
  EXPECT_EQ(get("out/second_00001.csv"), addition.part);
}

INSTANTIATE_TEST_SUITE_P(Output, OneTable, testing::Range<size_t>(0, std::size(additions)),
                         [](const auto& test) { return additions[test.param].name; });

TEST(OneTableQuoting, IsFoundInWhicheverEarlierPartShowsIt) {
  const Jobs jobs;
  jobs.put("t.csv", "id,t\n1,a\n2,\"\\\"b\\\" c\"\n");
  jobs.run("split t.csv --output=out --rows=1");
  jobs.run("split t.csv --output=out --rows=1 --append");
  EXPECT_EQ(jobs.get("out/t_00003.csv"), jobs.get("out/t_00001.csv"));
}

TEST(OneTableQuoting, OfOneFileIsNotLentToTheNext) {
  const Jobs jobs;
  jobs.put("in/a.csv", "id,t\n1,a\n");
  jobs.put("in/b.csv", "id,t\n2,\"\\\"b\\\" c\"\n");
  jobs.put("in/c.csv", "id,t\n3,\"\\\\server\\share\"\n");
  jobs.run("merge in --output=all");
  EXPECT_EQ(jobs.get("all"), "id,t\n1,a\n2,\"\"\"b\"\" c\"\n3,\"\\\\server\\share\"\n");
}

TEST(OneTableQuoting, IsNotGuessedForACellThatWouldChange) {
  const Jobs jobs;
  jobs.put("in/a.csv", "id,t\n1,\"\\\"b\\\" c\"\n");
  jobs.put("in/b.csv", "id,t\n2,\"plain, text\"\n");
  jobs.put("in/c.csv", "id,t\n3,\"\\\\server\"\n");
  EXPECT_TRUE(jobs.refuses("merge in --output=all --for=bigquery", Code::bad_data, {"c.csv", "--escape"}));
  jobs.run("merge in --output=all --for=bigquery --escape=spark");
  EXPECT_EQ(jobs.get("all"), "id,t\n1,\"\"\"b\"\" c\"\n2,\"plain, text\"\n3,\"\\server\"\n");
}

TEST(OneTableQuoting, ThatWasStatedIsRememberedUntilThePartsAreReplaced) {
  const Jobs jobs;
  jobs.put("t.csv", "id,t\n1,a\n");
  jobs.run("split t.csv --output=out --rows=9 --append --escape=spark");
  jobs.put("t.csv", "id,t\n2,\"x \"\"y\"\"\"\n");
  jobs.run("split t.csv --output=out --rows=9 --append");
  EXPECT_EQ(jobs.get("out/t_00001.csv"), "id,t\n2,\"x \\\"y\\\"\"\n");
  jobs.run("split t.csv --output=out --rows=9 --overwrite");
  jobs.run("split t.csv --output=out --rows=9 --append");
  EXPECT_EQ(jobs.get("out/t_00001.csv"), jobs.get("t.csv"));
}

TEST(OneTableByName, AnotherTemplateKeepsToTheSameTable) {
  const Jobs jobs;
  jobs.put("in/a.csv", "id,t\n1,a\n");
  jobs.run("compact in --output=out --name=one_{n}.csv");
  jobs.put("in/a.csv", "t,id\nb,2\n");
  jobs.run("compact in --output=out --name=two_{n}.csv --append");
  EXPECT_EQ(jobs.get("out/two_00000.csv"), "id,t\n2,b\n");
}

TEST(OneTableByKey, ANewFolderTakesTheFormOfTheOthers) {
  const Jobs jobs;
  jobs.put("t.csv", "k,id,qty\na,1,5\n");
  jobs.run("split t.csv --output=out --by=k --drop-key");
  jobs.put("t.csv", "qty,id,k\n7,2,b\n");
  jobs.run("split t.csv --output=out --by=k --drop-key --append");
  EXPECT_EQ(jobs.get("out/k=b/t_00000.csv"), "id,qty\n2,7\n");
}

}  // namespace
}  // namespace cleave::test
