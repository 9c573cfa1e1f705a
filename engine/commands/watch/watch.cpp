// watch: rounds of look, split and --then, each step recorded so that the next run goes on from it.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <unordered_set>
#include <utility>

#include "commands/commands.h"
#include "commands/compact/folder_tables.h"
#include "commands/watch/landing.h"
#include "io/commit.h"
#include "io/text.h"
#include "job/bad_inputs.h"
#include "paths.h"
#include "plural.h"

namespace cleave::engine {
namespace {

using Clock = std::chrono::steady_clock;

constexpr uint64_t longest_retry_seconds = 300;
constexpr std::chrono::milliseconds cancellation_check_interval{50};

Error changed_error(const io::Entry& file, size_t others) {
  return {Code::changed, file.path,
          "changed after it was split, and was not split again" +
              (others == 0 ? "" : fmt::format(" (nor were {} more)", others)),
          "remove it, and put the rows that are new in a file of another name"};
}

// Trying again would not help, or would harm another job.
bool is_fatal(const Error& error) {
  return error.code() == Code::usage || error.code() == Code::busy || error.code() == Code::cancelled;
}

class Watcher {
 public:
  explicit Watcher(Run& run) : run_(run), job_(run.job()), folder_(adopted(run, job_.output)) {
    const SourceTree tree(run, job_.output);
    if (tree.is_in_place()) {
      throw Error(Code::usage, folder_, "is the folder that is watched", "write somewhere else");
    }
    source_ = tree.canonical();
    lock_ = lock_output(run, folder_, "watch");
    ledger();
  }

  Report run_once() {
    Report report = look();
    if (!changed_.empty()) throw changed_error(changed_.front(), changed_.size() - 1);
    return report;
  }

  Report run_until_cancelled() {
    try {
      for (uint64_t pause_seconds = job_.poll_seconds;; pause(pause_seconds)) {
        const uint64_t longer =
            std::max(job_.poll_seconds, std::min(2 * pause_seconds, longest_retry_seconds));
        pause_seconds = look_and_carry_on() ? job_.poll_seconds : longer;
      }
    } catch (const Error& error) {
      if (error.code() != Code::cancelled) throw;
    }
    run_.tally().note("stopped after " + counted(rounds_, "round"));
    return total_;
  }

 private:
  Ledger& ledger() { return ledger_ ? *ledger_ : ledger_.emplace(run_, folder_, source_); }
  io::Volume& volume() { return run_.io().volume(folder_); }
  static std::string round_name(uint64_t number) { return fmt::format("round_{:05}", number); }
  std::string round_folder(uint64_t number) const { return io::join_path(folder_, round_name(number)); }

  io::Commit commit_of(uint64_t number, const std::string& id) {
    return io::Commit::with_id(run_.io(), round_folder(number), id);
  }

  void pause(uint64_t seconds) {
    const Clock::time_point started = Clock::now();
    while (static_cast<uint64_t>((Clock::now() - started) / std::chrono::seconds(1)) < seconds) {
      run_.io().check_cancelled();
      std::this_thread::sleep_for(cancellation_check_interval);
    }
  }

  // False where the same failure is likely next time.
  bool look_and_carry_on() {
    bool went_well = true;
    try {
      look();
    } catch (const Error& error) {
      if (is_fatal(error) || !job_.on_trouble) throw;
      went_well = false;
      ledger_.reset();  // A write that failed may have taken effect.
      job_.on_trouble(error);
    }
    report_changed_files();
    return went_well;
  }

  // Unreadable files are tried again at each look, since chmod changes neither size nor time.
  void report_bad_files(const std::vector<Error>& errors) {
    if (!errors.empty() && !job_.on_trouble) throw as_one_error(errors);
    std::unordered_set<std::string> unreadable;
    for (const Error& error : errors) {
      if (error.code() == Code::io) {
        unreadable.insert(error.path());
      } else {
        landing_.set_aside(error.path());
      }
      if (error.code() != Code::io || !told_unreadable_.contains(error.path())) job_.on_trouble(error);
    }
    told_unreadable_ = std::move(unreadable);
  }

  void report_changed_files() {
    std::unordered_set<std::string> told;
    for (const io::Entry& file : changed_) {
      if (!job_.on_trouble) throw changed_error(file, changed_.size() - 1);
      if (!told_changed_.contains(file.path)) job_.on_trouble(changed_error(file, 0));
      told.insert(file.path);
    }
    told_changed_ = std::move(told);
  }

  Report look() {
    const Clock::time_point started = Clock::now();
    ledger().require_untouched();
    resume();
    uint64_t number = ledger().state().next_round;
    while (volume().stat(round_folder(number))) ++number;

    // A round is a job of its own, with its own notes and progress.
    Job job = job_;
    job.output = round_folder(number);
    Run round(std::move(job), run_.harness());
    const SourceTree tree(round, job_.output);
    tree.require_apart(round_name(number));
    Arrivals arrivals = find_arrivals(tree, ledger());
    changed_ = std::move(arrivals.changed);
    std::vector<io::Entry> files = landing_.choose(round, tree, std::move(arrivals.fresh));

    Report report;
    if (files.empty()) {
      round.tally().note("found no new file to split");
    } else {
      split_round(round, tree, number, std::move(files), report);
    }
    round.describe(report);
    report.seconds = std::chrono::duration<double>(Clock::now() - started).count();
    if (!job_.once) report_bad_files(std::exchange(report.set_aside, {}));
    if (!report.parts.empty()) tell(report);
    run_command_if_owed();
    return report;
  }

  void split_round(Run& round, const SourceTree& tree, uint64_t number, std::vector<io::Entry> files,
                   Report& report) {
    Output output(round, Output::folder);
    output.set_earlier([&](const Table& table) { return find_earlier_round(round, table); });
    std::vector<FolderTable> folders(1);
    folders[0].inputs = std::make_shared<Inputs>(Inputs{.entries = std::move(files)});
    const std::vector<WrittenPart> parts =
        write_folders(round, folders, output, {.sets_aside = true}, report);
    if (folders.empty()) return;
    Lineage lineage;
    for (const io::Entry& file : folders[0].inputs->entries) lineage.sources.push_back(tree.named(file));
    if (parts.empty()) {
      tree.require_unchanged(lineage.sources);
      return ledger().take(lineage.sources);
    }
    for (const WrittenPart& part : io::is_url(folder_) ? parts : std::vector<WrittenPart>())
      lineage.parts.push_back({part.name, part.stored_bytes});
    const std::string id = io::new_commit_id();
    const io::Commit commit = commit_of(number, id);
    output.add_record(commit, id + '\n');
    output.commit(parts, report, [&](const std::vector<io::Receipt>&) {
      tree.require_unchanged(lineage.sources);
      const Table& table = *folders[0].table;
      ledger().begin_round(number, id, std::move(lineage),
                           table.has_text() ? std::optional(table.schema()) : std::nullopt);
    });
    ledger().record_published(!job_.then_command.empty());
    commit.forget();
    round.tally().note("published " + round_folder(number));
  }

  // A state of version 1 may not record the table's columns, but its last round may still be there to read.
  std::optional<EarlierParts> find_earlier_round(Run& round, const Table& table) {
    const WatchState& state = ledger().state();
    if (state.table) return EarlierParts{*state.table, "an earlier round"};
    if (state.next_round == 0 || !table.has_text()) return std::nullopt;
    return find_earlier_parts(round, table, round_folder(state.next_round - 1));
  }

  void tell(const Report& report) {
    ++rounds_;
    total_.rows += report.rows;
    total_.inputs += report.inputs;
    run_.tally().advance(report.rows, report.bytes_read, 0);
    if (job_.on_round) job_.on_round(report);
  }

  // Goes on with a round that an earlier run, or an earlier look, did not end.
  void resume() {
    const WatchState& state = ledger().state();
    if (state.round && state.round->phase != RoundPhase::then) {
      const OpenRound& round = *state.round;
      if (state.commit ? settle(round, *state.commit) : settle_version_1(round)) {
        ledger().record_published(!job_.then_command.empty());
      } else {
        ledger().end_round();
      }
    }
    if (state.commit && state.next_round != 0) commit_of(state.next_round - 1, *state.commit).forget();
    run_command_if_owed();
  }

  // A request to a store may land after its commit was taken back, so there the record is not proof enough.
  bool settle(const OpenRound& round, const std::string& id) {
    const io::Commit commit = commit_of(round.number, id);
    if (!commit.settle()) return false;
    const std::string folder = round_folder(round.number);
    const std::vector<io::Entry> parts = find_published(run_, folder, round.lineage);
    if (parts.size() == round.lineage.parts.size()) return true;
    take_back_parts(run_, folder, parts);
    commit.forget();
    return false;
  }

  // Such a round has no commit to ask. A local folder appeared in one rename, and a store's part by part.
  bool settle_version_1(const OpenRound& round) {
    const std::string folder = round_folder(round.number);
    volume().stage(folder, {});  // clears up, and syncs a rename that came just before a kill
    const auto is_whole = [&] {
      if (!io::is_url(folder)) return volume().stat(folder).has_value();
      return find_published(run_, folder, round.lineage).size() == round.lineage.parts.size() &&
             (job_.manifest.empty() || volume().stat(io::join_path(folder, job_.manifest)));
    };
    if (round.phase == RoundPhase::publish && is_whole()) return true;
    ledger().begin_undo();
    take_back_parts(run_, folder, find_published(run_, folder, round.lineage));
    return false;
  }

  void run_command_if_owed() {
    const std::optional<OpenRound>& round = ledger().state().round;
    if (!round) return;
    const std::string folder = round_folder(round->number);
    // The command may have been cut off after it removed the folder, and would then fail for ever.
    if (!volume().stat(folder)) {
      run_.tally().note("did not run --then again for " + folder + ", which is gone");
    } else if (job_.then_command.empty()) {
      throw Error(Code::usage, folder, "its --then command has not succeeded yet",
                  "pass --then again, or --then true to do without");
    } else {
      run_command(folder);
    }
    ledger().end_round();
  }

  void run_command(const std::string& folder) {
    try {
      io::run_command(run_.io(), job_.then_command, "DIR", folder);
    } catch (const Error& error) {
      if (error.code() != Code::command) throw;
      throw Error(Code::command, folder, "--then: " + error.cause(), "it runs again before the next round")
          .with_exit_status(error.exit_status());
    }
  }

  Run& run_;
  const Job& job_;
  std::string folder_;
  std::string source_;
  std::shared_ptr<void> lock_;
  std::optional<Ledger> ledger_;
  Landing landing_;
  std::vector<io::Entry> changed_;  // as of the latest look
  std::unordered_set<std::string> told_changed_;
  std::unordered_set<std::string> told_unreadable_;
  uint64_t rounds_ = 0;
  Report total_;  // without the parts, which would grow for ever
};

}  // namespace

Report watch(Run& run) {
  Watcher watcher(run);
  return run.job().once ? watcher.run_once() : watcher.run_until_cancelled();
}

}  // namespace cleave::engine
