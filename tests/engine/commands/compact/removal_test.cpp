// What --delete-source does about files that others link to, write or rename.
#include <filesystem>
#include <fstream>
#include <thread>

#include "commands/compact/stored.h"
#include "io/removal.h"
#include "site.h"

namespace cleave::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Action = std::function<void()>;
namespace fs = std::filesystem;

class Removal : public testing::Test, public Site {
 public:
  Job nightly(Flags flags = {}, const std::string& output = "out") const {
    flags.insert(flags.end(), {{"delete-source", ""}, {"settle", "0"}});
    return job(Command::compact, "in", output, flags);
  }

  void append(const std::string& name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary | std::ios::app) << bytes;
  }
  void rename(const std::string& from, const std::string& to) const { fs::rename(path(from), path(to)); }

  // The job reads its journal back between the publication and the removal.
  static bool is_just_published(const io::Call& call) {
    return call.op == io::Op::open && call.path.ends_with("/.cleave-compact-journal") &&
           call.path.find("staging") == std::string_view::npos;
  }

  // Acts once, just before the call that `is_time` picks.
  Report run_and(const Action& act, const Job& job,
                 bool (*is_time)(const io::Call&) = is_just_published) const {
    bool acted = false;
    Intercept faults([&](const io::Call& call) {
      if (is_time(call) && !std::exchange(acted, true)) act();
      return io::Verdict{has_inodes || call.op != io::Op::stat_file_system ? 0 : ENOSYS};
    });
    Report report = run_with(job, &faults);
    EXPECT_TRUE(acted || !act);
    return report;
  }
  Report run(const Job& job) const {
    return run_and(nullptr, job, [](const io::Call&) { return false; });
  }

  // The lines of all parts but their headers, sorted.
  Texts rows(const std::string& folder = "out") const {
    Texts found;
    for (const auto& [name, bytes] : contents(folder)) {
      if (name.find("part_") == std::string::npos) continue;
      std::istringstream lines(bytes.substr(bytes.find('\n') + 1));
      for (std::string line; std::getline(lines, line);) found.push_back(line);
    }
    std::ranges::sort(found);
    return found;
  }

  void expect_all_settled() const {
    EXPECT_EQ(contents("in"), Files{});
    for (const auto& [name, bytes] : contents("out")) EXPECT_THAT(name, HasSubstr("part_"));
  }

  // What the released version leaves when it is killed after publishing these files.
  void put_journal_version_1(const Texts& names, const std::string& part) const {
    io::Context context({});
    std::string sources;
    for (const std::string& name : names) {
      const io::Entry file = context.volume("").stat(path("in/" + name)).value_or(io::Entry{});
      sources += (sources.empty() ? "[\"" : ", [\"") + name + "\", " + std::to_string(file.size_bytes) +
                 ", " + std::to_string(file.modified_ns) + ", \"" + file.version + "\"]";
    }
    put("out/part_00000.csv", part);
    put("out/.cleave-compact-journal",
        R"({"format": "cleave-compact-journal", "version": 1, "job": "5f0c", "source": ")" +
            fs::canonical(path("in")).string() + R"(", "parts": [["part_00000.csv", )" +
            std::to_string(part.size()) + R"(]], "sources": [)" + sources + "]}");
  }

  bool has_inodes = true;
};

TEST_F(Removal, CountsLinksAndNeitherFollowsNorRemovesThem) {
  land("archive/old.csv", "id\n1\n");
  land("in/new.csv", "id\n2\n");
  fs::create_directory_symlink("../archive", path("in/old"));
  fs::create_symlink("new.csv", path("in/latest.csv"));
  fs::create_symlink("nothing", path("in/dangling.csv"));
  EXPECT_TRUE(has_note(run(nightly()), "3 symbolic links"));
  EXPECT_EQ(contents(), (Files{{"archive/old.csv", "id\n1\n"}, {"out/part_00000.csv", "id\n2\n"}}));
  EXPECT_EQ(std::distance(fs::directory_iterator(path("in")), {}), 3);
}

TEST_F(Removal, ALinkBesideItsFileIsReadOnceAndABrokenOneStopsNothing) {
  land("in/a.csv", "id\n1\n");
  land("in/b.csv", "id\n2\n");
  fs::create_symlink("a.csv", path("in/latest.csv"));
  EXPECT_EQ(run(job(Command::merge, "in", "all.csv", {})).rows, 2);
  run(nightly({}, "in"));
  land("in/c.csv", "id\n3\n");
  run(nightly({}, "in"));
  EXPECT_EQ(run(job(Command::watch, "in", "rounds", {{"rows", "9"}, {"once", ""}, {"settle", "0"}})).rows, 3);
}

TEST_F(Removal, FollowsNoLinkThatTakesThePlaceOfAFileOrFolder) {
  land("in/a/1.csv", "id\n1\n");
  land("in/2.csv", "id\n2\n");
  const auto swap = [&] {
    for (const std::string name : {"a", "2.csv"}) {
      rename("in/" + name, name);
      fs::create_symlink("../" + name, path("in/" + name));
    }
  };
  EXPECT_THAT(run_and(swap, nightly()).removed, IsEmpty());
  run(nightly());
  EXPECT_EQ(get("in/a/1.csv") + get("in/2.csv"), "id\n1\nid\n2\n");
  EXPECT_THAT(rows(), ElementsAre("1", "2"));
}

TEST_F(Removal, ReadsHardLinksOnceForEachFolder) {
  land("in/1.csv", "id\n1\n");
  fs::create_directory(path("in/other"));
  for (const char* name : {"in/2.csv", "in/other/1.csv", "outside.csv"})
    fs::create_hard_link(path("in/1.csv"), path(name));
  EXPECT_EQ(run_and([&] { append("outside.csv", "2\n"); }, nightly()).rows, 2U);
  EXPECT_EQ(run(nightly()).removed.size(), 3U);
  EXPECT_THAT(rows(), ElementsAre("1", "1", "2", "2"));
  EXPECT_THAT(rows("out/other"), ElementsAre("1", "2"));
  EXPECT_EQ(get("outside.csv"), "id\n1\n2\n");
  expect_all_settled();
}

TEST_F(Removal, AFileOpenForWritingWaitsInCompactAndWatch) {
  land("in/1.csv", "id\n1\n");
  const Job watch = job(Command::watch, "in", "rounds", {{"rows", "9"}, {"once", ""}, {"rows", "9"}});
  const std::ifstream reader(path("in/1.csv"));
  std::ofstream writer(path("in/1.csv"), std::ios::app);
  for (const Job& job : {watch, nightly()}) EXPECT_TRUE(has_note(run(job), "1 file still open for writing"));
  EXPECT_EQ(contents().size(), 1U);
  writer.close();
  for (const Job& job : {watch, nightly()}) EXPECT_EQ(run(job).rows, 1U);
}

TEST_F(Removal, GoesBySettleAloneWhereNoLeaseIsAllowed) {
  land("in/1.csv", "id\n1\n");
  Intercept refusing([](const io::Call& call) {
    return io::Verdict{call.op == io::Op::lock && call.path.find("/in/") != std::string_view::npos ? EACCES
                                                                                                   : 0};
  });
  EXPECT_TRUE(has_note(run_with(nightly(), &refusing), "could not check 1 file"));
  expect_all_settled();
}

TEST_F(Removal, AWriterThatBreaksALeaseKillsNobody) {
  const std::string file = put("1.csv", "");
  const io::Context context({});
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) append("1.csv", "");
  });
  std::array<size_t, 3> seen{};
  while (seen[0] < 5000 || seen[1] < 50) {
    ++seen.at(static_cast<size_t>(io::find_writers(context, file)));
    ASSERT_EQ(seen[2], 0U);
  }
}

bool is_hiding(const io::Call& call) {
  return call.op == io::Op::rename && call.target.find(".cleave-removing") != std::string_view::npos;
}
bool is_saving_leftovers(const io::Call& call) {
  return call.op == io::Op::create && call.path.find("leftovers") != std::string_view::npos;
}

TEST_F(Removal, LosesNoRowOfAWriterThatOpensAfterTheLastLook) {
  land("in/1.csv", "id\n1\n");
  std::ofstream writer;
  EXPECT_THAT(run_and([&] { writer.open(path("in/1.csv"), std::ios::app); }, nightly(), is_hiding).removed,
              IsEmpty());
  writer << "2\n";
  writer.close();
  run(nightly());
  EXPECT_THAT(rows(), ElementsAre("1", "2"));
  expect_all_settled();
}

TEST_F(Removal, KeepsBothFilesWhereAHiddenOneGrowsAndItsNameIsTaken) {
  land("in/1.csv", "id\n1\n");
  fs::create_hard_link(path("in/1.csv"), path("outside.csv"));
  run_and(
      [&] {
        append("outside.csv", "2\n");
        put("in/1.csv", "id\n3\n");
      },
      nightly(), is_saving_leftovers);
  EXPECT_EQ(contents("in"), (Files{{"1.csv", "id\n3\n"}, {"kept-1.csv", "id\n1\n2\n"}}));
  run(nightly());
  EXPECT_THAT(rows(), ElementsAre("1", "2", "3"));
}

struct Change {
  std::string name;
  std::function<void(const Removal&)> make;  // to in/a.csv, which holds row 1
  Texts rows;
};

const Change changes[] = {
    {"Grown", [](const Removal& site) { site.append("in/a.csv", "2\n"); }, {"0", "1", "2"}},
    {"Touched", [](const Removal& site) { site.land("in/a.csv", "id\n1\n", 2000); }, {"0", "1"}},
    {"Renamed", [](const Removal& site) { site.rename("in/a.csv", "in/b.csv"); }, {"0", "1"}},
    {"Removed", [](const Removal& site) { fs::remove(site.path("in/a.csv")); }, {"0", "1"}},
    {"Overwritten", [](const Removal& site) { site.put("in/a.csv", "id\n2\n3\n"); }, {"0", "1", "2", "3"}},
    {"RewrittenLonger",
     [](const Removal& site) {
       site.put("in/.new", "id\n1\n2\n");
       site.rename("in/.new", "in/a.csv");
     },
     {"0", "1", "2"}},
    {"Rotated",
     [](const Removal& site) {
       site.append("in/a.csv", "2\n");
       site.rename("in/a.csv", "in/b.csv");
       site.put("in/a.csv", "id\n3\n");
     },
     {"0", "1", "2", "3"}},
};

// The change, whether the job is killed first, and whether the file system has stable inodes.
class ChangedSource : public Removal, public testing::WithParamInterface<std::tuple<Change, bool, bool>> {};

TEST_P(ChangedSource, LeavesEachRowOnceAndTrueCounts) {
  const auto& [change, is_killed, is_stable] = GetParam();
  has_inodes = is_stable;
  land("in/0.csv", "id\n0\n");
  land("in/a.csv", "id\n1\n");
  if (is_killed) {
    kill_when(nightly(), is_just_published);
    change.make(*this);
  } else {
    const Report first = run_and([&, &change = change] { change.make(*this); }, nightly());
    EXPECT_THAT(first.removed, ElementsAre(path("in/0.csv")));
    EXPECT_TRUE(has_note(first, "removed 1 source file") && has_note(first, path("in/a.csv")));
  }
  const size_t files = contents("in").size();
  const Report second = run(nightly());
  EXPECT_EQ(second.removed.size(), files);
  EXPECT_EQ(second.rows, change.rows.size() - 2);
  EXPECT_EQ(rows(), change.rows);
  expect_all_settled();
}

INSTANTIATE_TEST_SUITE_P(Changes, ChangedSource,
                         testing::Combine(testing::ValuesIn(changes), testing::Bool(), testing::Bool()),
                         [](const auto& test) {
                           return std::get<0>(test.param).name +
                                  (std::get<1>(test.param) ? "AfterAKill" : "") +
                                  (std::get<2>(test.param) ? "" : "WithoutInodes");
                         });

TEST_F(Removal, ResumesALargeOrCompressedFileEachTimeItGrows) {
  std::string large = "id\n";
  for (int n = 0; n < 300'000; ++n) large += "100\n";
  land("in/plain/1.csv", large);
  land("in/packed/1.csv.gz", through("gzip", "id\n1\n"));
  const auto grow = [&] {
    append("in/plain/1.csv", "2\n");
    append("in/packed/1.csv.gz", through("gzip", "3\n"));
  };
  EXPECT_EQ(run_and(grow, nightly()).rows, 300'001U);
  EXPECT_EQ(run_and(grow, nightly()).rows, 2U);
  EXPECT_EQ(run(nightly()).rows, 2U);
  EXPECT_EQ(get("out/plain/part_00002.csv") + get("out/packed/part_00002.csv"), "id\n2\nid\n3\n");
  expect_all_settled();
}

TEST_F(Removal, SetsAsideAFileWhoseLastRowWentOn) {
  land("in/cut.csv", "id\n1");
  land("in/ended.csv", "id\n2");
  run_and(
      [&] {
        append("in/cut.csv", "0\n11\n");
        append("in/ended.csv", "\n3\n");
      },
      nightly());
  for (int night = 0; night < 2; ++night) {
    const Report report = run(nightly());
    ASSERT_EQ(report.set_aside.size(), 1U);
    EXPECT_EQ(report.set_aside[0].path(), path("in/cut.csv"));
  }
  EXPECT_THAT(rows(), ElementsAre("1", "2", "3"));
  EXPECT_EQ(contents("in"), (Files{{"cut.csv", "id\n10\n11\n"}}));
}

TEST_F(Removal, SetsAsideACopyOfASourceThatGrewAndWasTruncated) {
  land("in/a.csv", "id\n1\n");
  run_and([&] { append("in/a.csv", "2\n"); }, nightly());
  fs::copy_file(path("in/a.csv"), path("in/a.1.csv"));
  fs::resize_file(path("in/a.csv"), 0);
  const Report report = run(nightly());
  ASSERT_EQ(report.set_aside.size(), 1);
  EXPECT_EQ(report.set_aside[0].path(), path("in/a.1.csv"));
  EXPECT_THAT(rows(), ElementsAre("1"));
}

TEST_F(Removal, SetsAsideALeftoverThatCannotBeRead) {
  land("in/a.csv", "id\n1\n");
  run_and([&] { append("in/a.csv", "2\n"); }, nightly());
  land("in/b.csv", "id\n3\n");
  Intercept faults([](const io::Call& call) {
    return io::Verdict{call.op == io::Op::open && call.path.ends_with("/a.csv") ? EACCES : 0};
  });
  EXPECT_EQ(run_with(nightly(), &faults).set_aside.size(), 1);
  EXPECT_THAT(rows(), ElementsAre("1", "3"));
  EXPECT_EQ(contents("in"), (Files{{"a.csv", "id\n1\n2\n"}}));
}

TEST_F(Removal, InPlaceKeepsARowOfDashesAtTheTopOfAPart) {
  land("in/part_00000.csv", "id,name\n---,----\n1,a\n");
  land("in/b.csv", "id,name\n2,b\n");
  run(nightly({}, "in"));
  EXPECT_THAT(rows("in"), ElementsAre("---,----", "1,a", "2,b"));
}

TEST_F(Removal, RemembersAFileWhileItsNameIsPassedOver) {
  land("in/1.csv", "id\n1\n");
  run_and([&] { rename("in/1.csv", "in/.1.tmp"); }, nightly());
  run(nightly());
  rename("in/.1.tmp", "in/2.csv");
  run(nightly());
  EXPECT_THAT(rows(), ElementsAre("1"));
  expect_all_settled();
}

TEST_F(Removal, InPlaceResumesAFileThatGrewLargeAndTakesNoPartForIt) {
  land("in/1.csv", "id\n1\n");
  land("in/2.csv", "id\n2\n");
  has_inodes = false;
  const Job in_place = nightly({{"size", "14"}}, "in");
  run_and(
      [&] {
        fs::remove(path("in/1.csv"));
        append("in/2.csv", "30000\n");
      },
      in_place);
  run(in_place);
  EXPECT_EQ(contents("in"), (Files{{"part_00000.csv", "id\n1\n2\n"}, {"part_00001.csv", "id\n30000\n"}}));
}

bool is_removing_journal(const io::Call& call) {
  return call.op == io::Op::remove && call.path.ends_with("out/.cleave-compact-journal");
}

TEST_F(Removal, ANewFileWithTheBytesOfARemovedOneIsNew) {
  land("in/1.csv", "id\n1\n");
  kill_when(nightly(), is_removing_journal);
  land("in/1.csv", "id\n1\n", 2000);
  run(nightly());
  EXPECT_THAT(rows(), ElementsAre("1", "1"));
}

TEST_F(Removal, WithoutInodesAsksAboutAFileThatAKilledRunMayHaveRemoved) {
  land("in/1.csv", "id\n1\n");
  land("in/empty.csv", "id\n");
  kill_when(nightly(), is_removing_journal);
  has_inodes = false;
  land("in/2.csv", "id\n1\n", 2000);
  land("in/3.csv", "id\n3\n", 2000);
  EXPECT_EQ(run(nightly()).set_aside.size(), 1U);
  EXPECT_THAT(rows(), ElementsAre("1", "3"));
  rename("in/2.csv", "in/4.csv");
  run(nightly());
  EXPECT_THAT(rows(), ElementsAre("1", "1", "3"));
  expect_all_settled();
}

TEST_F(Removal, FinishesAJournalOfVersion1WithoutTouchingLinksOrGuessing) {
  land("archive/1.csv", "id\n1\n");
  for (const std::string n : {"2", "3", "4"}) land("in/" + n + ".csv", "id\n" + n + "\n");
  fs::create_directory_symlink("../archive", path("in/old"));
  fs::create_symlink("../archive/1.csv", path("in/link.csv"));
  put_journal_version_1({"old/1.csv", "link.csv", "2.csv", "3.csv", "4.csv"}, "id\n1\n1\n2\n3\n4\n");
  rename("in/3.csv", "in/renamed.csv");
  append("in/4.csv", "5\n");
  const Report report = run(nightly());
  EXPECT_THAT(report.removed, ElementsAre(path("in/2.csv"), path("in/renamed.csv")));
  EXPECT_EQ(report.set_aside.size(), 1U);
  EXPECT_EQ(report.rows, 0U);
  EXPECT_EQ(get("in/link.csv") + get("in/old/1.csv") + get("in/4.csv"), "id\n1\nid\n1\nid\n4\n5\n");
}

TEST_F(Removal, StoredInodesDoNotCountWhereTheyAreNotStable) {
  land("in/1.csv", "id\n1\n");
  const Job watch = job(Command::watch, "in", "rounds", {{"rows", "9"}, {"once", ""}, {"rows", "9"}});
  run(watch);
  put_journal_version_1({"1.csv"}, "id\n1\n");
  land("renumbered.csv", "id\n1\n");
  rename("renumbered.csv", "in/1.csv");
  EXPECT_EQ(failure_of(watch), Code::changed);
  has_inodes = false;
  EXPECT_EQ(run(watch).rows, 0U);
  EXPECT_EQ(run(nightly()).rows, 0U);
  expect_all_settled();
}

TEST_F(Removal, ADryRunListsWhatTheRealRunRemoves) {
  land("in/1.csv", "id\n1\n");
  run_and([&] { rename("in/1.csv", "in/2.csv"); }, nightly());
  land("in/3.csv", "id\n3\n");
  land("in/4.tmp", "id\n4\n");
  const Files before = files();
  const Report dry = run(nightly({{"dry-run", ""}}));
  EXPECT_EQ(files(), before);
  EXPECT_THAT(dry.removed, ElementsAre(path("in/2.csv"), path("in/3.csv")));
  EXPECT_EQ(run(nightly()).removed, dry.removed);
  EXPECT_THAT(to_json(run(nightly())), HasSubstr(R"("removed":[])"));
}

TEST(LeftoverRecord, ReadsAndWritesVersion1) {
  constexpr std::string_view text = R"({"format": "cleave-compact-leftovers", "version": 1,
 "source": "/data/landing",
 "job": "5f0c2a9e41d7b38866e1c04b",
 "leftovers": [
  {"checksum":17297762041066291201,"doubtful":false,"file":["a.csv",920,1767225600000000000,"131077"],"found":true},
  {"checksum":null,"doubtful":true,"file":["b.csv",7,5,""],"found":false}]}
)";
  const engine::LeftoverRecord record = engine::parse_leftover_record(text, "record");
  EXPECT_EQ(record.leftovers.at(0).checksum, 17297762041066291201U);
  EXPECT_EQ(to_text(record), text);
}

}  // namespace
}  // namespace cleave::test
