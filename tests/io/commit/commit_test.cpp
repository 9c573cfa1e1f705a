#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <xxhash.h>

#include <array>
#include <thread>

#include "job.h"
#include "support/faults.h"

namespace cleave::test {
namespace {

namespace fs = std::filesystem;

const io::StageOptions one_file{.single_file = true};

struct stat status_of(const std::string& path) {
  struct stat status {};
  EXPECT_EQ(::stat(path.c_str(), &status), 0) << path;
  return status;
}

class Commit : public testing::Test {
 protected:
  // Replaces out/a by two parts, and says whether the folder itself was swapped.
  bool exchanges(io::Faults* faults = nullptr) const {
    const ino_t before = status_of(out).st_ino;
    Job(out, {}, faults).publish({{"a", "new"}, {"b", "new"}}, {"a"});
    EXPECT_EQ(scratch.get("out/a") + scratch.get("out/b"), "newnew");
    return status_of(out).st_ino != before;
  }

  // Leaves a publication in steps as a kill just before its commit point would.
  std::optional<Error> interrupt(const Files& parts, const Names& replaced) const {
    std::atomic<bool> dead = false;
    Intercept disk([&](const io::Call& call) {
      if (call.target.ends_with("/done")) dead = true;
      return io::Verdict{dead && call.op == io::Op::rename ? EROFS : 0};
    });
    return error_of([&] { Job(out, {}, &disk).publish(parts, replaced); });
  }

  Scratch scratch;
  std::string out = scratch.path("out");
};

TEST_F(Commit, ShowsNothingUntilPublishedAndTakesBackNewParents) {
  {
    const Job job(scratch.path("x/y/out"));
    job.stage({{"a", "1"}});
    EXPECT_FALSE(fs::exists(scratch.path("x/y/out")));
  }
  EXPECT_EQ(scratch.files(), Files{});
}

TEST_F(Commit, CreatesNothingForNoParts) {
  Job(scratch.path("x/out")).publish({});
  EXPECT_EQ(scratch.files(), Files{});
}

TEST_F(Commit, PublishesEmptyHiddenAndNestedParts) {
  const Files parts{{".journal", "j"}, {"_manifest", "m"}, {"a=1/b=2/c", "3"}, {"empty", ""}, {"lock", "l"}};
  Job(out + "/").publish(parts);
  EXPECT_EQ(scratch.files("out"), parts);
  EXPECT_EQ(scratch.files().size(), parts.size());
}

TEST_F(Commit, SyncsManyFoldersInOneCall) {
  Files parts;
  for (int key = 0; key < 200; ++key) parts[std::to_string(key) + "/a"] = "";
  std::atomic<int> folder_syncs = 0;
  Intercept watch([&](const io::Call& call) {
    folder_syncs += static_cast<int>(call.op == io::Op::sync_folder);
    const bool slow = call.op == io::Op::sync_file_system;
    return io::Verdict{slow ? EIO : 0};
  });
  EXPECT_TRUE(says(error_of([&] { Job(out, {}, &watch).publish(parts); }), "cannot sync"));
  EXPECT_EQ(folder_syncs, 0);
}

TEST_F(Commit, RefusesATakenNameBeforeChangingAnything) {
  scratch.put("out/b", "theirs");
  for (const Files& parts : {Files{{"b", ""}}, Files{{"a", ""}, {"b", ""}}, Files{{"b/c", ""}}}) {
    EXPECT_EQ(code_of([&] { Job(out).publish(parts); }), Code::exists);
  }
  EXPECT_EQ(code_of([&] { Job(out + "/b", one_file).publish({{"b", ""}}); }), Code::exists);
  EXPECT_EQ(code_of([&] { Job(out + "/b"); }), Code::exists);
  EXPECT_EQ(code_of([&] { Job(out, one_file); }), Code::exists);
  EXPECT_EQ(scratch.files(), (Files{{"out/b", "theirs"}}));
}

TEST_F(Commit, RefusesATakenNameWithoutTheNoReplaceFlag) {
  std::atomic<bool> flagged = false;
  Intercept nfs([&](const io::Call& call) {
    if (call.op == io::Op::rename) flagged = !flagged;
    return io::Verdict{call.op == io::Op::rename && flagged ? EINVAL : 0};
  });
  Job(out, one_file, &nfs).publish({{"out", "first"}});
  EXPECT_EQ(code_of([&] { Job(out, one_file, &nfs).publish({{"out", "second"}}); }), Code::exists);
  EXPECT_EQ(scratch.files(), (Files{{"out", "first"}}));
}

TEST_F(Commit, JoinsAFolderThatAppearedMeanwhile) {
  const Job job(out);
  scratch.put("out/other", "theirs");
  job.publish({{"a", "1"}, {"b", "2"}});
  EXPECT_EQ(scratch.files(), (Files{{"out/a", "1"}, {"out/b", "2"}, {"out/other", "theirs"}}));
}

TEST_F(Commit, RefusesBadNamesAtOnce) {
  const Job job(out);
  for (const char* name : {"", "../x", "/x", "a//b", "a/./b", "a/", ".cleave-staging/lock"}) {
    EXPECT_EQ(code_of([&] { job->create(name, {}); }), Code::usage) << name;
  }
  const std::string too_long(256, 'n');
  EXPECT_EQ(code_of([&] { job->create(too_long, {}); }), Code::limit);
  EXPECT_EQ(code_of([&] { job->create(too_long + "/a", {}); }), Code::limit);
  EXPECT_TRUE(says(error_of([&] { Job(scratch.path("x/" + too_long)); }), "too long"));
  EXPECT_FALSE(fs::exists(scratch.path("x")));
  job.stage({{"a", ""}});
  EXPECT_EQ(code_of([&] { job->create("a", {}); }), Code::exists);
}

TEST_F(Commit, TakesTheLongestNames) {
  const std::string folder(255, 'd');
  const std::string file(255, 'f');
  Job(scratch.path(folder)).publish({{file, "1"}});
  Job(scratch.path(file), one_file).publish({{file, "2"}});
  EXPECT_EQ(scratch.files(), (Files{{folder + "/" + file, "1"}, {file, "2"}}));
}

TEST_F(Commit, WritesThroughSymbolicLinks) {
  scratch.put("real", "old");
  fs::create_symlink("real", scratch.path("file"));
  fs::create_symlink("not/yet", out);
  Job(scratch.path("file"), one_file).publish({{"file", "new"}}, {"file"});
  Job(out).publish({{"a", "1"}});
  EXPECT_EQ(scratch.get("real") + scratch.get("not/yet/a"), "new1");
  EXPECT_TRUE(fs::is_symlink(out) && fs::is_symlink(scratch.path("file")));
}

TEST_F(Commit, PublishesOnlyTheChosenReceiptsUnderTheirNewNames) {
  const Job job(out);
  auto receipts = job.stage({{"a", "1"}, {"b", "2"}, {"c/d", "3"}, {"e", "4"}});
  std::swap(receipts[0].name, receipts[1].name);
  receipts[2].name = "f/g";
  receipts.pop_back();
  job->publish(receipts, {});
  EXPECT_EQ(scratch.files("out"), (Files{{"a", "2"}, {"b", "1"}, {"f/g", "3"}}));
}

TEST_F(Commit, LeavesOutPartsThatWereGivenUpOrDiscarded) {
  const Job job(out);
  job.stage({{"k/a", "draft"}, {"b", "draft"}});
  job->discard();
  const io::OutputBytes piece{"half"};
  job->create("unsealed/c", {})->write(0, {&piece, 1});
  job.publish({{"k/a", "final"}});
  EXPECT_EQ(scratch.files(), (Files{{"out/k/a", "final"}}));
}

TEST_F(Commit, KeepsTheModeAndOwnerOfWhatItReplaces) {
  scratch.put("out/k/a", "old");
  scratch.put("file", "old");
  std::map<std::string, struct stat> before;
  for (const char* name : {"out", "out/k", "file"}) {
    const std::string path = scratch.path(name);
    ASSERT_TRUE(::geteuid() != 0 || ::chown(path.c_str(), 1234, 5678) == 0 || errno == EINVAL);
    ASSERT_EQ(::chmod(path.c_str(), 0710), 0);
    before[path] = status_of(path);
  }
  Job(out).publish({{"k/a", "new"}}, {"k/a"});
  Job(scratch.path("file"), one_file).publish({{"file", "new"}}, {"file"});
  for (const auto& [path, old] : before) {
    const auto now = status_of(path);
    EXPECT_NE(now.st_ino, old.st_ino);
    EXPECT_EQ(std::tie(now.st_mode, now.st_uid, now.st_gid), std::tie(old.st_mode, old.st_uid, old.st_gid));
  }
}

TEST_F(Commit, ExchangesAFolderOnlyWhenAllOfItIsReplaced) {
  scratch.put("out/a", "old");
  EXPECT_TRUE(exchanges());
  fs::remove(out + "/b");
  fs::create_directory(out + "/empty");
  EXPECT_FALSE(exchanges());
  EXPECT_TRUE(fs::exists(out + "/empty"));
}

TEST_F(Commit, DoesNotExchangeTheCurrentFolder) {
  scratch.put("out/a", "old");
  const fs::path start = fs::current_path();
  fs::current_path(out);
  EXPECT_FALSE(exchanges());
  Job("").publish({{"c", "here"}});
  fs::current_path(start);
  EXPECT_EQ(scratch.get("out/c"), "here");
}

TEST_F(Commit, DoesNotExchangeAFolderWithAttributes) {
  scratch.put("out/a", "old");
  if (::setxattr(out.c_str(), "user.note", "x", 1, 0) != 0) GTEST_SKIP() << "no extended attributes here";
  EXPECT_FALSE(exchanges());
}

TEST_F(Commit, NeedsNothingOfTheParentOfAnExistingFolder) {
  scratch.put("out/a", "old");
  const std::string inside = fs::canonical(out).string() + "/";
  Intercept parent([&](const io::Call& call) {
    const bool creates = call.op == io::Op::create || call.op == io::Op::make_folder;
    const std::string_view gained = creates ? call.path : call.target;
    return io::Verdict{gained.empty() || gained.starts_with(inside) ? 0 : EACCES};
  });
  EXPECT_FALSE(exchanges(&parent));
}

TEST_F(Commit, GivesBackFilesThatSlipInBeforeAnExchange) {
  const Files wanted{
      {"out/a", "new"}, {"out/b", "new"}, {"out/b.kept1", "clash"}, {"out/sub/late", "theirs"}};
  for (const bool disk_dies : {false, true}) {
    fs::remove_all(out);
    scratch.put("out/a", "old");
    std::atomic<bool> exchanged = false;
    Intercept other([&](const io::Call& call) {
      if (exchanged) return io::Verdict{disk_dies ? EIO : 0};
      if (call.op != io::Op::exchange) return io::Verdict{};
      exchanged = true;
      scratch.put("out/sub/late", "theirs");
      scratch.put("out/b", "clash");
      return io::Verdict{};
    });
    EXPECT_EQ(code_of([&] { EXPECT_TRUE(exchanges(&other)); }).has_value(), disk_dies);
    if (disk_dies) Job(out).publish({});
    EXPECT_EQ(scratch.files(), wanted);
  }
}

TEST_F(Commit, SaysWhatWasPublishedWhenItCannotRollBack) {
  scratch.put("out/other", "theirs");
  EXPECT_TRUE(says(interrupt({{"a", "1"}, {"b", "2"}}, {}), "2 of 2 parts were published, up to b"));
}

TEST_F(Commit, RollsBackOnlyFilesThatAreStillItsOwn) {
  scratch.put("out/other", "theirs");
  scratch.put("out/a", "old");
  interrupt({{"a", "1"}, {"b", "2"}, {"c", "3"}}, {"a"});
  scratch.put("out/a", "edited");
  scratch.put("out/b", "edited");
  Job(out).publish({});
  EXPECT_EQ(scratch.files("out"),
            (Files{{"a", "edited"}, {"a.kept1", "old"}, {"b", "edited"}, {"other", "theirs"}}));
}

TEST_F(Commit, KeepsReplacedFilesWhenTheJournalIsDamaged) {
  scratch.put("out/other", "theirs");
  scratch.put("out/a", "old");
  interrupt({{"a", "1"}, {"b", "2"}}, {"a"});
  scratch.put("out/.cleave-staging/journal", "something else altogether");
  EXPECT_EQ(code_of([&] { Job(out).publish({}); }), Code::bad_data);
  EXPECT_EQ(scratch.get("out/.cleave-staging/aside/0"), "old");
}

std::string journal_of_version_1(const Names& words) {
  std::string text = std::string("cleave journal 1") + '\0';
  for (const std::string& word : words) text += word + '\0';
  return text + fmt::format("{:016x}", XXH64(text.data(), text.size(), 0));
}

TEST_F(Commit, RollsBackAJournalOfVersion1) {
  scratch.put("out/other", "theirs");
  scratch.put("out/.cleave-staging/aside/0", "old");
  scratch.put("out/.cleave-staging/parts/b", "2");
  const timespec times[2] = {{5, 0}, {5, 0}};
  ASSERT_EQ(::utimensat(AT_FDCWD, scratch.put("out/k/a", "1").c_str(), times, 0), 0);
  fs::create_directory(scratch.path("out/.cleave-staging/parts/k"));
  scratch.put("out/.cleave-staging/journal",
              journal_of_version_1(
                  {"part", "k/a", "1", "5000000000", "part", "b", "1", "7", "replaced", "b", "folder", "k"}));
  Job(out).publish({});
  EXPECT_EQ(scratch.files("out"), (Files{{"b", "old"}, {"other", "theirs"}}));
}

TEST_F(Commit, FinishesAnExchangeOfVersion1) {
  const std::string old_folder = fmt::format(".cleave-staging-{:016x}/parts/", XXH64("out", 3, 0));
  scratch.put("out/a", "new");
  scratch.put(old_folder + "a", "old");
  scratch.put(old_folder + "late", "theirs");
  scratch.put(old_folder + ".cleave-staging-exchange", journal_of_version_1({"replaced", "a"}));
  Job(out).publish({});
  EXPECT_EQ(scratch.files(), (Files{{"out/a", "new"}, {"out/late", "theirs"}}));
}

TEST_F(Commit, RollsBackWhenCancelledBetweenSteps) {
  scratch.put("out/other", "theirs");
  io::Context context({.cancelled = [&] { return fs::exists(out + "/a"); }});
  auto destination = context.volume(out).stage(out, {});
  for (const char* name : {"a", "b"}) destination->create(name, {})->seal(0);
  EXPECT_EQ(code_of([&] { destination->publish(destination->finish(), {}); }), Code::cancelled);
  destination.reset();
  EXPECT_EQ(scratch.files("out"), (Files{{"other", "theirs"}}));
}

TEST_F(Commit, DoesNotClearAFolderThatStagingsNameLinksTo) {
  scratch.put("precious/a", "1");
  fs::create_directory(out);
  fs::create_symlink("../precious", out + "/.cleave-staging");
  EXPECT_EQ(code_of([&] { Job(out).publish({}); }), Code::busy);
  EXPECT_EQ(scratch.files("precious"), (Files{{"a", "1"}}));
}

TEST_F(Commit, TurnsAwayASecondJobOnTheSameOutputOnly) {
  const Job first(out);
  fs::create_symlink("out", scratch.path("alias"));
  EXPECT_EQ(code_of([&] { Job(scratch.path("alias")); }), Code::busy);
  fs::create_directory(out);
  EXPECT_EQ(code_of([&] { Job(out).publish({}); }), Code::busy);
  const Job one(scratch.path("one"), one_file);
  Job(scratch.path("two"), one_file).publish({{"two", "2"}});
  one.publish({{"one", "1"}});
  first.publish({{"a", "3"}});
  EXPECT_EQ(scratch.get("one") + scratch.get("two") + scratch.get("out/a"), "123");
}

TEST_F(Commit, LetsOneOfManyRacingJobsInAtATime) {
  const std::string deep = scratch.path("x/out");
  std::atomic<int> inside = 0;
  const auto race = [&](const std::string& mark) {
    for (int wins = 0; wins < 20;) {
      const auto error = error_of([&] {
        const Job job(deep, {.sync = false});
        EXPECT_EQ(inside++, 0);
        const auto receipts = job.stage({{"a", mark}, {"b", mark}});
        --inside;
        job->publish(receipts, Names{"a", "b"});
      });
      if (!error) ++wins;
      ASSERT_TRUE(!error || error->code() == Code::busy) << error->what();
    }
  };
  {
    const std::array<std::jthread, 3> jobs{std::jthread(race, "1"), std::jthread(race, "2"),
                                           std::jthread(race, "3")};
  }
  Job(deep).publish({});
  const std::string mark = scratch.get("x/out/a");
  EXPECT_EQ(scratch.files(), (Files{{"x/out/a", mark}, {"x/out/b", mark}}));
}

TEST_F(Commit, StreamsToADeviceOrAFifo) {
  Job("/dev/null", one_file).publish({{"null", "gone"}});
  EXPECT_TRUE(fs::is_character_file("/dev/null"));

  ASSERT_EQ(::mkfifo(out.c_str(), 0600), 0);
  io::Context impatient({.cancelled = [] { return true; }});
  EXPECT_EQ(code_of([&] { impatient.volume(out).stage(out, one_file); }), Code::cancelled);
  std::string received;
  {
    const std::jthread reader([&] { received = read_file(out); });
    Job(out, one_file).publish({{"out", "bytes"}});
  }
  EXPECT_EQ(received, "bytes");
}

}  // namespace
}  // namespace cleave::test
