#include <atomic>
#include <filesystem>

#include "../compact/site.h"
#include "commands/compact/stored.h"
#include "io/volume.h"

namespace cleave::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

constexpr const char* state_name = ".cleave-watch-state";

Files rounds_in(const Site& site, const std::string& output = "out") {
  Files found = site.contents(output);
  found.erase(state_name);
  return found;
}

class Watch : public testing::Test, public Site {
 public:
  Job once(Flags flags = {}, const std::string& output = "out") const {
    flags.insert(flags.end(), {{"once", ""}, {"rows", "9"}});
    return job(Command::watch, "in", output, flags);
  }
  uint64_t rows_of_round(const Flags& flags = {}) const { return run_with(once(flags)).rows; }
  std::string load() const { return "cat \"$DIR\"/*.csv >> " + path("loaded"); }
};

TEST_F(Watch, SplitsEachRoundsNewFilesIntoANewFolderOutsideItsView) {
  land("in/1.csv", "id\n1\n");
  land("in/sub/2.csv", "id\n2\n");
  const Job inside = once({{"settle", "0"}}, "in/out");
  run_with(inside);
  EXPECT_EQ(run_with(inside).rows, 0U);
  land("in/3.csv", "id\n3\n");
  run_with(inside);
  EXPECT_EQ(rounds_in(*this, "in/out"),
            (Files{{"round_00000/part_00000.csv", "id\n1\n2\n"}, {"round_00001/part_00000.csv", "id\n3\n"}}));
}

TEST_F(Watch, WaitsForFreshUnfinishedAndEmptyFiles) {
  put("in/1.csv", "id\n1\n");
  land("in/2.csv.filepart", "id\n2\n");
  land("in/3.csv", "");
  EXPECT_EQ(rows_of_round(), 0U);
  land("in/3.csv", "id\n3\n");
  EXPECT_EQ(rows_of_round({{"settle", "0"}}), 2U);
}

TEST_F(Watch, AMarkerReleasesTheOlderFilesInItsFolderAndBelow) {
  land("in/a/deep/1.csv", "id\n1\n");
  land("in/a/READY", "not a table", 2000);
  land("in/a/late.csv", "id\n2\n", 3000);
  land("in/b/3.csv", "id\n3\n");
  EXPECT_EQ(rows_of_round({{"ready", "READY"}}), 1U);
  put("in/READY", "");
  EXPECT_EQ(rows_of_round({{"ready", "READY"}}), 2U);
}

TEST_F(Watch, RunsAFailedCommandAgainBeforeAnyLaterRound) {
  land("in/1.csv", "id\n1\n");
  EXPECT_EQ(failure_of(once({{"then", "false"}})), Code::command);
  land("in/2.csv", "id\n2\n");
  EXPECT_EQ(failure_of(once({{"then", "false"}})), Code::command);
  EXPECT_EQ(failure_of(once()), Code::usage);
  EXPECT_EQ(rounds_in(*this).size(), 1U);
  run_with(once({{"then", load()}}));
  run_with(once({{"then", load()}}));
  EXPECT_EQ(get("loaded"), "id\n1\nid\n2\n");
}

TEST_F(Watch, NeitherSplitsNorLoadsAgainOnceARoundsFolderIsRemoved) {
  land("in/1.csv", "id\n1\n");
  EXPECT_EQ(failure_of(once({{"then", "rm -r \"$DIR\"; false"}})), Code::command);
  land("in/2.csv", "id\n2\n");
  run_with(once({{"then", load()}}));
  EXPECT_EQ(rounds_in(*this), (Files{{"round_00001/part_00000.csv", "id\n2\n"}}));
}

TEST_F(Watch, SplitsAgainAndLoadsOnceIfARoundIsRemovedBeforeItWasRecorded) {
  land("in/1.csv", "id\n1\n");
  const Job loading = once({{"then", load()}});
  kill_when(loading, [&](const io::Call&) { return fs::exists(path("out/round_00000")); });
  fs::remove_all(path("out/round_00000"));
  EXPECT_EQ(run_with(loading).rows, 1U);
  EXPECT_EQ(get("loaded"), "id\n1\n");
}

TEST_F(Watch, ReportsAChangedFileAndStillTakesTheNewOnes) {
  land("in/1.csv", "id\n1\n");
  run_with(once());
  land("in/1.csv", "id\n1\n5\n");
  land("in/2.csv", "id\n2\n");
  EXPECT_EQ(failure_of(once()), Code::changed);
  EXPECT_EQ(failure_of(once()), Code::changed);
  EXPECT_EQ(get("out/round_00001/part_00000.csv"), "id\n2\n");
  fs::remove(path("in/1.csv"));
  EXPECT_EQ(rows_of_round(), 0U);
  land("in/1.csv", "id\n5\n", 2000);
  EXPECT_EQ(rows_of_round(), 1U);
}

TEST_F(Watch, ForgetsRemovedFilesButNotThoseThatWereOnlyOutOfSight) {
  land("in/one.csv", "id\n1\n");
  run_with(once());
  fs::rename(path("in"), path("unmounted"));
  fs::create_directory(path("in"));
  run_with(once());
  fs::rename(path("unmounted"), path("in"));
  EXPECT_EQ(rows_of_round(), 0U);
  land("in/two.csv", "id\n2\n");
  EXPECT_EQ(rows_of_round({{"exclude", "one*"}}), 1U);
  EXPECT_EQ(rows_of_round(), 0U);

  fs::remove(path("in/one.csv"));
  land("in/three.csv", "id\n3\n");
  run_with(once());
  EXPECT_THAT(get(std::string("out/") + state_name), Not(HasSubstr("one.csv")));
}

TEST_F(Watch, RefusesASecondWatcherAnotherSourceAndItsOwnFolder) {
  land("in/1.csv", "id\n1\n");
  Job first = once();
  std::optional<Code> of_second;
  first.on_round = [&](const Report&) { of_second = failure_of(once()); };
  run_with(first);
  EXPECT_EQ(of_second, Code::busy);
  land("other/1.csv", "id\n2\n");
  first.inputs = {path("other")};
  EXPECT_EQ(failure_of(first), Code::exists);
  EXPECT_EQ(failure_of(once({}, "in")), Code::usage);
}

TEST_F(Watch, SetsABadFileAsideUntilItIsMendedAndEndsWhenCancelled) {
  land("in/1.csv", "id,t\n1,a\n");
  land("in/2.csv", "id,t\n2,\"b\n");

  Job lasting = job(Command::watch, "in", "out", {{"rows", "9"}, {"poll", "1"}, {"settle", "0"}});
  std::vector<std::string> troubles;
  std::atomic<int> rounds = 0;
  lasting.on_trouble = [&](const Error& error) { troubles.push_back(error.path()); };
  lasting.on_round = [&](const Report&) {
    if (++rounds == 1) land("in/2.csv", "id,t\n2,b\n");
  };
  lasting.cancelled = [&] { return rounds == 2; };
  EXPECT_EQ(run_with(lasting).rows, 2U);
  EXPECT_THAT(troubles, ElementsAre(path("in/2.csv")));
  EXPECT_EQ(get("out/round_00001/part_00000.csv"), "id,t\n2,b\n");
}

TEST_F(Watch, OnceSetsAllBadFilesAsideAndPublishesTheRest) {
  land("in/1.csv", "id,city\n1,Oslo\n");
  land("in/2.csv", "id,t\n2,\"b\n");
  land("in/3.csv", "id,t\n3,c\n");
  land("in/4.csv", "id,t\n4,d\n");
  for (const uint64_t rows : {2, 0}) {
    const Report report = run_with(once());
    EXPECT_EQ(report.rows, rows);
    ASSERT_EQ(report.set_aside.size(), 2U);
    EXPECT_THAT(report.set_aside[0].what(), HasSubstr("in/1.csv: its columns differ"));
  }
  EXPECT_EQ(rounds_in(*this), (Files{{"round_00000/part_00000.csv", "id,t\n3,c\n4,d\n"}}));
}

TEST_F(Watch, RoundsKeepTheFormOfTheFirstOnceItIsGone) {
  land("in/day=1/a.csv", "id;qty\r\n1;5\r\n");
  run_with(once({{"drop-header", ""}}));
  fs::remove_all(path("out/round_00000"));
  land("in/day=2/b.csv", "qty,id\n7,2\n");
  run_with(once({{"drop-header", ""}}));
  EXPECT_EQ(rounds_in(*this), (Files{{"round_00001/part_00000.csv", "2;7;2\r\n"}}));
}

TEST_F(Watch, AStateWithoutAFormGoesByItsLastRound) {
  land("in/a.csv", "id,qty\n1,5\n");
  run_with(once());
  engine::WatchState state = engine::parse_watch_state(get(std::string("out/") + state_name), "state");
  state.table.reset();
  put(std::string("out/") + state_name, to_text(state));
  land("in/b.csv", "qty,id\n7,2\n");
  run_with(once());
  EXPECT_EQ(get("out/round_00001/part_00000.csv"), "id,qty\n2,7\n");
}

TEST_F(Watch, SettlesARoundThatAStateOfVersion1LeftOpen) {
  for (const std::string left : {"publish", "publish, but no folder", "undo"}) {
    fs::remove_all(path("out"));
    land("in/1.csv", "id\n1\n");
    io::Context context({});
    const io::Entry file = context.volume("").stat(path("in/1.csv")).value_or(io::Entry{});
    if (left != "publish, but no folder") put("out/round_00000/part_00000.csv", "id\n1\n");
    put(std::string("out/") + state_name,
        R"({"format": "cleave-watch-state", "version": 1, "source": ")" + fs::canonical(path("in")).string() +
            R"(", "next_round": 0, "taken": [], "gone": [], "round": {"number": 0, "step": ")" +
            left.substr(0, left.find(',')) +
            R"(", "parts": [["part_00000.csv", 5]], "sources": [["1.csv", 5, )" +
            std::to_string(file.modified_ns) + ", \"" + file.version + "\"]]}}");
    EXPECT_EQ(rows_of_round(), left == "publish" ? 0U : 1U) << left;
    EXPECT_THAT(rounds_in(*this), ElementsAre(testing::Pair(testing::_, "id\n1\n"))) << left;
  }
}

TEST_F(Watch, DoesNotTakeAnotherProgramsFolderForItsRound) {
  land("in/1.csv", "id\n1\n");
  kill_when(once(), [&](const io::Call&) { return fs::exists(path("out/") + state_name); });
  put("out/round_00000/part_00000.csv", "id\n7\n");
  EXPECT_EQ(rows_of_round(), 1U);
  EXPECT_EQ(rounds_in(*this),
            (Files{{"round_00000/part_00000.csv", "id\n7\n"}, {"round_00001/part_00000.csv", "id\n1\n"}}));
}

TEST(WatchState, ReadsVersion1) {
  constexpr std::string_view version_1 = R"({"format": "cleave-watch-state", "version": 1,
 "source": "/data/landing",
 "next_round": 7,
 "round": {"number": 7, "step": "publish",
 "parts": [
  ["part_00000.csv.gz", 412]],
 "sources": [
  ["c.csv", 931, 1767225720000000000, "131079"]]},
 "taken": [
  ["b.csv", 920, 1767225660000000000, "131078"]],
 "gone": [
  ["a.csv", 915, 1767225600000000000, "131077"]]}
)";
  const engine::WatchState state = engine::parse_watch_state(version_1, "state");
  EXPECT_EQ(state.next_round, 7U);
  EXPECT_EQ(state.taken.at(0).path, "b.csv");
  EXPECT_EQ(state.commit, std::nullopt);
  EXPECT_EQ(engine::parse_watch_state(to_text(state), "state").gone.at(0).path, "a.csv");
  EXPECT_THROW(engine::parse_compact_journal(version_1, "state"), Error);
}

}  // namespace
}  // namespace cleave::test
