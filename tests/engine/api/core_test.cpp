#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <random>

#include "commands/core/reading.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

Job cut_by(const Rule& rule) {
  Job job;
  job.rule = rule;
  job.format = {.delimiter = ',', .header = true};
  job.tuning.threads = 3;
  return job;
}

Texts texts_of(const Cuts& cuts, const std::string& bytes) {
  Texts texts = {bytes.substr(0, cuts.header_end)};
  for (const Range& range : cuts.ranges) texts.push_back(bytes.substr(range.begin, range.end - range.begin));
  return texts;
}

template <class Call>
std::optional<Error> error_from(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

struct RandomTable {
  explicit RandomTable(std::mt19937& random) {
    const Texts cells = {
        "", "plain", "\"a,b\"", "\"two\nlines\"", "\"\"\"\r\n\"", "5\" disk", std::string(300, 'x')};
    for (size_t row = 0, count = 1 + random() % 80; row < count; ++row) {
      const bool is_blank = row > 0 && row + 1 < count && random() % 10 == 0;
      const std::string record = is_blank ? "" : std::to_string(row) + ',' + cells[random() % cells.size()];
      bytes += record + (row + 1 == count && random() % 2 == 0 ? "" : random() % 8 == 0 ? "\r\n" : "\n");
      boundaries.push_back(bytes.size());
      if (!is_blank) rows.push_back(record + '\n');
    }
  }

  std::string bytes = "\xEF\xBB\xBFid,text\n";
  std::vector<uint64_t> boundaries = {bytes.size()};
  Texts rows;
};

void expect_whole_records(const Cuts& cuts, const RandomTable& table) {
  ASSERT_EQ(cuts.header_end, table.boundaries.front());
  uint64_t records = 0;
  for (const Range& range : cuts.ranges) {
    ASSERT_GT(range.records, 0U);
    ASSERT_EQ(range.begin, table.boundaries.at(records));
    ASSERT_EQ(range.end, table.boundaries.at(records += range.records));
  }
  EXPECT_EQ(records + 1, table.boundaries.size());
}

TEST(Cuts, FallBetweenRecordsOfTheOriginalBytesAndKeepTheRule) {
  const Scratch scratch;
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const RandomTable table(random);
    const engine::Harness harness{.block_bytes = 64 * (1 + random() % 8)};
    const auto ranges_by = [&](const Rule& rule) {
      Job job = cut_by(rule);
      if (seed % 2 == 0) job.inputs = {scratch.put("t.csv", table.bytes)};
      const Cuts cuts = engine::find_cuts(
          job, seed % 2 == 0 ? std::nullopt : std::optional<std::string_view>(table.bytes), harness);
      expect_whole_records(cuts, table);
      return cuts.ranges;
    };
    const uint64_t count = 1 + random() % 12;
    const uint64_t size = 310 + random() % 500;
    EXPECT_EQ(ranges_by({.parts = count}).size(), std::min<uint64_t>(count, table.boundaries.size() - 1));
    for (const Range& range : ranges_by({.rows = count}))
      EXPECT_TRUE(range.records == count || (range.records < count && range.end == table.bytes.size()));
    for (const Range& range : ranges_by({.size_bytes = size})) {
      EXPECT_LE(range.end - range.begin, size);
      const auto next = std::ranges::upper_bound(table.boundaries, range.end);
      EXPECT_TRUE(next == table.boundaries.end() || *next - range.begin >= size);
    }
  }
}

TEST(Cuts, SayWhereTheHeaderEnds) {
  const std::vector<Texts> cases = {
      {"id,name\n", "1,a\n", "2,b"},   {"", "1,2\n", "3,4\n"}, {"sep=;\r\nid;name\r\n", "1;a\r\n"},
      {"id,name\r", "1,a\r", "2,b\r"}, {"id,name\n"},          {""}};
  for (const Texts& expected : cases) {
    std::string bytes;
    for (const std::string& text : expected) bytes += text;
    EXPECT_EQ(texts_of(find_cuts({.rule = {.rows = 1}}, bytes), bytes), expected);
  }
}

TEST(Cuts, AreRefusedWhereRecordsHaveNoOffsets) {
  const Jobs jobs;
  jobs.put("a.csv", "id,name\n1,a\n");
  jobs.put("a.csv.gz", through("gzip", jobs.get("a.csv")));
  jobs.put("wide.csv", std::string("\xFF\xFE"
                                   "a\0\n\0",
                                   6));
  jobs.put("latin.csv", "id,name\n1,\xE9\n");
  for (const std::string words :
       {"a.csv.gz --rows=1", "wide.csv --rows=1", "latin.csv --rows=1 --encoding=latin1",
        "a.csv latin.csv --rows=1", "/dev/null --rows=1", "a.csv", "a.csv --rows=0",
        "a.csv --rows=1 --by=id"}) {
    const std::optional<Error> error = error_from([&] { find_cuts(job_of("split " + words)); });
    EXPECT_TRUE(error && error->code() == Code::usage) << words;
  }
}

TEST(Cuts, NameTheRecordThatFitsNoRange) {
  const std::optional<Error> error =
      error_from([] { find_cuts(cut_by({.size_bytes = 6}), "id,name\n1,a\n2,too long\n"); });
  EXPECT_STREQ(error ? error->what() : "",
               "buffer: record 3 (line 3, byte 12): does not fit a range of 6 bytes; raise --size");
}

TEST(Chunks, HoldEveryRowOnceWithItsOrderAndNumber) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const RandomTable table(random);
    Job job = cut_by({});
    job.format.line_end = Format::LineEnd::lf;
    std::mutex mutex;
    std::map<uint64_t, RowChunk> chunks;
    const auto take = [&](const RowChunk& chunk) {
      std::string expected;
      for (uint64_t row = 0; row < chunk.rows; ++row) expected += table.rows.at(chunk.first_row + row);
      const std::lock_guard lock(mutex);
      EXPECT_EQ(chunk.bytes, expected);
      EXPECT_EQ(chunk.table->columns, Texts({"id", "text"}));
      EXPECT_TRUE(chunks.emplace(chunk.index, chunk).second);
    };
    const std::string stored = seed % 10 == 0 ? through("zstd", table.bytes) : table.bytes;
    EXPECT_EQ(engine::read_chunks(job, take, stored, {.block_bytes = 128}).rows, table.rows.size());
    uint64_t rows = 0;
    for (uint64_t index = 0; index < chunks.size(); rows += chunks.at(index++).rows)
      EXPECT_EQ(chunks.at(index).first_row, rows);
    EXPECT_EQ(rows, table.rows.size());
  }
}

TEST(Chunks, AreTakenSideBySide) {
  std::string bytes = "id,text\n";
  while (bytes.size() < 1000) bytes += "1,a\n";
  std::mutex mutex;
  std::condition_variable arrived;
  int calls = 0;
  const auto wait_for_another = [&](const RowChunk&) {
    std::unique_lock lock(mutex);
    ++calls;
    arrived.notify_all();
    arrived.wait(lock, [&] { return calls > 1; });
  };
  engine::read_chunks(cut_by({}), wait_for_another, bytes, {.block_bytes = 128});
  EXPECT_EQ(calls, 8);
}

TEST(Chunks, PassOnWhatTheCallerThrows) {
  EXPECT_THROW(read_chunks(
                   {}, [](const RowChunk&) { throw std::domain_error("no"); }, "id\n1\n"),
               std::domain_error);
}

}  // namespace
}  // namespace cleave::test
