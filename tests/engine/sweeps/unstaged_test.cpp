// Output that cannot be taken back. A job fails, or else every byte is right.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "scene.h"

namespace cleave::test {
namespace {

// While it lives, standard output goes to a shell command.
class Piped {
 public:
  explicit Piped(const std::string& command) : reader_(::popen(command.c_str(), "we")) {
    std::fflush(stdout);
    ::dup2(::fileno(reader_), STDOUT_FILENO);
  }
  Piped(const Piped&) = delete;
  Piped& operator=(const Piped&) = delete;
  ~Piped() {
    ::dup2(saved_, STDOUT_FILENO);
    ::close(saved_);
    ::pclose(reader_);
  }

 private:
  int saved_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  FILE* reader_;
};

class EveryNRecords final : public PieceRule {
 public:
  explicit EveryNRecords(uint64_t records) : records_(records) {}
  std::optional<size_t> find_cut(const Stretch& stretch) override {
    return stretch.nth_end(records_ - stretch.piece_records);
  }

 private:
  uint64_t records_;
};

struct Kind {
  std::string name;
  std::string command;  // or else:
  PieceJob pieces;
  Input input = Input::untidy;
  bool prints = false;
  SweepOptions options;
};

class Unstaged final : public Scene {
 public:
  // A longer file from an earlier run is in the way.
  explicit Unstaged(const Kind& kind)
      : Scene(kind.input, kind.pieces.name ? Files{{"x0", std::string(99, 'x')}} : Files{}), kind_(kind) {}

  void run(io::Faults* faults, unsigned threads) override {
    std::optional<Piped> output;
    if (kind_.prints) output.emplace("exec cat >printed");
    if (!kind_.command.empty()) return run_line(kind_.command, faults, threads);
    PieceJob job = kind_.pieces;
    job.tuning.threads = threads;
    engine::run_piece_job(job, harness_with(faults));
  }

  void expect_complete() override {
    EXPECT_TRUE(jobs_.files() == after()) << testing::PrintToString(state());
  }

  // A stream ends early, but has no wrong byte. A file that is written in place may have holes.
  void expect_failed(const Error&) override {
    for (const auto& [name, bytes] : jobs_.files()) {
      ASSERT_TRUE(after().contains(name)) << name;
      EXPECT_TRUE(kind_.pieces.name || after().at(name).starts_with(bytes)) << name;
    }
  }

  void expect_recovery(const Ending& ending) override {
    if (ending.error) {
      expect_failed(*ending.error);
      run(nullptr, 1);
    }
    expect_complete();
  }

 private:
  const Files& after() const {
    static std::map<std::string, Files> known;
    if (!known.contains(kind_.name)) {
      Unstaged undisturbed(kind_);
      undisturbed.run(nullptr, 1);
      known[kind_.name] = undisturbed.jobs_.files();
    }
    return known[kind_.name];
  }

  const Kind kind_;
};

bool add(const std::string& command, std::vector<Kind> kinds) {
  for (Kind& kind : kinds) {
    if (kind.input >= Input::large) kind.options = for_large_input();
    kind.options.is_durable = false;
  }
  return add_sweeps<Unstaged>(command, kinds);
}

std::string piece_name(uint64_t piece) { return "x" + std::to_string(piece); }
std::shared_ptr<PieceRule> every(uint64_t records) { return std::make_shared<EveryNRecords>(records); }

// What cleave-split runs.
const std::vector<Kind> piece_jobs = {
    {"Lines", "", {.input = "in/1.csv", .rule = every(2), .name = piece_name}},
    {"Csv",
     "",
     {.input = "in/1.csv", .framing = PieceJob::Framing::csv, .rule = every(2), .name = piece_name}},
    {"RoundRobin", "", {.input = "in/1.csv", .round_robin = 3, .name = piece_name}},
    {"Filtered",
     "",
     {.input = "in/1.csv", .rule = every(3), .name = piece_name, .filter = "exec cat >$FILE"}},
    {"OnePrinted",
     "",
     {.input = "in/1.csv", .rule = every(2), .only_piece = 1, .descriptor = STDOUT_FILENO},
     Input::untidy,
     true},
    {"Large", "", {.input = "t.csv", .rule = every(7000), .name = piece_name}, Input::large},
    {"Spliced",
     "",
     {.input = "t.csv", .rule = every(7000), .name = piece_name, .tuning = {.emit = Tuning::Emit::splice}},
     Input::large},
};

const bool added =
    add("Split", {{"ThroughAFilter", "split in --rows=3 --filter=cat>$FILE"},
                  {"LargeThroughAFilter", "split t.csv --rows=7k --filter=cat>$FILE", {}, Input::large}}) &&
    add("Merge", {{"Printed", "merge in", {}, Input::untidy, true},
                  {"FromACommand", "merge --from=cat<in/1.csv", {}, Input::untidy, true},
                  {"LargePrinted", "merge t.csv", {}, Input::large, true}}) &&
    add("Gen", {{"PrintedSample", "gen --rows=3", {}, Input::untidy, true}}) && add("Pieces", piece_jobs);

}  // namespace
}  // namespace cleave::test
