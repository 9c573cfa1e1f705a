// verify --against and inspect.
#include "support/jobs.h"

namespace cleave::test {
namespace {

class Verify : public testing::TestWithParam<size_t>, protected Jobs {
 protected:
  Verify() {
    harness.block_bytes = GetParam();
    put("a.csv", "id,t\n1,\"x\ny\"\n\n2,b\n3,c\n");
  }
};

TEST_P(Verify, AcceptsTheSameCellsHoweverTheyAreSaved) {
  put("b/1.csv", "T;id\r\n\"x\ny\";\"1\"\r\n");
  put("b/2.csv.gz", through("gzip", "id,t\n2,b\n3,c"));
  EXPECT_EQ(run("verify a.csv --against=b").rows, 3);
}

TEST_P(Verify, AppliesWhatWasLeftOutOrAddedToTheFirstSideOnly) {
  const std::string flags = " --skip-last=1 --drop-header --source-column=from";
  run("split a.csv --output=out --rows=1" + flags);
  EXPECT_EQ(run("verify a.csv --against=out" + flags).rows, 2);
}

TEST_P(Verify, NamesTheFirstRecordThatDiffers) {
  const std::pair<std::string, Texts> differences[] = {
      {"id,t\n1,\"x\ny\"\n2,B\n3,C\n",
       {"b.csv: record 3 (line 4): row 2 differs from a.csv, record 4 (line 5)",
        "column t has 'B', not 'b'"}},
      {"id,t\n1,\"x\ny\"\n3,c\n2,b\n", {"b.csv: record 3", "column id"}},
      {"id,t\n1,\"x\ny\"\n2,b,\n3,c\n", {"b.csv: record 3", "3 cells, not 2"}},
      {"id,t\n1,\"x\ny\"\n2,b\n", {"a.csv: record 5", "ends after 2 rows"}},
      {"id,t\n1,\"x\ny\"\n2,b\n3,c\n3,c\n", {"b.csv: record 5", "ends after 3 rows"}},
      {"id,u\n1,\"x\ny\"\n2,b\n3,c\n", {"b.csv", "has 'u' and lacks 't'"}},
      {"", {"b.csv", "empty"}},
  };
  for (const auto& [text, words] : differences) {
    put("b.csv", text);
    EXPECT_TRUE(refuses("verify a.csv --against=b.csv", Code::mismatch, words));
  }
}

TEST_P(Verify, ReportsBadInputOnTheOtherSide) {
  put("b.csv", "id,t\n1,\"x\ny\"\n2,b\n3,\"c\n");
  EXPECT_TRUE(refuses("verify a.csv --against=b.csv", Code::bad_data, {"b.csv: record 4"}));
}

INSTANTIATE_TEST_SUITE_P(BlockBytes, Verify, testing::Values(3, 4096));

TEST(Inspect, NamesTheFirstOfEachThingThatTripsALoader) {
  using namespace std::string_literals;
  Jobs jobs;
  jobs.put("t.csv",
           "\xEF\xBB\xBFid,t,,T\n1,\u00E9,,\n\n2\n3,\"a\nb\",,\n4,5\" disk,,\n5,\0,,\n6,\xE9,,\n7,,,,\n8\n"s);
  for (const size_t block_bytes : {4096, 7}) {
    jobs.harness.block_bytes = block_bytes;
    const Report report = jobs.run("inspect t.csv");
    EXPECT_EQ(report.rows, 8);
    for (const char* words :
         {"byte order mark", "column 3 has no name", "column 4 repeats", "1 blank line",
          "columns: 2, the first in t.csv, record 4", "an option: the first in t.csv, record 5 (line 5)",
          "--for mends: 1, the first in t.csv, record 6 (line 7)",
          "Redshift refuse: 1, the first in t.csv, record 7", "a file): 1, the first in t.csv, record 8",
          "columns: 1, the first in t.csv, record 9", "has 12 bytes"}) {
      EXPECT_TRUE(has_note(report, words)) << words << testing::PrintToString(report.notes);
    }
  }
}

TEST(Inspect, CountsUnevenRowsOfAnyLength) {
  std::string text = "id,t\n";
  for (size_t row = 0; row < 3000; ++row) {
    text += "1" + std::string(row % 200, '0') +
            (row % 1000 == 700  ? "\n"
             : row % 500 == 450 ? ",a,b\n"
                                : ",a\n");
  }
  const Jobs jobs;
  const Report report = jobs.run("inspect " + jobs.put_inputs({text}));
  for (const char* words : {"columns: 3, the first in in0.csv, record 702",
                            "columns: 6, the first in in0.csv, record 452", "has 203 bytes"}) {
    EXPECT_TRUE(has_note(report, words)) << words << testing::PrintToString(report.notes);
  }
}

TEST(Inspect, FindsNothingInACleanFile) {
  const Jobs jobs;
  jobs.put("t.csv", "id,t\r\n\"1\",\"a,\"\"b\"\"\"\r\n2,\u00E9\r\n");
  EXPECT_EQ(jobs.run("inspect t.csv").notes,
            (Texts{"delimiter ',', 2 columns, a header", "the longest record has 15 bytes"}));
}

}  // namespace
}  // namespace cleave::test
