// Every kind of publication meets a failure, a kill and a power cut at each of its calls.
#include <gtest/gtest.h>

#include <cerrno>
#include <set>

#include "job.h"
#include "support/faults.h"
#include "support/faults_power_cut.h"
#include "support/sweep.h"

namespace cleave::test {
namespace {

struct Kind {
  std::string name;
  std::string output;
  Files before;  // below the scratch folder
  Files parts;
  Names replaced;
  bool single_file = false;
  bool in_steps = false;
  bool plain_renames = false;  // as on NFS
  bool planned = false;
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

std::vector<Kind> kinds() {
  const Files parts{{"a", "new a"}, {"k=1/b", "new b"}};
  const Files old{{"out/a", "old a"}, {"out/k=2/c", "old c"}};
  Files shared = old;
  shared["out/other"] = "not ours";
  std::vector<Kind> all{
      {"NewFolder", "out", {}, parts},
      {"NewParents", "x/y/out", {}, parts},
      {"NewFile", "f", {}, {{"f", "new"}}, {}, true},
      {"ReplacedFile", "f", {{"f", "old"}}, {{"f", "new"}}, {"f"}, true},
      {"OneMorePart", "out", old, {{"d", "new d"}}},
      {"WholeFolder", "out", old, parts, {"a", "k=2/c"}},
      {"Append", "out", old, {{"d", "new d"}, {"k=1/b", "new b"}}, {}, false, true},
      {"AmongOtherFiles", "out", shared, parts, {"a", "k=2/c"}, false, true},
      {"WholeFolderWithPlainRenames", "out", old, parts, {"a", "k=2/c"}, false, true, true},
  };
  for (const size_t index : {0, 3, 5, 7}) {
    Kind planned = all[index];
    planned.name += "ByPlan";
    planned.planned = true;
    all.push_back(planned);
  }
  return all;
}

// Refuses exchanges, and passes every other call on.
class WithoutExchange final : public io::Faults {
 public:
  explicit WithoutExchange(io::Faults* next) : next_(next) {}
  io::Verdict before(const io::Call& call) override {
    if (call.op == io::Op::exchange) return {EINVAL};
    return next_ != nullptr ? next_->before(call) : io::Verdict{};
  }

 private:
  io::Faults* next_;
};

Files without(Files files, std::string_view word) {
  std::erase_if(files, [&](const auto& file) { return file.first.find(word) != std::string::npos; });
  return files;
}

// Leaves out staging, and the empty folders that a job which was stopped could not take away.
Files visible(const Files& files) {
  Files shown = without(files, ".cleave-staging");
  for (const char* folder : {"x/", "x/y/", "out/k=2/"}) shown.erase(folder);
  return shown;
}

class Publishing final : public Trial {
 public:
  explicit Publishing(const Kind& kind) : kind_(kind), after_(kind.before) {
    for (const auto& [name, bytes] : kind.before) scratch.put(name, bytes);
    const std::string folder = kind.single_file ? "" : kind.output + "/";
    for (const std::string& name : kind.replaced) after_.erase(folder + name);
    for (const auto& [name, bytes] : kind.parts) after_[folder + name] = bytes;
    if (kind.planned) receipts_ = Job(scratch.path(kind.output), options()).stage(kind.parts);
    start_ = scratch.files();
  }

  const Scratch& tree() const override { return scratch; }

  void run(io::Faults* faults, unsigned) override {
    WithoutExchange limited(faults);
    const Job job(scratch.path(kind_.output), options(), kind_.plain_renames ? &limited : faults);
    job->publish(kind_.planned ? receipts_ : job.stage(kind_.parts), kind_.replaced);
  }

  void recover(io::Faults* faults = nullptr) const {
    const Job next(scratch.path(kind_.output), {.single_file = kind_.single_file}, faults);
  }

  void expect_complete() override { EXPECT_EQ(scratch.files(), after_); }

  void expect_failed(const Error& error) override {
    if (!says(error, "all of it was published")) {
      EXPECT_EQ(scratch.files(), start_);
      return;
    }
    if (kind_.planned) run(nullptr, 1);
    expect_complete();
  }

  void expect_recovery(const Ending& ending) override {
    EXPECT_TRUE(!ending.error || looks_old() || says(ending.error, "published"));
    EXPECT_TRUE(kind_.in_steps || looks_old() || looks_new()) << testing::PrintToString(scratch.files());
    recover();
    if (!looks_new()) {
      EXPECT_FALSE(ending.succeeded);
      EXPECT_EQ(visible(scratch.files()), kind_.before);
      run(nullptr, 1);
    }
    EXPECT_EQ(kind_.planned ? without(scratch.files(), "-plan-") : scratch.files(), after_);
  }

  Scratch scratch;

 private:
  bool looks_old() const { return visible(scratch.files()) == kind_.before; }
  bool looks_new() const { return visible(scratch.files()) == after_; }

  io::StageOptions options() const {
    return {.single_file = kind_.single_file, .plan = kind_.planned ? "p1" : ""};
  }

  const Kind kind_;
  Files start_;
  Files after_;
  std::vector<io::Receipt> receipts_;
};

const bool added = add_sweeps<Publishing>("Publication", kinds());

// The disk dies at the commit point of steps, so recovery has the most to undo.
void stop_before_commit(Trial& trial) {
  std::atomic<bool> dead = false;
  Intercept disk([&](const io::Call& call) {
    if (call.op == io::Op::exchange || call.target.ends_with("/done")) dead = true;
    return io::Verdict{dead ? EIO : 0};
  });
  error_of([&] { trial.run(&disk, 1); });
}

class RecoverySweep : public testing::TestWithParam<Kind> {};

TEST_P(RecoverySweep, RecoveryCanItselfBeKilled) {
  size_t n = 0;
  for (; !HasFailure(); ++n) {
    SCOPED_TRACE(n);
    Publishing trial(GetParam());
    stop_before_commit(trial);
    if (!crash_at(n, [&](io::Faults& faults) { trial.recover(&faults); })) break;
    trial.expect_recovery({});
  }
  RecordProperty("kills", static_cast<int>(n));
}

TEST_P(RecoverySweep, RecoveryCanItselfMeetAPowerCut) {
  Publishing trial(GetParam());
  stop_before_commit(trial);
  PowerCuts cuts(trial.scratch);
  trial.recover(&cuts);
  const size_t states = cuts.replay([&](const PowerCuts::Cut&) {
    if (HasFailure()) return;
    SCOPED_TRACE(testing::PrintToString(trial.scratch.files()));
    trial.expect_recovery({});
  });
  RecordProperty("power_cuts", static_cast<int>(states));
}

INSTANTIATE_TEST_SUITE_P(Publication, RecoverySweep, testing::ValuesIn(kinds()),
                         testing::PrintToStringParamName());

TEST(PowerCuts, CatchAJobThatDoesNotSync) {
  const Scratch scratch;
  PowerCuts cuts(scratch);
  Job(scratch.path("out"), {.sync = false}, &cuts).publish({{"a", "bytes"}});
  std::set<Files> outcomes;
  cuts.replay([&](const PowerCuts::Cut& cut) {
    if (cut.after_end) outcomes.insert(scratch.files("out"));
  });
  EXPECT_TRUE(outcomes.contains({}));
  EXPECT_TRUE(outcomes.contains({{"a", ""}}));
  EXPECT_TRUE(outcomes.contains({{"a", "bytes"}}));
}

TEST(PowerCuts, SpareAPlansReceipts) {
  const Scratch scratch;
  const io::StageOptions plan{.plan = "p1"};
  PowerCuts cuts(scratch);
  const auto receipts = Job(scratch.path("x/out"), plan, &cuts).stage({{"a", "1"}, {"b", "2"}});
  cuts.replay([&](const PowerCuts::Cut& cut) {
    if (!cut.after_end) return;
    Job(scratch.path("x/out"), plan)->publish(receipts, {});
    EXPECT_EQ(scratch.files(), (Files{{"x/out/a", "1"}, {"x/out/b", "2"}}));
  });
}

TEST(PowerCuts, NeverBringBackARemovedSource) {
  const Scratch scratch;
  scratch.put("in/a", "1");
  scratch.put("in/b/c", "2");
  PowerCuts cuts(scratch);
  io::Context context({.faults = &cuts});
  io::Volume& volume = context.volume("");
  volume.remove_unchanged(volume.list(scratch.path("in"), {.details = true}).files);
  cuts.replay([&](const PowerCuts::Cut& cut) {
    EXPECT_TRUE(!cut.after_end || scratch.files() == (Files{{"in/b/", ""}}));
  });
}

}  // namespace
}  // namespace cleave::test
