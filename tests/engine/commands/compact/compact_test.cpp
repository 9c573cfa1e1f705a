#include <filesystem>

#include "commands/compact/stored.h"
#include "site.h"

namespace cleave::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
namespace fs = std::filesystem;

class Compact : public testing::Test, public Site {
 public:
  Job copying(const std::string& output, const Flags& flags = {}) const {
    return job(Command::compact, "in", output, flags);
  }
  Job moving(const std::string& output, Flags flags = {}) const {
    flags.emplace_back("delete-source", "");
    return copying(output, flags);
  }

  // Leaves two parts and the journal published. Sources are first renamed, and then removed.
  void kill_before(io::Op op, const std::string& source) const {
    land("in/a/1.csv", "id\n1\n");
    land("in/b/\xFF%41\n\".csv", "id\n2\n");
    kill_when(moving("out"),
              [&](const io::Call& call) { return call.op == op && call.path.starts_with(path(source)); });
  }
  const Files both_parts{{"out/a/part_00000.csv", "id\n1\n"}, {"out/b/part_00000.csv", "id\n2\n"}};
};

TEST_F(Compact, MakesATableOfEachFolderAndNoPartOfEmptyFiles) {
  put("in/10.csv", "id,t\n2,b");
  put("in/9.csv", "id,t\n1,a\n");
  put("in/9x/1.csv", "k;v\n3;c\n");
  put("in/empty/1.csv", "");
  EXPECT_EQ(run_with(copying("out")).rows, 3U);
  EXPECT_EQ(files("out"),
            (Files{{"part_00000.csv", "id,t\n1,a\n2,b\n"}, {"9x/part_00000.csv", "k;v\n3;c\n"}}));
  EXPECT_EQ(files("in").size(), 4U);
  EXPECT_EQ(failure_of(copying("out")), Code::exists);
  EXPECT_EQ(failure_of(copying("out", {{"overwrite", ""}})), std::nullopt);
}

TEST_F(Compact, ACopyPublishesNothingIfAnyFileIsBad) {
  land("in/a/1.csv", "id\n1\n");
  land("in/b/1.csv", "id,t\n1,\"open\n");
  const Files before = files();
  EXPECT_EQ(failure_of(copying("out")), Code::bad_data);
  EXPECT_EQ(files(), before);
}

TEST_F(Compact, NeverReadsAnOutputInsideTheTreeEvenThroughALink) {
  land("in/out/old_0.csv", "id\n0\n");
  land("in/outer/part_00000.csv", "id\n1\n");
  fs::rename(path("in/out"), path("elsewhere"));
  fs::create_directory_symlink(path("elsewhere"), path("in/out"));
  EXPECT_THAT(run_with(copying("in/out", {{"dry-run", ""}})).notes,
              Contains(HasSubstr("1 file in the output folder")));
  EXPECT_THAT(run_with(moving("in/out")).notes, Contains(HasSubstr("1 symbolic link")));
  EXPECT_EQ(run_with(moving("in/out", {{"settle", "0"}})).rows, 0U);
  EXPECT_EQ(contents(),
            (Files{{"elsewhere/old_0.csv", "id\n0\n"}, {"elsewhere/outer/part_00000.csv", "id\n1\n"}}));
}

TEST_F(Compact, TakesNoManifestOfItsOwnForASource) {
  const Job nightly = moving("out", {{"manifest", path("in/list.json")}, {"settle", "0"}, {"for", "athena"}});
  for (const char* name : {"in/1.csv", "in/2.csv"}) {
    land(name, "id\n1\n");
    EXPECT_EQ(run_with(nightly).inputs, 1U);
  }
  EXPECT_EQ(run_with({.command = Command::verify, .manifest = path("in/list.json")}).rows, 2U);
}

TEST_F(Compact, ReadsATreeInsideTheOutputUnlessPartsWouldLandInIt) {
  land("in/part_00000.csv", "id\n1\n");
  EXPECT_EQ(run_with(moving("")).rows, 1U);
  land("in/in/1.csv", "id\n2\n");
  EXPECT_EQ(failure_of(moving("")), Code::usage);
}

TEST_F(Compact, InPlaceTakesSmallPartsAndLeavesLargeAndLoneFiles) {
  const std::string large = "id\n100000000\n";
  land("in/part_00000.csv", large);
  land("in/part_00001.csv", "id\n1\n");
  land("in/x.csv", "id\n2\n");
  land("in/lone/y.csv", "id\n3\n");
  const Job in_place = moving("in", {{"size", "20"}, {"settle", "0"}});
  EXPECT_EQ(run_with(in_place).rows, 2U);
  EXPECT_EQ(run_with(in_place).rows, 0U);
  EXPECT_EQ(files("in"),
            (Files{{"part_00000.csv", large}, {"part_00002.csv", "id\n1\n2\n"}, {"lone/y.csv", "id\n3\n"}}));
}

TEST_F(Compact, InPlaceKeepsTheRowsAndColumnsOfEarlierPartsAheadOfANewcomer) {
  land("in/part_00000.csv", "id,t\n1,a\n");
  land("in/part_00001.csv", "id,t\n2,b\n");
  land("in/arrival.csv", "t,id\nc,3\n");
  run_with(moving("in"));
  EXPECT_EQ(files("in"), (Files{{"part_00002.csv", "id,t\n1,a\n2,b\n3,c\n"}}));
}

TEST_F(Compact, InPlaceKeepsEachFoldersCodec) {
  land("in/gzip/0.csv", "");
  land("in/gzip/1.csv.gz", through("gzip", "id\n1\n"));
  land("in/gzip/2.csv.gz", through("gzip", "id\n2\n"));
  land("in/bare/1", through("zstd", "id\n3\n"));
  land("in/bare/2", through("zstd", "id\n4\n"));
  land("in/plain/part_00000.csv", "id\n5\n");
  land("in/plain/6.csv.gz", through("gzip", "id\n6\n"));
  run_with(moving("in"));
  EXPECT_EQ(files("in").size(), 3U);
  EXPECT_EQ(through("gzip -dc", get("in/gzip/part_00000.csv.gz")), "id\n1\n2\n");
  EXPECT_EQ(through("zstd -dc", get("in/bare/part_00000.zst")), "id\n3\n4\n");
  EXPECT_EQ(get("in/plain/part_00001.csv"), "id\n5\n6\n");
}

TEST_F(Compact, KeepsNoCodecAgainstAFlagOrAPresetOrInAnotherFolder) {
  for (const Job& plain :
       {moving("in", {{"compress", "none"}}), moving("in", {{"for", "bigquery"}}), moving("out")}) {
    fs::remove_all(path("in"));
    land("in/1.csv.gz", through("gzip", "id\n1\n"));
    land("in/2.csv.gz", through("gzip", "id\n2\n"));
    run_with(plain);
    EXPECT_EQ(read_file(plain.output + "/part_00000.csv"), "id\n1\n2\n");
  }
}

TEST_F(Compact, RefusesWhatCouldLoseOrRepeatRows) {
  land("in/1.csv", "id\n1\n");
  land("in/2.csv", "id\n2\n");
  const Files before = files();
  for (const Job& refused :
       {copying("in"), moving("in", {{"rows", "5"}}), moving("in", {{"skip", "1"}}),
        moving("in", {{"drop-header", ""}}), moving("out", {{"overwrite", ""}}),
        moving("out", {{"no-sync", ""}}), job(Command::compact, "in/1.csv", "out", {})}) {
    EXPECT_EQ(failure_of(refused), Code::usage);
  }
  EXPECT_EQ(failure_of(job(Command::compact, "none", "out", {})), Code::not_found);
  EXPECT_EQ(run_with(moving("out", {{"dry-run", ""}})).parts.size(), 1U);
  EXPECT_EQ(files(), before);
}

TEST_F(Compact, RemovesOnlySettledAndFinishedFiles) {
  land("in/1.csv", "id\n1\n");
  land("in/2.csv.PART", "id\n2");
  put("in/3.csv", "id\n3");
  land("in/empty/4.csv", "");
  run_with(moving("out"));
  EXPECT_EQ(contents(),
            (Files{{"in/2.csv.PART", "id\n2"}, {"in/3.csv", "id\n3"}, {"out/part_00000.csv", "id\n1\n"}}));
}

TEST_F(Compact, RemovesThousandsOfSourcesFromManyFolders) {
  for (int n = 0; n < 2500; ++n) land("in/" + std::to_string(n % 100) + "/" + std::to_string(n), "id\n1\n");
  EXPECT_EQ(run_with(moving("out")).rows, 2500U);
  EXPECT_EQ(contents("in"), Files{});
  EXPECT_EQ(contents("out").size(), 100U);
}

TEST_F(Compact, PublishesNothingIfASourceChangesMeanwhileAndAdmitsNoRival) {
  land("in/1.csv", "id\n1\n");
  Intercept writer([&](const io::Call& call) {
    if (call.op == io::Op::create && call.path.ends_with("part_00000.csv")) {
      put("in/1.csv", "id\n1\n2\n");
      EXPECT_EQ(failure_of(moving("out")), Code::busy);
    }
    return io::Verdict{};
  });
  EXPECT_EQ(failure_of(moving("out"), &writer), Code::changed);
  EXPECT_EQ(contents(), (Files{{"in/1.csv", "id\n1\n2\n"}}));
}

TEST_F(Compact, FinishesAJournalFromAnotherFolderWhateverTheNames) {
  kill_before(io::Op::remove, "in/b");
  EXPECT_EQ(failure_of(copying("out", {{"append", ""}})), Code::busy);
  const fs::path before = fs::current_path();
  fs::current_path(path("out"));
  const auto failure =
      failure_of({.command = Command::compact, .inputs = {"../in/"}, .output = ".", .delete_source = true});
  fs::current_path(before);
  EXPECT_EQ(failure, std::nullopt);
  EXPECT_EQ(contents(), both_parts);
}

TEST_F(Compact, KeepsASourceThatChangedAfterThePublication) {
  kill_before(io::Op::rename, "in/a");
  put("in/a/1.csv", "id\n7\n");
  EXPECT_THAT(run_with(moving("out")).notes, Contains(HasSubstr("kept " + path("in/a/1.csv"))));
  EXPECT_EQ(contents("in"), (Files{{"a/1.csv", "id\n7\n"}}));
}

TEST_F(Compact, TakesBackAPartialSetOfParts) {
  kill_before(io::Op::rename, "in/a");
  fs::remove(path("out/b/part_00000.csv"));
  EXPECT_EQ(run_with(moving("out")).rows, 2U);
  EXPECT_EQ(contents(), both_parts);
}

TEST_F(Compact, TouchesNothingWhereBothAPartAndASourceAreMissing) {
  kill_before(io::Op::remove, "in/b");
  fs::remove(path("out/b/part_00000.csv"));
  EXPECT_EQ(failure_of(moving("out")), Code::changed);
  EXPECT_EQ(contents("in").size(), 1U);
  EXPECT_EQ(get("out/a/part_00000.csv"), "id\n1\n");
}

TEST_F(Compact, TakesNothingBackOnceTheRemovalHasBegun) {
  kill_before(io::Op::remove, "in/a");
  fs::remove(path("out/b/part_00000.csv"));
  EXPECT_EQ(failure_of(moving("out")), Code::changed);
  EXPECT_EQ(get("in/a/1.csv") + get("out/a/part_00000.csv"), "id\n1\nid\n1\n");
}

TEST_F(Compact, LeavesAnotherFoldersJournalAlone) {
  kill_before(io::Op::rename, "in/a");
  land("other/1.csv", "id\n3\n");
  EXPECT_EQ(failure_of(job(Command::compact, "other", "out", {{"delete-source", ""}})), Code::busy);
  EXPECT_EQ(contents("in").size(), 2U);
}

constexpr std::string_view journal_version_1 = R"({"format": "cleave-compact-journal", "version": 1,
 "source": "/data/landing",
 "job": "5f0c2a9e41d7b38866e1c04b",
 "parts": [
  ["day=1/part_00003.csv", 1842]],
 "sources": [
  ["day=1/a.csv", 920, 1767225600000000000, "131077"],
  ["day=1/caf%E9 100%25.csv", 931, -5, "%22etag%22"]]}
)";

TEST(CompactJournal, ReadsVersion1AndWritesVersion2) {
  engine::CompactJournal journal = engine::parse_compact_journal(journal_version_1, "journal");
  EXPECT_EQ(journal.lineage.sources.at(1).path, "day=1/caf\xE9 100%.csv");
  EXPECT_TRUE(journal.lineage.sources.at(1).same_content({"", 931, -5, "\"etag\""}));
  EXPECT_EQ(journal.checksums, std::nullopt);
  journal.checksums = {1, UINT64_MAX};
  const std::string text = to_text(journal);
  EXPECT_THAT(text, HasSubstr(R"(["day=1/caf%E9 100%25.csv",931,-5,"%22etag%22"])"));
  EXPECT_EQ(engine::parse_compact_journal(text, "journal").checksums, journal.checksums);
}

TEST(CompactJournal, RefusesDamageALaterVersionAndNamesThatLeadOut) {
  for (const auto& [from, to] : Site::Flags{{"]]}", ""},
                                            {"\"version\": 1", "\"version\": 2"},
                                            {"\"version\": 1", "\"version\": 3"},
                                            {"day=1/a", "../a"},
                                            {"%25", "%2"},
                                            {"920", "[]"}}) {
    std::string text(journal_version_1);
    text.replace(text.find(from), from.size(), to);
    EXPECT_THROW(engine::parse_compact_journal(text, "journal"), Error) << text;
  }
}

}  // namespace
}  // namespace cleave::test
