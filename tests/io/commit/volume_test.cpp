#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>

#include "job.h"
#include "support/faults.h"

namespace cleave::test {
namespace {

namespace fs = std::filesystem;

class LocalVolume : public testing::Test {
 protected:
  Names names(const io::ListOptions& options = {}) {
    Names found;
    for (const io::Entry& file : volume.list(in, options).files) {
      found.push_back(file.path.substr(in.size() + 1));
    }
    std::ranges::sort(found);
    return found;
  }

  io::Entry entry(const std::string& path) { return volume.stat(path).value_or(io::Entry{}); }

  Scratch scratch;
  std::string in = scratch.path("in");
  std::function<io::Verdict(const io::Call&)> decide = [](const io::Call&) { return io::Verdict{}; };
  Intercept faults{[this](const io::Call& call) { return decide(call); }};
  io::Context context{{.faults = &faults}};
  io::Volume& volume = context.volume(in);
};

TEST_F(LocalVolume, ListsByDepthPrefixAndHiddenness) {
  for (const char* name : {"a1", "a2/b", "c", "_SUCCESS", ".git/d", "a2/.e"}) {
    scratch.put(std::string("in/") + name, "");
  }
  ASSERT_EQ(::mkfifo((in + "/fifo").c_str(), 0600), 0);
  const Job job(in);
  job.stage({{"staged", ""}});
  EXPECT_EQ(names(), (Names{"a1", "a2/b", "c"}));
  EXPECT_EQ(volume.list(in, {}).hidden, 3);
  EXPECT_EQ(names({.depth = 1}), (Names{"a1", "c"}));
  EXPECT_EQ(names({.name_prefix = "a"}), (Names{"a1", "a2/b"}));
  EXPECT_EQ(names({.hidden = true}), (Names{".git/d", "_SUCCESS", "a1", "a2/.e", "a2/b", "c"}));
  EXPECT_TRUE(volume.list(in + "/missing", {}).files.empty());
  EXPECT_TRUE(volume.list(in + "/c", {}).files.empty());
}

TEST_F(LocalVolume, ListsThousandsOfFilesInAFewCalls) {
  const std::string first = scratch.put("in/first", "");
  for (int number = 1; number < 3000; ++number) {
    fs::create_hard_link(first, in + "/" + std::string(60, 'n') + std::to_string(number));
  }
  size_t calls = 0;
  decide = [&](const io::Call&) { return ++calls, io::Verdict{}; };
  EXPECT_EQ(names().size(), 3000);
  EXPECT_LT(calls, 20);
}

TEST_F(LocalVolume, ListsATreeAlikeOnAnyNumberOfThreads) {
  for (int number = 0; number < 60; ++number) {
    const std::string folder = "in/" + std::to_string(number % 20) + "/" + std::to_string(number);
    scratch.put(folder + "/rows", "");
    scratch.put(folder + "/_SUCCESS", "");
    fs::create_symlink("../..", scratch.path(folder + "/loop"));
  }
  io::Context wide({.threads = 8});
  const io::Listing listing = wide.volume(in).list(in, {});
  EXPECT_EQ(listing.files.size(), 60);
  EXPECT_EQ(listing.hidden, 60);
  EXPECT_TRUE(
      std::ranges::equal(listing.files, volume.list(in, {}).files, {}, &io::Entry::path, &io::Entry::path));
}

TEST_F(LocalVolume, FollowsLinksAndListsEachFolderOnce) {
  scratch.put("in/2024/a", "");
  scratch.put("elsewhere/b", "123");
  fs::create_symlink("2024", in + "/0-latest");
  fs::create_symlink("..", in + "/2024/loop");
  fs::create_symlink("../elsewhere", in + "/more");
  fs::create_symlink("../elsewhere/b", in + "/c");
  EXPECT_EQ(names(), (Names{"2024/a", "c", "more/b"}));
  for (const io::Entry& file : volume.list(in, {.details = true}).files) {
    EXPECT_TRUE(file.same_content(entry(file.path))) << file.path;
  }
  fs::create_symlink("nowhere", in + "/dangling");
  EXPECT_TRUE(says(error_of([&] { names(); }), "dangling: a symbolic link to nothing"));
}

TEST_F(LocalVolume, PassesOverALinkThatIsRemovedDuringTheListing) {
  scratch.put("in/file", "");
  fs::create_symlink("file", in + "/link");
  decide = [&](const io::Call& call) {
    if (call.path == in + "/link") fs::remove(call.path);
    return io::Verdict{};
  };
  EXPECT_EQ(names(), Names{"file"});
}

TEST_F(LocalVolume, NeverListsWithAGap) {
  scratch.put("in/a", "");
  scratch.put("in/b/c", "");
  for (size_t n = 0;; ++n) {
    FaultAt fault(n, {EACCES});
    io::Context failing({.faults = &fault});
    const auto code = code_of([&] { failing.volume(in).list(in, {.details = true}); });
    if (!fault.reached()) break;
    EXPECT_EQ(code, Code::io) << n;
  }
}

TEST_F(LocalVolume, TellsFilesFoldersAndPipesApart) {
  EXPECT_EQ(entry(scratch.put("in/a", "123")).size_bytes, 3);
  EXPECT_TRUE(entry(in).is_folder);
  ASSERT_EQ(::mkfifo((in + "/fifo").c_str(), 0600), 0);
  for (const std::string& path : Names{"-", "/dev/null", in + "/fifo"}) EXPECT_TRUE(entry(path).pipe) << path;
  EXPECT_FALSE(volume.stat(in + "/missing"));
  EXPECT_FALSE(volume.stat(in + "/a/below"));
}

TEST_F(LocalVolume, SpellsAPlaceOneWayBeforeItExists) {
  fs::create_directory(in);
  fs::create_symlink("in/new", scratch.path("link"));
  for (const char* spelling : {"in/new/a", "link/a", "in//new/./a/", "gone/../link/b/../a"}) {
    EXPECT_EQ(volume.canonical(scratch.path(spelling)), fs::canonical(in) / "new/a") << spelling;
  }
  EXPECT_EQ(volume.canonical(""), fs::current_path());
  fs::create_symlink("loop", scratch.path("loop"));
  EXPECT_EQ(code_of([&] { volume.canonical(scratch.path("loop")); }), Code::io);
}

TEST_F(LocalVolume, RemovesOnlyWhatHasNotChangedAndNoLink) {
  for (const char* name : {"in/same", "in/grown", "in/gone/a"}) scratch.put(name, "1");
  fs::create_symlink("same", in + "/link");
  const std::vector files{entry(in + "/link"), entry(in + "/same"), entry(in + "/grown"),
                          entry(in + "/gone/a")};
  scratch.put("in/grown", "12");
  fs::remove_all(in + "/gone");
  using enum io::RemovalStatus;
  EXPECT_EQ(volume.remove_unchanged(files), (std::vector{changed, ok, changed, missing}));
  EXPECT_TRUE(fs::remove(in + "/link"));
  EXPECT_EQ(scratch.files("in"), (Files{{"grown", "12"}}));
}

TEST_F(LocalVolume, HoldsALockUntilItIsDroppedAndLeavesNothing) {
  const std::string path = in + "/state/lock";
  auto held = volume.lock(path);
  EXPECT_EQ(code_of([&] { volume.lock(path); }), Code::busy);
  held.reset();
  EXPECT_TRUE(volume.lock(path));
  EXPECT_EQ(scratch.files(), Files{});
}

}  // namespace
}  // namespace cleave::test
