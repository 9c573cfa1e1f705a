// Seeded tables, saved in many ways: the parts' records are the input's, and each rule keeps its promise.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "io/context.h"
#include "support/jobs.h"

namespace cleave::test {
namespace {

const std::string header = "id,key,note\n";

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  size_t below(size_t bound) { return engine_() % bound; }
  std::string of(const Texts& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937 engine_;
};

struct Record {
  std::string id, key, note;
  std::string text() const { return id + "," + key + "," + note + "\n"; }
};

std::vector<Record> make_records(Dice& dice, size_t count) {
  std::vector<Record> records;
  while (records.size() < count) {
    std::string note = dice.of({"plain", "", "\"\"", "\"a,b\"", "\"one\ntwo\"", "\"\n\"", "\",\"", "5\" disk",
                                " \"x\r\n\"\"\"", "\"Help\" live"});
    if (dice.below(100) == 0) note = "\"" + std::string(dice.below(700), '\n') + "\"";
    records.push_back({std::to_string(dice.below(1'000'000'000)), "k" + std::to_string(dice.below(5)), note});
  }
  return records;
}

// Saves the records in a few files, each with habits of its own.
std::string save_untidily(const Jobs& jobs, Dice& dice, const std::vector<Record>& records) {
  Texts files = {header};
  for (size_t next = 0; next < records.size();) {
    const bool is_reordered = dice.below(4) == 0;
    const bool has_blanks = dice.below(4) == 0;
    const std::string end = dice.of({"\n", "\n", "\r\n", "\r"});
    std::string text = (is_reordered ? "note,id,key" : "id,key,note") + end;
    for (size_t left = dice.below(records.size() + 1); left > 0 && next < records.size(); --left) {
      const Record& record = records[next++];
      text += is_reordered ? record.note + "," + record.id + "," + record.key
                           : record.id + "," + record.key + "," + record.note;
      text += has_blanks && dice.below(9) == 0 ? end + end : end;
    }
    if (dice.below(3) == 0) text.resize(text.size() - end.size());
    files.push_back(dice.below(12) == 0 ? through("gzip", text) : text);
  }
  return jobs.put_inputs(files);
}

std::string joined(std::span<const Record> records) {
  std::string text = header;
  for (const Record& record : records) text += record.text();
  return text;
}

// Each part is the header and the next so many records.
void expect_records(const Report& report, const Texts& parts, std::span<const Record> records) {
  ASSERT_EQ(parts.size(), report.parts.size());
  for (size_t at = 0; at < parts.size(); ++at) {
    const uint64_t rows = report.parts[at].rows;
    ASSERT_TRUE(rows > 0 && rows <= records.size());
    ASSERT_TRUE(parts[at] == joined(records.first(rows))) << report.parts[at].path;
    records = records.subspan(rows);
  }
  EXPECT_TRUE(records.empty());
}

void expect_promise(const Job& job, const Report& report, std::span<const Record> records,
                    double tolerance = 0.02) {
  size_t longest = 0;
  for (const Record& record : records) longest = std::max(longest, record.text().size());
  double mean = 0;
  for (const PartReport& part : report.parts)
    mean += static_cast<double>(part.bytes) / static_cast<double>(report.parts.size());
  for (const PartReport& part : report.parts) {
    const bool is_last = &part == &report.parts.back();
    const auto bytes = static_cast<double>(part.bytes);
    if (job.rule.rows) {
      EXPECT_TRUE(is_last ? part.rows <= job.rule.rows : part.rows == job.rule.rows) << part.path;
    } else if (job.rule.size_bytes) {
      EXPECT_LE(part.bytes, job.rule.size_bytes);
      EXPECT_TRUE(is_last || bytes + static_cast<double>(longest) >=
                                 (1 - tolerance) * static_cast<double>(*job.rule.size_bytes))
          << part.bytes;
    } else {
      EXPECT_LE(std::abs(bytes - mean), tolerance * mean + 2.0 * static_cast<double>(longest));
      EXPECT_EQ(report.parts.size(), std::min<uint64_t>(job.rule.parts.value_or(0), records.size()));
    }
  }
}

std::string any_rule(Dice& dice, size_t rows) {
  return dice.of({fmt::format("--rows={}", 1 + rows / 30 + dice.below(rows)),
                  fmt::format("--size={}", 800 + dice.below(rows * 20)),
                  fmt::format("--parts={}", 1 + dice.below(30))});
}

std::string any_tuning(Dice& dice) {
  return fmt::format(" --no-sync --overwrite --threads={} --io={} --simd={}", dice.of({"1", "2", "64"}),
                     dice.of({"auto", "posix"}), simd::kernels()[dice.below(simd::kernels().size())].name);
}

TEST(Property, EveryRuleKeepsItsPromiseOnAnyBlocksAndThreads) {
  for (unsigned seed = 0; seed < 240 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Jobs jobs;
    jobs.harness.block_bytes = seed % 3 == 0 ? 64 : 1 + dice.below(5000);
    const std::vector<Record> records = make_records(dice, 1 + dice.below(seed % 4 == 0 ? 12 : 600));
    const bool is_tidy = seed % 2 == 0;
    const std::string inputs =
        is_tidy ? jobs.put_inputs({joined(records)}) : save_untidily(jobs, dice, records);
    const std::string command =
        "split " + inputs + " --output=out " + any_rule(dice, records.size()) + any_tuning(dice);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, command));
    const Report report = jobs.run(command);
    expect_records(report, jobs.parts(), records);
    expect_promise(job_of(command), report, records);
  }
}

TEST(Property, ByKeepsEachValuesRowsInOrder) {
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Jobs jobs;
    jobs.harness.block_bytes = 1 + dice.below(600);
    const std::vector<Record> records = make_records(dice, 1 + dice.below(600));
    const std::string command = "split " + save_untidily(jobs, dice, records) + " --output=out --by=key " +
                                dice.of({"--rows=17", "--size=2KB"}) + any_tuning(dice);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, command));
    const Report report = jobs.run(command);
    for (const std::string key : {"k0", "k1", "k2", "k3", "k4"}) {
      std::vector<Record> wanted = records;
      std::erase_if(wanted, [&](const Record& record) { return record.key != key; });
      Report lane = report;
      std::erase_if(lane.parts,
                    [&](const PartReport& part) { return !part.path.starts_with("out/key=" + key); });
      expect_records(lane, jobs.parts("out/key=" + key), wanted);
      expect_promise(job_of(command), lane, wanted);
    }
  }
}

// Large enough to be spliced, and to be cut where it could be cloned.
TEST(Property, EveryBackEndAndEmitterGivesTheSameParts) {
  Dice dice(1);
  const Jobs jobs;
  const std::vector<Record> records = make_records(dice, 1000);
  std::vector<Record> many;
  for (int copy = 0; copy < 24; ++copy) {
    many.insert(many.end(), records.begin(), records.end());
    for (size_t at = many.size() - records.size(); at < many.size(); at += 2)
      many[at].key.resize(dice.below(2600), 'k');
  }
  jobs.put("t.csv", joined(many));
  for (const std::string rule : {"--rows=7001", "--size=8MB", "--parts=2"}) {
    const std::string command = "split t.csv --output=out --overwrite " + rule;
    const Report report = jobs.run(command);
    const Texts parts = jobs.parts();
    expect_records(report, parts, many);
    expect_promise(job_of(command), report, many);
    for (const std::string flags : {"--io=posix --emit=write", "--emit=splice --no-sync --threads=64",
                                    "--emit=clone --threads=1", "--no-sync"}) {
      jobs.run(fmt::format("{} {}", command, flags));
      EXPECT_TRUE(jobs.parts() == parts) << rule << " " << flags;
    }
  }
}

TEST(Property, CutsFallWhereAFileSystemCanCloneThem) {
  const Jobs jobs;
  std::string text = header;
  for (size_t id = 0; text.size() < 20'000'000; ++id) text += std::to_string(id) + ",,\n";
  jobs.put("t.csv", text);
  for (const std::string rule : {"--size=12MB", "--parts=2"}) {
    const Report report = jobs.run("split t.csv --output=out --dry-run " + rule);
    EXPECT_EQ((report.parts.at(0).bytes - header.size()) % 4096, 0) << rule;
  }
}

TEST(Property, CompressedPartsKeepThePromiseAndNeverDependOnThreads) {
  for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Jobs jobs;
    jobs.harness.block_bytes = 2000 + dice.below(60'000);
    std::vector<Record> records = make_records(dice, 6000);
    // Compressibility changes abruptly, twice.
    std::fill(records.begin() + 2000, records.begin() + 4000, Record{"1", "k", std::string(100, 'x')});
    const std::string codec = seed % 2 == 0 ? "gzip" : "zstd";
    const std::string rule =
        seed % 6 == 5 ? "--rows=2500" : fmt::format("--size={}", 6000 + dice.below(9000));
    const std::string command = fmt::format("split {} --output=out --compress={} {}",
                                            save_untidily(jobs, dice, records), codec, rule);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, command));
    const Report report = jobs.run(command + any_tuning(dice));
    Texts parts = jobs.parts();
    jobs.run(command + any_tuning(dice));
    EXPECT_TRUE(jobs.parts() == parts);
    const std::string decompress = codec + " -dc";
    for (std::string& part : parts) part = through(decompress, part);
    expect_records(report, parts, records);
    expect_promise(job_of(command), report, records, 0.05);
  }
}

TEST(Property, CompressedInputsBecomeExactlySoManyEvenParts) {
  for (unsigned seed = 0; seed < 8 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const Jobs jobs;
    std::vector<Record> records;
    Texts files;
    for (int file = 0; file < 6; ++file) {
      const std::vector<Record> some = make_records(dice, seed % 2 == 0 ? 3000 : dice.below(4000));
      records.insert(records.end(), some.begin(), some.end());
      files.push_back(through(seed % 4 < 2 ? "gzip" : "zstd", joined(some)));
    }
    const std::string command = "split " + jobs.put_inputs(files) +
                                " --output=out --parts=" + dice.of({"12", "7", "72"}) + any_tuning(dice);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, command));
    const Report report = jobs.run(command);
    expect_records(report, jobs.parts(), records);
    expect_promise(job_of(command), report, records, 0.1);
  }
}

TEST(Property, TheFirstErrorInTheInputIsTheOneReported) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Jobs jobs;
    jobs.harness.block_bytes = 64;
    std::vector<Record> records = make_records(dice, 400);
    const size_t first = 150 + dice.below(200);
    for (size_t at = first; at < records.size(); at += 1 + dice.below(9)) {
      records[at].note = dice.of({"\"a\nb\"c", std::string(900, 'x')});
      // The two are found by different steps, so each needs a block of its own.
      if (at == first) at += 10;
    }
    const auto error = jobs.error_of("split " + jobs.put_inputs({joined(records)}) +
                                     " --output=out --size=800 --threads=64");
    EXPECT_EQ(error.value().position().record, first + 2) << seed;
  }
}

}  // namespace
}  // namespace cleave::test
