// Work that takes several commits. Wherever it stops, running the rest leaves each row there exactly once.
#include "scene.h"
#include "support/errors.h"
#include "support/faults.h"

namespace cleave::test {
namespace {

struct PlanKind {
  std::string name;
  size_t step = 0;  // the one that is swept
  std::string flags;
  Files before;
};

// Two scans and two writers lie between them.
constexpr size_t plan_step = 0;
constexpr size_t commit_step = 5;

class Planned final : public Scene {
 public:
  explicit Planned(const PlanKind& kind) : Scene(Input::untidy, kind.before), kind_(kind), before_(output()) {
    jobs_.harness = {};
    for (size_t step = 0; step < kind.step; ++step) run_line(line_of(step));
  }

  void run(io::Faults* faults, unsigned threads) override { run_line(line_of(kind_.step), faults, threads); }

  void expect_complete() override { finish_from(kind_.step + 1, true); }

  void expect_failed(const Error& error) override {
    // A commit may fail to leave word of its success.
    if (!are_parts_published()) {
      EXPECT_EQ(output(), before_) << error.what();
    }
    finish_from(kind_.step, true);
  }

  void expect_recovery(const Ending& ending) override {
    const bool is_in_steps = kind_.step == commit_step && !kind_.before.empty();
    EXPECT_TRUE(is_in_steps || output() == before_ || are_parts_published())
        << testing::PrintToString(state());
    finish_from(kind_.step + (ending.succeeded ? 1 : 0), false);
  }

 private:
  std::string split_line() const { return "split in --output=out --rows=2 " + kind_.flags; }

  std::string line_of(size_t step) const {
    if (step == plan_step) return split_line() + " --plan=plan --tasks=2";
    return step == commit_step ? "commit plan" : "task plan " + std::to_string(step - 1);
  }

  Files output() const { return without(state(), {"plan", ".cleave-"}); }

  // A manifest outside the output follows in a second commit.
  bool are_parts_published() const {
    const Files shown = output();
    Files parts = after();
    parts.erase("list");
    return kind_.step == commit_step && (shown == after() || shown == parts);
  }

  // What one machine makes.
  const Files& after() const {
    static std::map<std::string, Files> known;
    if (!known.contains(kind_.name)) {
      Planned alone({.flags = kind_.flags, .before = kind_.before});
      alone.run_line(split_line());
      known[kind_.name] = alone.output();
    }
    return known[kind_.name];
  }

  void finish_from(size_t step, bool could_clear_up) {
    for (; step <= commit_step; ++step) EXPECT_NO_THROW(run_line(line_of(step)));
    EXPECT_EQ(output(), after());
    // Ordinary staging goes with the next job, but only the plan's own commit clears the plan's.
    const Files left = state();
    EXPECT_EQ(without(left, {could_clear_up ? ".cleave-" : "-plan-"}), left);
  }

  const PlanKind kind_;
  const Files before_;
};

const Files neighbours = {{"out/part_00000.csv", "id,t\n0,old\n"}, {"out/other", "kept"}};

const bool added_plans =
    add_sweeps<Planned, PlanKind>("Plan", {{"New", plan_step}}) &&
    add_sweeps<Planned, PlanKind>(
        "Task", {{"Scanning", 1}, {"Writing", 3}, {"WritingAmongOtherFiles", 4, "--append", neighbours}}) &&
    add_sweeps<Planned, PlanKind>("Commit", {{"WithAManifestOutside", commit_step, "--manifest=list"},
                                             {"AmongOtherFilesWithAManifest", commit_step,
                                              "--append --manifest=out/_list", neighbours}});

// A command that is simply run again.
struct RerunKind {
  std::string name;
  std::string command;
  Files after;
  std::string loaded;  // what --then leaves in the log
  bool has_leftovers = false;
};

class Rerun final : public Scene {
 public:
  explicit Rerun(const RerunKind& kind) : Scene(Input::tree, {}), kind_(kind), job_(job_of(kind.command)) {
    log_.put("loaded", "");
    if (!kind.loaded.empty()) job_.then_command = "cd \"$DIR\" && echo *.csv >" + log_.path("loaded");
    if (kind.has_leftovers) change_sources_after_publication();
  }

  void run(io::Faults* faults, unsigned threads) override {
    job_.tuning.threads = threads;
    engine::run_job(job_, {.faults = faults});
  }

  void expect_complete() override { expect_after(without(state(), {".cleave-watch-state"})); }

  void expect_failed(const Error&) override {
    EXPECT_EQ(without(state(), {".cleave-staging"}), state());
    run(nullptr, 1);
    expect_complete();
  }

  void expect_recovery(const Ending& ending) override {
    if (ending.succeeded) expect_after(without(state(), {".cleave-"}));
    run(nullptr, 1);
    expect_complete();
  }

 private:
  void change_sources_after_publication() {
    Intercept meddler([&](const io::Call& call) {
      if (call.op == io::Op::rename && call.path == "in/3.csv") {
        std::filesystem::rename("in/4.csv", "in/renamed.csv");
        std::ofstream("in/3.csv", std::ios::app) << "5\n";
      }
      return io::Verdict{};
    });
    run(&meddler, 1);
  }

  void expect_after(Files files) const {
    std::erase_if(files, [&](const auto& file) {
      return file.first.ends_with('/') || (job_.command == Command::watch && file.first.starts_with("in/"));
    });
    EXPECT_EQ(files, kind_.after);
    EXPECT_EQ(log_.get("loaded"), kind_.loaded);
  }

  const RerunKind kind_;
  Job job_;
  const Scratch log_;  // outside the tree, since a power cut does not take a load back
};

const std::vector<RerunKind> compactions = {
    {"Moving",
     "compact in --output=out --delete-source",
     {{"out/a/part_00000.csv", "id\n1\n2\n"}, {"out/part_00000.csv", "id\n3\n4\n"}}},
    {"WithLeftovers",
     "compact in --output=out --delete-source --settle=0",
     {{"out/a/part_00000.csv", "id\n1\n2\n"},
      {"out/part_00000.csv", "id\n3\n4\n"},
      {"out/part_00001.csv", "id\n5\n"}},
     "",
     true},
    {"InPlace",
     "compact in --output=in --delete-source",
     {{"in/a/part_00000.csv", "id\n1\n2\n"}, {"in/part_00000.csv", "id\n3\n4\n"}}},
};

const std::vector<RerunKind> watches = {
    {"Loading",
     "watch in --output=out --rows=2 --once",
     {{"out/round_00000/part_00000.csv", "id\n3\n4\n"}, {"out/round_00000/part_00001.csv", "id\n1\n2\n"}},
     "part_00000.csv part_00001.csv\n"},
};

const bool added_reruns = add_sweeps<Rerun>("Compact", compactions) && add_sweeps<Rerun>("Watch", watches);

}  // namespace
}  // namespace cleave::test
