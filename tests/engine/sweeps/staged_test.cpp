// Jobs that publish in one commit leave the old state or the new.
#include "io/text.h"
#include "scene.h"
#include "support/errors.h"
#include "support/faults.h"

namespace cleave::test {
namespace {

struct Kind {
  std::string name;
  std::string command;
  Files before;
  bool in_steps = false;  // publication takes several
  Input input = Input::untidy;
  SweepOptions options;
};

// A manifest of this name lies outside the output, and is a second commit.
constexpr const char* outer_manifest = "list";

class Staged final : public Scene {
 public:
  explicit Staged(const Kind& kind) : Scene(kind.input, kind.before), kind_(kind), before_(state()) {}

  void run(io::Faults* faults, unsigned threads) override { run_line(kind_.command, faults, threads); }

  void expect_complete() override { EXPECT_EQ(state(), after()); }

  void expect_failed(const Error& error) override {
    const bool is_whole = says(error, "all of it was published");
    if (says(error, "the parts themselves are all published")) {
      EXPECT_EQ(state(), is_whole ? after() : between());
    } else {
      EXPECT_EQ(state(), !is_whole ? before_ : has_second_commit() ? between() : after());
    }
  }

  void expect_recovery(const Ending& ending) override {
    Files shown = visible();
    if (ending.succeeded) {
      EXPECT_EQ(shown, after());
    }
    EXPECT_TRUE(kind_.in_steps || shown == before_ || shown == after() || shown == between())
        << testing::PrintToString(shown);
    clear_up();
    shown = visible();
    if (shown != after()) {
      EXPECT_FALSE(ending.succeeded);
      EXPECT_TRUE(shown == before_ || (shown == between() && has_second_commit()))
          << testing::PrintToString(shown);
      run(nullptr, 1);
    }
    expect_complete();
  }

 private:
  const Files& after() const {
    static std::map<std::string, Files> known;
    if (!known.contains(kind_.name)) {
      Staged undisturbed(kind_);
      undisturbed.run(nullptr, 1);
      known[kind_.name] = undisturbed.state();
    }
    return known[kind_.name];
  }

  bool has_second_commit() const { return job_of(kind_.command).manifest == outer_manifest; }

  Files between() const {
    Files files = after();
    files.erase(outer_manifest);
    if (before_.contains(outer_manifest)) files[outer_manifest] = before_.at(outer_manifest);
    return files;
  }

  // What a reader sees of a job that was stopped dead: not its staging, or a parent that it had just made.
  Files visible() const {
    Files shown = without(state(), {".cleave-staging"});
    shown.erase("new/");
    return shown;
  }

  // Any job on the output first clears up after the dead one; this one then fails.
  void clear_up() {
    const Job job = job_of(kind_.command);
    const bool is_file = job.command == Command::merge || job.command == Command::gen;
    const std::string manifest = has_second_commit() ? " --manifest=" + job.manifest : "";
    const std::string command = is_file ? "merge" : "split --rows=1";
    EXPECT_EQ(code_of([&] { run_line(command + " absent --overwrite --output=" + job.output + manifest); }),
              Code::not_found);
  }

  const Kind kind_;
  const Files before_;
};

bool opens_a_ring(const io::Call& call) { return call.path == "io_uring"; }

// Only with O_DIRECT does one call move more than a block.
template <io::Op Op>
bool is_direct(const io::Call& call) {
  return call.op == Op && call.size_bytes > io::MiB;
}

const Files old_parts = {{"out/part_00000.csv", "t,id\nold,0\n"}, {"out/part_00007.csv", "old"}};
const Files old_parts_and_manifest = {
    {"out/part_00000.csv", "id,t\n0,old\n"},
    {"out/_list",
     R"({"version":1,"rows":1,"parts":[{"path":"part_00000.csv","rows":1,"bytes":11,"xxh3":"0123456789abcdef"}]})"}};

const std::vector<Kind> splits = {
    {"IntoNewFolders", "split in --output=new/out --rows=3"},
    {"OverAFolder", "split in --output=out --parts=2 --overwrite", old_parts},
    {"AmongOtherFiles",
     "split in --output=out --size=30 --overwrite",
     {{"out/part_00005.csv", "old"}, {"out/other", "x"}},
     true},
    {"Appending", "split in --output=out --rows=3 --append", old_parts, true},
    {"AppendingWithoutHeaders",
     "split in --output=out --rows=3 --append --drop-header",
     {{"out/part_00000.csv", "0,old\n"}},
     true},
    {"ByKeyCompressed", "split in --output=out --by=t --compress=zstd"},
    {"WithAManifestInside", "split in --output=out --rows=3 --manifest=out/_list"},
    {"ExtendingAManifest", "split in --output=out --rows=3 --append --manifest=out/_list",
     old_parts_and_manifest, true},
    {"WithAManifestOutside", "split in --output=out --rows=3 --overwrite --manifest=list", {{"list", "old"}}},
    {"ForRedshift", "split in --output=out --for=redshift:2"},
    {"Large", "split t.csv --output=out --parts=2", {}, false, Input::large, for_large_input()},
    {"Spliced",
     "split t.csv --output=out --rows=7k --emit=splice",
     {},
     false,
     Input::large,
     for_large_input()},
    {"ReadDirectly",
     "split t.csv --output=out --size=1MB",
     {},
     false,
     Input::cold,
     for_large_input(is_reading, is_direct<io::Op::read>)},
    {"WrittenDirectly",
     "split t.csv --output=out --parts=1",
     {},
     false,
     Input::huge,
     for_large_input(is_writing, is_direct<io::Op::write>)},
};

const std::vector<Kind> merges = {
    {"OverAFile", "merge in --output=all.csv --overwrite --io=posix", {{"all.csv", "old"}}},
    {"CompressedUnion", "merge in --output=all.csv.gz --union"},
    {"WithAManifest", "merge in --output=all.csv --overwrite --manifest=list --for=spark"},
    {"ThroughARing", "merge in --output=all.csv", {}, false, Input::batch, {.sign = opens_a_ring}},
};

const std::vector<Kind> compactions = {
    {"Copying", "compact in --output=out", {}, false, Input::tree},
    {"CopyingOverParts", "compact in --output=out --overwrite", old_parts, true, Input::tree},
};

const bool added = add_sweeps<Staged>("Split", splits) && add_sweeps<Staged>("Merge", merges) &&
                   add_sweeps<Staged>("Compact", compactions) &&
                   add_sweeps<Staged, Kind>("Gen", {{"Sample", "gen --rows=3 --output=sample.csv"}});

TEST(ManyPartsOfOneBlock, AreWrittenSideBySideAndFailInTheirOrder) {
  Jobs jobs;
  jobs.run("gen --rows=100 --output=t.csv --no-sync");
  const std::string split = "split t.csv --rows=1 --no-sync ";
  jobs.run(split + "--output=alone --threads=1");
  // The first part's write waits for that of another, which only a second thread can make.
  std::atomic<bool> has_overtaken = false;
  Intercept waiter([&](const io::Call& call) {
    if (call.op != io::Op::write) return io::Verdict{};
    if (call.path.ends_with("t_00000.csv")) has_overtaken.wait(false);
    has_overtaken = true;
    has_overtaken.notify_all();
    return io::Verdict{};
  });
  jobs.harness.faults = &waiter;
  jobs.run(split + "--output=out --threads=4");
  EXPECT_EQ(jobs.parts("out").size(), 100);
  EXPECT_EQ(jobs.parts("out"), jobs.parts("alone"));

  for (int first = 10; first < 100; ++first) {
    const std::string name = "t_000" + std::to_string(first) + ".csv";
    Intercept full([&](const io::Call& call) {
      return io::Verdict{call.op == io::Op::write && io::base_name(call.path) >= name ? ENOSPC : 0};
    });
    jobs.harness.faults = &full;
    ASSERT_TRUE(jobs.refuses(split + "--output=new --threads=4", Code::io, {name}));
  }
}

TEST(LargeInput, ThatChangesWhileItIsReadFailsTheJob) {
  for (const std::string emit : {"write", "splice"}) {
    for (const int change_bytes : {-1'000'000, 100}) {
      Jobs jobs;
      jobs.run("gen --rows=40k --output=t.csv --no-sync");
      std::atomic<int> reads = 0;
      Intercept meddler([&](const io::Call& call) {
        if (call.op == io::Op::read && call.size_bytes > 256 * io::KiB && ++reads == 2) {
          std::filesystem::resize_file("t.csv", std::filesystem::file_size("t.csv") + change_bytes);
        }
        return io::Verdict{};
      });
      jobs.harness.faults = &meddler;
      EXPECT_EQ(jobs.error_of("split t.csv --output=out --rows=10k --emit=" + emit).value().code(),
                Code::changed);
      EXPECT_EQ(jobs.files().size(), 1);
    }
  }
}

}  // namespace
}  // namespace cleave::test
