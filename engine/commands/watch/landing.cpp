#include "commands/watch/landing.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "io/text.h"

namespace cleave::engine {
namespace {

using Clock = std::chrono::steady_clock;
using FilesByName = std::unordered_map<std::string_view, const io::Entry*>;

// A --ready marker speaks for the files in its folder and below that are no newer than itself, so last
// night's marker does not release tonight's upload.
class Markers {
 public:
  Markers(const SourceTree& tree, const std::string& name) : tree_(tree), name_(name) {}

  bool cover(const io::Entry& file) {
    return file.modified_ns <= latest_ns(io::folder_of(tree_.name_of(file)));
  }

 private:
  int64_t latest_ns(std::string_view folder) {
    const std::string key(folder);
    if (const auto known = latest_ns_.find(key); known != latest_ns_.end()) return known->second;
    const auto marker = tree_.volume().stat(io::join_path(io::join_path(tree_.root(), folder), name_));
    const int64_t own = marker && !marker->is_folder ? marker->modified_ns : INT64_MIN;
    const std::string_view parent = io::folder_of(folder);
    return latest_ns_[key] = parent == folder ? own : std::max(own, latest_ns(parent));
  }

  const SourceTree& tree_;
  const std::string& name_;
  std::unordered_map<std::string, int64_t> latest_ns_;
};

// The names in the tree, whatever --include and --exclude say today.
std::unordered_set<std::string> list_names(const SourceTree& tree) {
  std::unordered_set<std::string> names;
  for (const io::Entry& file : tree.volume().list(tree.root(), {.refuses_broken_links = false}).files)
    names.emplace(tree.name_of(file));
  return names;
}

void record_presence_if_changed(Ledger& ledger, std::span<const io::Entry* const> present,
                                const FilesByName& gone) {
  const std::vector<io::Entry>& gone_before = ledger.state().gone;
  const auto is_gone = [&](const io::Entry& file) { return gone.contains(file.path); };
  if (gone.size() == gone_before.size() && std::ranges::all_of(gone_before, is_gone)) return;
  std::vector<io::Entry> now_taken;
  std::vector<io::Entry> now_gone;
  now_taken.reserve(present.size());
  now_gone.reserve(gone.size());
  for (const io::Entry* file : present) now_taken.push_back(*file);
  for (const auto& [name, file] : gone) now_gone.push_back(*file);
  ledger.record_presence(std::move(now_taken), std::move(now_gone));
}

}  // namespace

Arrivals find_arrivals(const SourceTree& tree, Ledger& ledger) {
  const WatchState& state = ledger.state();
  FilesByName missing;
  FilesByName gone;
  for (const io::Entry& file : state.taken) missing.emplace(file.path, &file);
  for (const io::Entry& file : state.gone) gone.emplace(file.path, &file);

  Arrivals arrivals;
  std::vector<const io::Entry*> present;
  for (io::Entry& file : tree.list(true)) {
    const std::string_view name = tree.name_of(file);
    if (const auto taken = missing.extract(name)) {
      present.push_back(taken.mapped());
      if (!taken.mapped()->same_content(file)) arrivals.changed.push_back(std::move(file));
    } else if (const auto back = gone.find(name); back != gone.end() && back->second->same_content(file)) {
      present.push_back(gone.extract(back).mapped());
    } else {
      arrivals.fresh.push_back(std::move(file));
    }
  }
  if (!missing.empty()) {
    const std::unordered_set<std::string> names = list_names(tree);
    for (const auto& [name, file] : missing) {
      if (names.contains(file->path)) {
        present.push_back(file);
      } else {
        gone.emplace(name, file);
      }
    }
  }
  record_presence_if_changed(ledger, present, gone);
  return arrivals;
}

Landing::Sighting Landing::sight(const Job& job, const io::Entry& file) const {
  const auto earlier = waiting_.find(file.path);
  if (earlier == waiting_.end()) {
    return {file, Clock::now(), has_looked_ ? std::min(job.settle_seconds, job.poll_seconds) : 0};
  }
  if (earlier->second.entry.same_content(file)) return earlier->second;
  return {file, Clock::now(), job.settle_seconds};
}

std::vector<io::Entry> Landing::choose(Run& run, const SourceTree& tree, std::vector<io::Entry> fresh) {
  const Job& job = run.job();
  Markers markers(tree, job.ready_marker);
  const auto has_landed = [&](const Sighting& seen) {
    if (!job.ready_marker.empty()) return markers.cover(seen.entry);
    const auto steady_seconds =
        static_cast<uint64_t>((Clock::now() - seen.steady_since) / std::chrono::seconds(1));
    return steady_seconds >= job.settle_seconds ||
           (steady_seconds >= seen.trial_seconds && has_settled(seen.entry, job.settle_seconds));
  };

  std::unordered_map<std::string, Sighting> waiting;
  PassedOver unfinished;
  PassedOver empty;
  PassedOver bad;
  PassedOver early;
  std::erase_if(fresh, [&](const io::Entry& file) {
    if (io::base_name(file.path) == job.ready_marker) return true;
    const Sighting& seen = waiting[file.path] = sight(job, file);
    PassedOver* reason = is_unfinished_upload(file) ? &unfinished
                         : file.size_bytes == 0     ? &empty
                         : seen.is_set_aside        ? &bad
                         : !has_landed(seen)        ? &early
                                                    : nullptr;
    if (reason != nullptr) reason->add(file);
    return reason != nullptr;
  });
  waiting_ = std::move(waiting);
  has_looked_ = true;

  unfinished.note(run, unfinished_reason);
  empty.note(run, "with no bytes yet");
  bad.note(run, "that could not be split");
  early.note(run, job.ready_marker.empty() ? unsettled_reason(job.settle_seconds)
                                           : fmt::format("newer than any {}, by --ready", job.ready_marker));
  pass_over_open_files(run, fresh);
  return fresh;
}

bool Landing::set_aside(const std::string& path) {
  const auto found = waiting_.find(path);
  return found != waiting_.end() && !std::exchange(found->second.is_set_aside, true);
}

}  // namespace cleave::engine
