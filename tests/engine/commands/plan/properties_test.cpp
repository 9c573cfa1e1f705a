// Seeded tables of every shape, under every rule: a plan keeps the promises that one machine does.
#include <algorithm>
#include <future>
#include <random>

#include "engine/commands/plan/spread.h"

namespace cleave::test {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  size_t below(size_t count) { return random_() % count; }
  bool one_in(size_t count) { return below(count) == 0; }
  std::mt19937& engine() { return random_; }

 private:
  std::mt19937 random_;
};

// Several of these read as other records when a scan starts inside them.
const Words quoted_cells = {"plain",    "\"a,b\"",         "\"two\nlines\"", "\"\n\"",      "\"\"",
                            "5\" disk", "\"\n\n7,x,y\n\"", "\",\n\"\"\n,\"", "\"cr\r\nlf\""};

struct Sample {
  Words flags = {"header", "delimiter=,"};
  size_t longest_record_bytes = 0;
  bool is_rewritten = false;
};

std::string make_cell(Dice& dice, size_t style) {
  if (style == 0) return quoted_cells[dice.below(quoted_cells.size())];
  if (style == 1 && dice.one_in(3)) return dice.one_in(2) ? "escaped\\\nbreak" : "ends in\\\\";
  if (style == 2 && dice.one_in(40)) return '"' + std::string(dice.below(2000), '\n') + '"';
  return std::string(dice.below(30), 'x');
}

void compress(Spread& spread) {
  Job job{.command = Command::merge, .inputs = {spread.inputs.back()}, .sync = false};
  job.format.kind = Format::Kind::lines;
  job.output = spread.inputs.back() += ".gz";
  run(job);
}

Sample make_inputs(Dice& dice, Spread& spread) {
  Sample sample;
  const size_t style = dice.below(5);
  const Words style_flags = {"quote=\"", "escape=\\", "quote=\"", "quote=none", "quote=\""};
  sample.flags.push_back(style_flags[style]);
  const bool is_untidy = sample.is_rewritten = dice.one_in(2);
  if (is_untidy && dice.one_in(2)) sample.flags.push_back("skip-last=" + std::to_string(1 + dice.below(4)));
  if (is_untidy && dice.one_in(4)) sample.flags.emplace_back("source-column=from");
  for (size_t input = 0, count = dice.one_in(2) ? 1 : 1 + dice.below(7); input < count; ++input) {
    const bool is_compressed = is_untidy && dice.one_in(4);
    const std::string line_end = is_untidy && !is_compressed && style != 1 && dice.one_in(3) ? "\r\n" : "\n";
    std::string text = (is_untidy && dice.one_in(4) ? "key,id,note" : "id,key,note") + line_end;
    for (size_t row = 0, rows = dice.below(dice.one_in(4) ? 5 : 400); row < rows; ++row) {
      const std::string record = std::to_string(row % 7) + ',' + std::to_string(dice.below(3)) + ',' +
                                 make_cell(dice, style) + line_end;
      sample.longest_record_bytes = std::max(sample.longest_record_bytes, record.size());
      text += record + (is_untidy && dice.one_in(9) ? line_end : "");
    }
    if (is_untidy && dice.one_in(3)) text.resize(text.size() - line_end.size());
    spread.add_input(std::to_string(input) + ".csv", text);
    if (is_compressed) compress(spread);
  }
  return sample;
}

// In any order, and some of them twice, all at once.
Report run_wildly(Dice& dice, Spread& spread, const Words& flags) {
  spread.harness.block_bytes = 64 << dice.below(6);
  for (const Round& round : spread.plan(flags, 1 + dice.below(9))) {
    std::vector<uint64_t> numbers;
    for (uint64_t task = 0; task < round.tasks; ++task)
      numbers.insert(numbers.end(), dice.one_in(3) ? 2 : 1, round.first_task + task);
    std::ranges::shuffle(numbers, dice.engine());
    const std::launch when = dice.one_in(3) ? std::launch::async : std::launch::deferred;
    std::vector<std::future<Report>> attempts;
    attempts.reserve(numbers.size());
    for (const uint64_t number : numbers)
      attempts.push_back(std::async(when, [&spread, number] { return spread.task(number); }));
    for (std::future<Report>& attempt : attempts) attempt.get();
  }
  return spread.commit();
}

size_t header_bytes(const std::string& part) { return part.find('\n') + 1; }

// For each folder: its one header, then the rows of its parts.
Files tables_in(const Files& parts) {
  Files tables;
  for (const auto& [name, bytes] : parts) {
    std::string& table = tables[name.substr(0, name.rfind('/') + 1)];
    if (!table.empty()) {
      EXPECT_EQ(bytes.substr(0, header_bytes(bytes)), table.substr(0, header_bytes(table))) << name;
    }
    table += bytes.substr(table.empty() ? 0 : header_bytes(bytes));
  }
  return tables;
}

struct Trial {
  Trial(unsigned seed, std::string (*make_rule)(Dice&, const Sample&))
      : dice(seed), sample(make_inputs(dice, spread)) {
    rule = make_rule(dice, sample);
    sample.flags.push_back(rule);
    alone = spread.alone(sample.flags);
    together = run_wildly(dice, spread, sample.flags);
    parts = spread.files("out");
    EXPECT_EQ(together.rows, alone.rows);
    EXPECT_EQ(together.parts.size(), parts.size());
    EXPECT_TRUE(tables_in(parts) == tables_in(spread.files("alone")));
    for (const PartReport& part : together.parts) {
      EXPECT_TRUE(part.rows != 0 || together.parts.size() == 1) << part.path;
      Job count = spread.split_job("", {sample.flags.begin(), sample.flags.begin() + 3});
      count.command = Command::count;
      count.inputs = {part.path};
      EXPECT_EQ(run(count).rows, part.rows) << part.path;
    }
    for (const auto& [name, bytes] : spread.files()) EXPECT_FALSE(name.starts_with('.')) << name;
  }

  uint64_t value() const { return std::stoull(rule.substr(rule.find('=') + 1)); }

  Dice dice;
  Spread spread;
  Sample sample;
  std::string rule;
  Report alone;
  Report together;
  Files parts;
};

class Planned : public testing::Test {
 protected:
  static constexpr unsigned seeds_each = 60;

  static void try_seeds(std::string (*make_rule)(Dice&, const Sample&), void (*check)(const Trial&)) {
    const unsigned first = static_cast<unsigned>(GTEST_FLAG_GET(random_seed)) * seeds_each;
    for (unsigned seed = first; seed < first + seeds_each && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      try {
        check(Trial(seed, make_rule));
      } catch (const Error& error) {
        ADD_FAILURE() << error.what();
      }
    }
  }
};

TEST_F(Planned, RowsGivesTheVeryFilesOfOneMachine) {
  try_seeds(
      [](Dice& dice, const Sample&) {
        return "rows=" + std::to_string(dice.one_in(2) ? 7 + dice.below(30) : 1 + dice.below(500));
      },
      [](const Trial& trial) { EXPECT_TRUE(trial.parts == trial.spread.files("alone")); });
}

TEST_F(Planned, SizeKeepsItsCapAndNumbersWithoutGaps) {
  try_seeds(
      [](Dice& dice, const Sample& sample) {
        return "size=" + std::to_string(sample.longest_record_bytes + 200 + dice.below(3000));
      },
      [](const Trial& trial) {
        EXPECT_LE(trial.parts.size(), trial.alone.parts.size() + 9);
        uint64_t number = 0;
        for (const auto& [name, bytes] : trial.parts) {
          EXPECT_LE(bytes.size(), trial.value());
          EXPECT_EQ(std::stoull(name.substr(name.find('_') + 1)), number++);
        }
      });
}

TEST_F(Planned, PartsGivesExactlySoManyOfEvenSize) {
  try_seeds([](Dice& dice, const Sample&) { return "parts=" + std::to_string(1 + dice.below(40)); },
            [](const Trial& trial) {
              EXPECT_EQ(trial.parts.size(), std::clamp<uint64_t>(trial.alone.rows, 1, trial.value()));
              if (trial.sample.is_rewritten) return;
              double mean = 0;
              for (const auto& [name, bytes] : trial.parts)
                mean += static_cast<double>(bytes.size()) / static_cast<double>(trial.parts.size());
              const double allowed = 0.02 * mean + 2 * static_cast<double>(trial.sample.longest_record_bytes);
              for (const auto& [name, bytes] : trial.parts)
                EXPECT_NEAR(static_cast<double>(bytes.size()), mean, allowed + 1e-6) << name;
            });
}

TEST_F(Planned, ByKeepsEachFoldersRowsInOrder) {
  try_seeds([](Dice&, const Sample&) { return std::string("by=key"); }, [](const Trial&) {});
}

}  // namespace
}  // namespace cleave::test
