// A local job that is divided into tasks keeps the promises of one that is not.
#include <fmt/core.h>

#include <string>

#include "support/jobs.h"

namespace cleave::test {
namespace {

const std::string header = "id,note\n";

std::string rows_of(size_t count, std::string_view note) {
  std::string text;
  for (size_t row = 0; row < count; ++row) text += fmt::format("{},{}\n", 10'000 + row, note);
  return text;
}

class Sliced : public testing::Test, protected Jobs {
 protected:
  // Parts of 32 KiB and more get a task each.
  Sliced() { harness.block_bytes = 64; }

  std::string rows_in_parts() const {
    std::string rows;
    for (const std::string& part : parts()) {
      EXPECT_TRUE(part.starts_with(header));
      rows += part.substr(header.size());
    }
    return rows;
  }
};

TEST_F(Sliced, PartsAreEvenAndWholeOnAnyNumberOfThreads) {
  for (const std::string note : {"plain", "\"\"", "\"a\n1,b\n\"", "\"\n\"", "\",\n\"\"\n,\"", "5\" disk"}) {
    SCOPED_TRACE(note);
    const std::string rows = rows_of(20'000, note);
    put("in.csv", header + rows + "\n(20000 rows affected)\n");
    const std::string split = "split in.csv --output=out --parts=5 --overwrite --header --quote=\"";
    EXPECT_EQ(run(split + " --threads=1").rows, 20'000U);
    const Texts alone = parts();
    for (const PartReport& part : run(split + " --threads=4").parts)
      EXPECT_NEAR(static_cast<double>(part.rows), 4000, 82);
    EXPECT_EQ(parts().size(), 5U);
    EXPECT_TRUE(parts() == alone);
    EXPECT_TRUE(rows_in_parts() == rows);
  }
}

TEST_F(Sliced, AQuotedFieldThatLooksLikeRowsStaysInOnePart) {
  const std::string rows =
      rows_of(20'000, "a") + "1,\"" + rows_of(30'000, "b") + "\"\n" + rows_of(20'000, "c");
  put("in.csv", header + rows);
  const Report report = run("split in.csv --output=out --parts=2");
  EXPECT_EQ(report.rows, 40'001U);
  EXPECT_EQ(report.parts.size(), 2U);
  EXPECT_TRUE(rows_in_parts() == rows);
}

TEST_F(Sliced, AnErrorCountsRecordsAndLinesFromTheInputsStart) {
  put("in.csv", header + rows_of(20'000, "\"a\nb\"") + "1,\"a\nb\"c\n" + rows_of(100, "d"));
  const Error error = error_of("split in.csv --output=out --parts=4").value_or(Error(Code::internal, "", ""));
  EXPECT_EQ(error.code(), Code::bad_data);
  EXPECT_EQ(error.position().record, 20'002U);
  EXPECT_EQ(error.position().line, 40'002U);
}

using HeldBack = Sliced;

TEST_F(HeldBack, ALineLikeATrailerIsARowIfOneFollowsManyBlankLines) {
  const std::string start = header + rows_of(50, "a");
  const std::string end = "(50 rows)\n" + std::string(1000, '\n');
  EXPECT_EQ(merged({start + end}), start);
  EXPECT_EQ(merged({start + end + rows_of(50, "b") + end}, "--ragged"),
            start + "(50 rows)\n" + rows_of(50, "b"));
}

TEST_F(HeldBack, SkipLastLeavesOutRecordsThatFillManyBlocks) {
  for (const std::string note : {"plain", "\"a\nb\"", "before a blank line\n"}) {
    const std::string text = header + rows_of(900, note);
    const std::string kept = merged({header + rows_of(600, note)});
    EXPECT_TRUE(merged({text}, "--skip-last=300") == kept) << note;
    EXPECT_TRUE(merged({text + "\x1A", text}, "--skip-last=300") == kept + kept.substr(header.size()))
        << note;
  }
}

TEST_F(HeldBack, SkipLastKeepsThePositionsOfErrors) {
  // The first is found as the record is read, the second only once it is known not to be skipped.
  for (const std::string& fault : {std::string("1,\"a\nb\"c\n"), "1," + std::string(2000, 'x') + '\n'}) {
    put("in.csv", (header + rows_of(500, "\"a\nb\"")).append(fault).append(rows_of(500, "d")));
    const std::string split = "split in.csv --output=out --size=1000 --header --delimiter=,";
    const Error none(Code::internal, "", "it did not fail");
    const Error expected = error_of(split).value_or(none);
    EXPECT_EQ(expected.position().record, 502U);
    EXPECT_STREQ(error_of(split + " --skip-last=100").value_or(none).what(), expected.what());
  }
}

}  // namespace
}  // namespace cleave::test
