// compact --delete-source on folders that hold more than clean tables.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "site.h"

namespace cleave::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;

const std::string nightly = "compact in --output=out --delete-source --settle=0";

Texts set_aside_by(const Report& report) {
  Texts paths;
  for (const Error& error : report.set_aside) paths.push_back(error.path());
  return paths;
}

TEST(Untidy, BadFilesStayWholeAndTheRestIsCompacted) {
  Jobs jobs;
  jobs.harness.block_bytes = 16;
  const std::string rows = "id,t\n1,a\n2,b\n3,c\n4,d\n";
  const std::string packed = through("gzip", rows);
  const Files bad = {{"a/0.csv", "id,city\n5,Oslo\n"},
                     {"a/2.csv", rows + "5"},
                     {"a/3.csv", "Account 7\n" + rows},
                     {"a/4.csv", rows + "(4 rows affected)\n"},
                     {"a/5.csv", "id,t\n5,\xE9\n"},
                     {"a/6.csv.gz", packed.substr(0, packed.size() - 3)},
                     {"a/7.csv", "5,e\n"},
                     {"b/0.csv", "tea,green\nmilk,white\n"}};
  for (const auto& [name, bytes] : bad) jobs.put("in/" + name, bytes);
  jobs.put("in/a/1.csv", "id,t\n1,\u00E9\n");
  jobs.put("in/a/8.csv", "t;id\n----;--\nb;2\n\x1A");
  for (const uint64_t rows_taken : {2, 0}) {
    const Report report = jobs.run(nightly);
    EXPECT_EQ(report.rows, rows_taken);
    EXPECT_EQ(report.set_aside.size(), bad.size()) << testing::PrintToString(set_aside_by(report));
    EXPECT_EQ(jobs.files("in"), bad);
    EXPECT_EQ(jobs.parts(), Texts{"id,t\n1,\u00E9\n2,b\n"});
  }
}

TEST(Untidy, ThePartsThatAreThereBeatMostFiles) {
  const Jobs jobs;
  jobs.put("out/part_00000.csv", "id,t\n1,a\n");
  for (int n = 0; n < 20; ++n) jobs.put(fmt::format("in/a{}.csv", n), "id,city\n2,Oslo\n");
  jobs.put("in/b.txt", "t\tid\nc\t3\n");
  EXPECT_EQ(jobs.run(nightly).set_aside.size(), 20);
  EXPECT_EQ(jobs.get("out/part_00001.csv"), "id,t\n3,c\n");
}

TEST(Untidy, TitlesGoOnlyWhereAFlagDropsThemOrThePartsKeepThem) {
  const Jobs jobs;
  jobs.put("in/a.csv", "# lake\nid\n1\n");
  jobs.put("in/b.csv", "# lake\nid\n2\n");
  jobs.put("in/c.csv", "# river\nid\n3\n");
  EXPECT_EQ(jobs.run(nightly).set_aside.size(), 3);
  EXPECT_EQ(set_aside_by(jobs.run(nightly + " --keep-title")), Texts{"in/c.csv"});
  EXPECT_EQ(jobs.parts(), Texts{"# lake\nid\n1\n2\n"});
}

TEST(Untidy, InPlaceABadFileStaysBesideThePart) {
  const Jobs jobs;
  jobs.put("in/a.csv", "id,t\n1,a\n");
  jobs.put("in/b.csv", "id,t\n2\n");
  jobs.put("in/c.csv", "id,t\n3,c\n");
  jobs.run("compact in --output=in --delete-source --settle=0");
  EXPECT_EQ(jobs.files("in"), (Files{{"b.csv", "id,t\n2\n"}, {"part_00000.csv", "id,t\n1,a\n3,c\n"}}));
}

// Lands files of many kinds. Each row and each title has a mark of its own, such as m17m.
class Landing {
 public:
  Landing(const Jobs& jobs, unsigned seed) : jobs_(jobs), random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }
  size_t marks() const { return marks_; }

  void land() {
    const std::string name = fmt::format("in/{}/f{}", below(3), files_++);
    const std::string header = "id,mark,qty\n";
    const std::string text = header + rows("{0},{1},5\n");
    switch (below(20)) {
      case 0:
        return save(name + ".csv", "qty;mark;id\r\n" + rows("5;{1};{0}\r\n"), text);
      case 1:
        return save(name + ".csv", "id,mark\n" + rows("{0},{1}\n"), text);
      case 2:
        return save(name + ".csv", rows("{0},{1},5\n"), text);
      case 3:
        return save(name + ".csv", text + rows("{0},{1}"));
      case 4:
        return save(name + ".csv", text + rows("{0},\"{1},5\n"));
      case 5:
        return save(name + ".csv", "Sales of " + mark() + "\n" + text);
      case 6:
        return save(name + ".csv", "# " + mark() + "\n" + text);
      case 7:
        return save(name + ".csv", text + "END " + mark() + "\n");
      case 8:
        return save(name + ".csv", text + std::string(40, '\0'));
      case 9:
        return save(name + ".csv", text + header + rows("{0},{1},5\n"));
      case 10:
        return save(name + ".jsonl", rows("{{\"id\":{0},\"mark\":\"{1}\"}}\n"), text);
      case 11:
        return save(name + ".txt", rows("{1},login\n"), text);
      case 12:
        return save(name + ".md", text);
      case 13:
        return save(name + ".csv", text + "\n  \n" + rows("{0},\"{1}\n\",5\n") + "\x1A");
      case 14:
        return save(name + ".csv.gz", through("gzip", text));
      case 15:
        return link(name, text);
      default:
        return save(name + ".csv", text);
    }
  }

 private:
  std::string mark() { return fmt::format("m{}m", marks_++); }

  std::string rows(const std::string& pattern) {
    std::string text;
    for (size_t left = 1 + below(6); left > 0; --left)
      text += fmt::format(fmt::runtime(pattern), below(1000), mark());
    return text;
  }

  // The marks of a text that goes unused must be somewhere too.
  void save(const std::string& name, const std::string& bytes, const std::string& unused = "") {
    jobs_.put(name, bytes);
    if (!unused.empty()) jobs_.put(fmt::format("elsewhere/{}.csv", files_), unused);
  }

  void link(const std::string& name, const std::string& text) {
    const fs::path target = jobs_.put(fmt::format("elsewhere/{}/t.csv", files_), text);
    fs::create_directories(fs::path(name).parent_path());
    fs::create_symlink(below(2) == 0 ? target : target.parent_path(), name);
  }

  const Jobs& jobs_;
  std::mt19937 random_;
  size_t files_ = 0;
  size_t marks_ = 0;
};

std::vector<int> count_marks(const Jobs& jobs, size_t marks) {
  std::vector<int> counts(marks);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(".")) {
    if (file.is_symlink() || !file.is_regular_file() || file.path().filename().string().starts_with('.'))
      continue;
    const std::string bytes = jobs.get(file.path());
    const std::string text = file.path().extension() == ".gz" ? through("gzip -dc", bytes) : bytes;
    for (size_t at = 0; (at = text.find('m', at)) != std::string::npos; ++at) {
      const size_t end = text.find_first_not_of("0123456789", at + 1);
      if (end > at + 1 && end < text.size() && text[end] == 'm')
        ++counts.at(std::stoul(text.substr(at + 1, 9)));
    }
  }
  return counts;
}

TEST(Untidy, AfterAnyNightsEachRowIsInAPartOrInASourceExactlyOnce) {
  uint64_t rows_moved = 0;
  size_t files_set_aside = 0;
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    Jobs jobs;
    Landing landing(jobs, seed);
    jobs.harness.block_bytes = 1 + landing.below(300);
    const std::string output = seed % 4 == 0 ? "in" : "out";
    const std::string flags = Texts{"", "", " --union", " --size=300", " --for=spark"}[landing.below(5)];
    for (int night = 0; night < 4; ++night) {
      for (size_t left = 1 + landing.below(9); left > 0; --left) landing.land();
      SCOPED_TRACE(fmt::format("seed {}, night {}", seed, night));
      const Report report =
          jobs.run(fmt::format("compact in --output={} --delete-source --settle=0{}", output, flags));
      rows_moved += report.rows;
      files_set_aside += report.set_aside.size();
      ASSERT_EQ(count_marks(jobs, landing.marks()), std::vector<int>(landing.marks(), 1));
      for (const Error& error : report.set_aside) EXPECT_TRUE(fs::exists(error.path())) << error.what();
      // Each folder's parts are still one table, with no bad row.
      for (const PartReport& part : report.parts) {
        const std::string folder = fs::path(part.path).parent_path();
        const Report inspected = jobs.run(fmt::format("inspect {} --include=part_*", folder));
        EXPECT_FALSE(has_note(inspected, "cells than") || has_note(inspected, "by name") ||
                     has_note(inspected, "changed the"))
            << testing::PrintToString(inspected.notes);
      }
    }
  }
  EXPECT_GT(rows_moved, 500);
  EXPECT_GT(files_set_aside, 200);
}

}  // namespace
}  // namespace cleave::test
