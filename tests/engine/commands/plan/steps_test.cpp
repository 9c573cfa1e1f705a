// What plan, task and commit do, and what they refuse.
#include <gmock/gmock.h>

#include <filesystem>

#include "engine/commands/plan/spread.h"
#include "job/plan/documents.h"
#include "support/faults.h"

namespace cleave::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

std::string table_of(size_t rows, std::string_view note = "\"two\nlines\"") {
  std::string text = "id,note\n";
  for (size_t row = 0; row < rows; ++row)
    text.append(std::to_string(1000 + row)).append(",").append(note) += '\n';
  return text;
}

class Plans : public testing::Test, protected Spread {
 protected:
  Plans() { add_input("in.csv", table_of(400)); }
};

class InFolder {
 public:
  explicit InFolder(const std::string& folder) { std::filesystem::current_path(folder); }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

TEST_F(Plans, ScanOnlyWhereCutsNeedIt) {
  EXPECT_EQ(plan({"size=1000"}, 4).size(), 2U);
  EXPECT_EQ(plan({"size=1000", "format=lines"}, 4).size(), 1U);
  EXPECT_EQ(plan({"rows=10", "format=lines"}, 4).size(), 2U);
  EXPECT_EQ(plan({"rows=10"}, 1).size(), 1U);
  inputs.assign(4, inputs[0]);
  EXPECT_EQ(plan({"size=1000"}, 4).size(), 1U);
}

TEST_F(Plans, ResplitCompressedFilesInOneRoundWithEveryTaskAtWork) {
  Job sample{.command = Command::gen, .rule = {.rows = 4000}, .output = path("sample.csv.gz"), .sync = false};
  run(sample);
  inputs.assign(6, sample.output);
  harness = {};
  ASSERT_EQ(plan({"parts=18"}, 3).size(), 1U);
  for (uint64_t number = 0; number < 3; ++number) EXPECT_EQ(task(number).rows, 8000U);
  EXPECT_EQ(commit().parts.size(), 18U);
}

TEST_F(Plans, LetNoTaskReadMuchMoreThanItsSlice) {
  const size_t size_bytes = get("in.csv").size();
  for (const char* rule : {"rows=7", "parts=8", "size=500"}) {
    plan({rule, "overwrite"}, 4);
    for (uint64_t number = 0; number < 8; ++number)
      EXPECT_THAT(task(number).bytes_read, testing::AllOf(testing::Gt(0U), testing::Lt(size_bytes / 2)))
          << rule;
    EXPECT_EQ(commit().rows, 400U);
  }
}

TEST_F(Plans, CountWhatAScanReadsOfEachInput) {
  const size_t row_bytes = get("in.csv").size() - table_of(0).size();
  inputs.assign(3, inputs[0]);
  ASSERT_EQ(plan({"rows=7"}, 2).size(), 2U);
  EXPECT_EQ(task(0).bytes_read + task(1).bytes_read, 3 * row_bytes);
}

TEST_F(Plans, RefuseToGoOnWhileTasksAreMissing) {
  plan({"rows=10"}, 4);
  task(1);
  EXPECT_THAT(error_of([&] { task(4); }).what(), HasSubstr("tasks 0, 2-3 have not finished"));
  for (const uint64_t number : {0, 2, 3, 4, 5, 7}) task(number);
  EXPECT_THAT(error_of([&] { commit(); }).what(), HasSubstr("task 6 has not finished"));
  EXPECT_THAT(files("out"), IsEmpty());
  EXPECT_EQ(error_of([&] { task(8); }).code(), Code::usage);
  task(6);
  EXPECT_EQ(commit().parts.size(), 40U);
}

TEST_F(Plans, AreRefusedOnceAnInputHasChanged) {
  add_input("later.csv", table_of(400));
  const std::vector<Round> rounds = plan({"size=1000"}, 2);
  run_tasks(rounds);
  put("later.csv", table_of(401));
  EXPECT_EQ(error_of([&] { commit(); }).code(), Code::changed);
  EXPECT_THAT(files("out"), IsEmpty());

  plan({"size=1000"}, 2);
  std::filesystem::last_write_time(inputs[1],
                                   std::filesystem::last_write_time(inputs[1]) - std::chrono::hours(1));
  EXPECT_EQ(error_of([&] { task(1); }).path(), inputs[1]);
  std::filesystem::remove(inputs[0]);
  EXPECT_THAT(error_of([&] { task(0); }).what(), HasSubstr("is gone"));
}

TEST_F(Plans, LeaveNoStagingAfterTwoKilledCommits) {
  together({"size=1000", "manifest=" + path("out/_list")}, 2);
  const Files published = files();
  const auto word =
      std::ranges::find_if(published, [](const auto& file) { return file.first.ends_with("/committed"); });
  ASSERT_NE(word, published.end());
  for (size_t call = 0; !HasFailure(); ++call) {
    // As if the first had been killed just before it told the work folder.
    std::filesystem::remove(path(word->first));
    put("out/.cleave-commit-" + word->second.substr(0, word->second.size() - 1), word->second);
    const bool killed = crash_at(call, [&](io::Faults& faults) {
      harness.faults = &faults;
      commit();
    });
    commit();
    for (const auto& [name, bytes] : files())
      EXPECT_THAT(name, Not(AllOf(StartsWith("out/"), HasSubstr(".cleave-")))) << call;
    if (!killed) break;
  }
}

TEST_F(Plans, GoBySizesAndTimesOnlyForACommitOfVersionOne) {
  together({"size=1000", "append"}, 2);
  const Files published = files("out");
  for (const auto& [name, bytes] : files()) {
    if (name.ends_with("/committed")) std::filesystem::remove(path(name));
  }
  EXPECT_EQ(error_of([&] { commit(); }).code(), Code::not_found);

  const auto planned_at = std::filesystem::last_write_time(path("plan"));
  std::string text = get("plan");
  put("plan", text.replace(text.rfind("\"version\":2"), 11, "\"version\":1"));
  std::filesystem::last_write_time(path("plan"), planned_at);
  EXPECT_THAT(commit().notes, Contains(HasSubstr("already been committed")));
  EXPECT_EQ(files("out"), published);
}

TEST_F(Plans, DoNothingTwice) {
  together({"size=1000", "append"}, 3);
  const Files published = files();
  EXPECT_THAT(commit().notes, Contains(HasSubstr("already been committed")));
  EXPECT_THAT(task(4).notes, Contains(HasSubstr("already finished")));
  EXPECT_EQ(files(), published);
}

TEST_F(Plans, TreatExistingOutputAsOneMachineDoes) {
  together({"rows=100"}, 3);
  EXPECT_EQ(error_of([&] { plan({"rows=100"}, 3); }).code(), Code::exists);
  EXPECT_EQ(together({"size=4000", "append"}, 2).parts.front().path, path("out/in_00004.csv"));
  together({"parts=2", "overwrite"}, 2);
  EXPECT_EQ(files("out").size(), 2U);
}

TEST_F(Plans, LetOnlyOneOfTwoForTheSameOutputCommit) {
  run_tasks(plan({"rows=100"}, 2));
  std::filesystem::rename(path("plan"), path("first"));
  together({"rows=100"}, 2);
  std::filesystem::rename(path("first"), path("plan"));
  EXPECT_EQ(error_of([&] { commit(); }).code(), Code::exists);
}

TEST_F(Plans, SayWhereAFaultIsAsOneMachineDoes) {
  for (const std::string fault : {"1,\"never closed\n", "1,\"a\nb\"c\n"}) {
    put("in.csv", table_of(300, "plain") + fault + table_of(100, "plain").substr(8));
    for (const Words& flags : {Words{"rows=50"}, Words{"parts=5"}, Words{"size=1000"}}) {
      const Error expected = error_of([&] { alone(flags); });
      EXPECT_EQ(expected.position().record, 302U);
      EXPECT_STREQ(error_of([&] { together(flags, 7); }).what(), expected.what());
    }
  }
}

TEST_F(Plans, GiveNoRecordWhereNoScanHasCountedThem) {
  put("in.csv", table_of(300, "plain") + std::string(2000, 'x') + '\n');
  const Error error = error_of([&] { together({"size=1000", "format=lines"}, 3); });
  EXPECT_EQ(error.position().record, 0U);
  EXPECT_EQ(error.position().line, 302U);
  EXPECT_EQ(error.position().byte, table_of(300, "plain").size());
}

TEST_F(Plans, LeaveOutWhatOneMachineDoes) {
  put("in.csv",
      table_of(300) + "   \n,\n(1 row)\n" + table_of(100).substr(8) + "\n(400 rows affected)\n \n\x1A");
  for (const Words& flags :
       {Words{"rows=50"}, Words{"rows=50", "drop-empty"}, Words{"rows=50", "skip-last=2"}}) {
    for (const size_t tasks : {2, 7, 300}) {
      Words overwriting = flags;
      overwriting.emplace_back("overwrite");
      const uint64_t rows = alone(overwriting).rows;
      EXPECT_EQ(rows, flags.size() == 1 ? 402U : 401U);
      EXPECT_EQ(together(overwriting, tasks).rows, rows) << tasks;
    }
  }
}

TEST_F(Plans, WorkFromAnyFolderAndWithAnyName) {
  const std::string name = "caf\xE9 100%41.csv";
  put(name, table_of(400));
  const Words flags = {"rows=70", "source-column=\xFF"};
  std::vector<Round> rounds;
  {
    const InFolder there(path());
    inputs = {name};
    alone(flags);
    Job job = split_job("", flags);
    job.output = "out";
    job.plan = "plan";
    job.tasks = 3;
    rounds = run(job).rounds;
  }
  run_tasks(rounds);
  commit();
  EXPECT_EQ(files("out"), files("alone"));
}

TEST_F(Plans, TakeWholeWhatCannotBeEnteredMidway) {
  std::string wide = "\xFF\xFE";
  for (const char letter : table_of(400)) wide.append(1, letter) += '\0';
  std::string with_crs = table_of(400, "plain");
  std::ranges::replace(with_crs, '\n', '\r');
  add_input("wide.csv", wide);
  add_input("crs.csv", with_crs);
  add_input("empty.csv", "");
  alone({"rows=33"});
  together({"rows=33"}, 9);
  EXPECT_EQ(files("out"), files("alone"));
}

TEST_F(Plans, RefuseWhatIsNotAWholePlanOfThisVersion) {
  plan({"rows=10"}, 2);
  const std::string text = get("plan");
  const auto changed = [&](std::string_view from, std::string_view to) {
    return std::string(text).replace(text.rfind(from), from.size(), to);
  };
  const Files cases = {{changed("\"rows\":10", "\"rows\":11"), "is damaged"},
                       {changed("\"version\":2", "\"version\":3"), "version 3"},
                       {text.substr(0, text.size() / 2), "is not a plan"},
                       {"{\"a\":" + std::string(100'000, '['), "is not a plan"},
                       {"", "is not a plan"}};
  for (const auto& [bytes, cause] : cases) {
    put("plan", bytes);
    EXPECT_THAT(error_of([&] { task(0); }).cause(), HasSubstr(cause));
  }
  put("plan", "somebody's file");
  EXPECT_EQ(error_of([&] { plan({"rows=10"}, 2); }).code(), Code::exists);
}

TEST_F(Plans, RefuseFlagsThatTheyCannotHonour) {
  for (const Words& flags : {Words{"by=id", "rows=5"}, Words{"by=id", "append"}, Words{"rows=5", "dry-run"}})
    EXPECT_EQ(error_of([&] { plan(flags, 2); }).code(), Code::usage);
  EXPECT_EQ(error_of([&] { plan({"rows=5"}, 0); }).code(), Code::usage);
  EXPECT_EQ(error_of([&] { together({"rows=5", "max-parts=50"}, 4); }).code(), Code::limit);
}

TEST_F(Plans, StateTheLoadAndKeepAManifest) {
  const Report report = together({"for=snowflake", "rows=90", "manifest=" + path("list.json")}, 3);
  EXPECT_THAT(report.load, HasSubstr("COPY INTO"));
  EXPECT_EQ(run({.command = Command::verify, .manifest = path("list.json")}).rows, 400U);
}

TEST_F(Plans, OfVersionOneStillRun) {
  auto stored = engine::from_text<engine::Plan>(read_file(VERSION_1_PLAN), VERSION_1_PLAN);
  plan({"rows=1"}, 1);
  const auto fresh = engine::from_text<engine::Plan>(get("plan"), "");
  ASSERT_EQ(stored.inputs.at(0).size_bytes, fresh.inputs.at(0).size_bytes);
  stored.inputs = fresh.inputs;
  stored.job.output = fresh.job.output;
  stored.work_folder = fresh.work_folder;
  put("plan", engine::to_text(stored));
  for (uint64_t number = 0; number < 6; ++number) task(number);
  commit();
  alone({"rows=30", "name=old-{n:2}.csv", "line-end=crlf", "skip-last=1"});
  EXPECT_EQ(files("out"), files("alone"));
}

}  // namespace
}  // namespace cleave::test
