#include "job/plan/files.h"

#include <fmt/core.h>

#include <chrono>
#include <thread>
#include <unordered_map>

#include "io/commit.h"
#include "io/text.h"
#include "io/volume.h"
#include "job/plan/documents.h"

namespace cleave::engine {
namespace {

constexpr std::string_view committed_name = "committed";

std::string result_name(size_t task) { return fmt::format("task-{}.json", task); }

void put(Run& run, const std::string& path, std::string_view bytes, bool sync, bool replaces) {
  const std::vector<std::string> name = {std::string(io::base_name(path))};
  const auto destination = run.io().volume(path).stage(path, {.single_file = true, .sync = sync});
  io::stage_text(*destination, name[0], bytes);
  destination->publish(destination->finish(), std::span(name).first(replaces ? 1 : 0));
}

// False where the file is already there.
bool put_first(Run& run, const std::string& path, std::string_view bytes, bool sync) {
  // A rival holds the file's lock only while it writes these few bytes. A store has no lock.
  constexpr std::chrono::milliseconds pause{20};
  constexpr int most_tries = 3000;
  for (int tries = 1;; ++tries) {
    try {
      put(run, path, bytes, sync, false);
      return true;
    } catch (const Error& error) {
      if (error.code() == Code::exists) return false;
      if (error.code() != Code::busy || tries == most_tries) throw;
    }
    run.io().check_cancelled();
    std::this_thread::sleep_for(pause);
  }
}

// Any file may be named as a plan, however large, so its first bytes are looked at first.
Plan read_plan(Run& run, const io::Entry& entry) {
  const auto starts_like_a_plan = [&] {
    constexpr std::string_view opening = "{";
    Cursor cursor(io::open_source(run.io(), std::span(&entry, 1), {.peek = true}));
    return cursor.next_input() && cursor.peek(opening.size()).bytes == opening;
  };
  constexpr uint64_t most_bytes = uint64_t{2} << 30;
  const bool may_be_plan = !entry.is_folder && entry.size_bytes < most_bytes && starts_like_a_plan();
  return from_text<Plan>(may_be_plan ? read_whole(run, entry) : "", entry.path);
}

// As in "3, 7-9".
std::string as_ranges(const std::vector<size_t>& numbers) {
  constexpr size_t most_bytes = 200;
  std::string text;
  for (size_t begin = 0, end = 1; begin < numbers.size(); begin = end++) {
    if (text.size() > most_bytes) return text + ", ...";
    while (end < numbers.size() && numbers[end] == numbers[end - 1] + 1) ++end;
    text += fmt::format("{}{}", begin == 0 ? "" : ", ", numbers[begin]);
    if (end - begin > 1) text += fmt::format("-{}", numbers[end - 1]);
  }
  return text;
}

std::string describe_unfinished(const std::vector<size_t>& tasks) {
  return tasks.size() == 1 ? fmt::format("task {} has not finished", tasks.front())
                           : fmt::format("tasks {} have not finished", as_ranges(tasks));
}

}  // namespace

void store_plan(Run& run, const std::string& path, const Plan& plan) {
  const std::optional<io::Entry> old = run.io().volume(path).stat(path);
  try {
    if (old) read_plan(run, *old);
  } catch (const Error& error) {
    if (error.code() != Code::bad_data) throw;
    throw Error(Code::exists, path, "already exists, and is not a plan that can be read",
                "give --plan another name");
  }
  put(run, path, to_text(plan), plan.job.sync, old.has_value());
}

Plan load_plan(Run& run, const std::string& path) {
  io::Volume& volume = run.io().volume(path);
  const std::string adopted = volume.adopt(path);
  const std::optional<io::Entry> entry = volume.stat(adopted);
  if (!entry) throw Error(Code::not_found, adopted, "no such plan", "cleave split --plan makes one");
  return read_plan(run, *entry);
}

std::string WorkFolder::path_of(std::string_view name) const {
  return io::join_path(plan_.work_folder, name);
}

bool WorkFolder::holds(std::string_view name) const {
  return run_.io().volume(plan_.work_folder).stat(path_of(name)).has_value();
}

bool WorkFolder::is_done(size_t task) const { return holds(result_name(task)); }

bool WorkFolder::store(size_t task, const std::string& result) const {
  return put_first(run_, path_of(result_name(task)), result, plan_.job.sync);
}

template <class Document>
std::vector<Document> WorkFolder::results(size_t first_task, const char* advice) const {
  std::unordered_map<std::string, io::Entry> found;
  for (const io::Entry& entry :
       run_.io().volume(plan_.work_folder).list(plan_.work_folder, {.depth = 1}).files)
    found.emplace(entry.path, entry);
  std::vector<io::Entry> entries;
  std::vector<size_t> missing;
  for (size_t task = first_task; task < first_task + plan_.slices(); ++task) {
    const auto entry = found.find(path_of(result_name(task)));
    if (entry == found.end()) {
      missing.push_back(task);
    } else {
      entries.push_back(entry->second);
    }
  }
  if (!missing.empty()) throw Error(Code::not_found, "", describe_unfinished(missing), advice);
  std::vector<Document> documents;
  Cursor cursor(io::open_source(run_.io(), entries));
  while (const std::optional<size_t> index = cursor.next_input())
    documents.push_back(from_text<Document>(cursor.peek(SIZE_MAX - 1).bytes, entries[*index].path));
  return documents;
}

std::vector<SliceSummary> WorkFolder::summaries() const {
  if (!plan_.scans) return {};
  return results<SliceSummary>(0, "the scan round must be done first; run cleave task for each");
}

std::vector<TaskReceipt> WorkFolder::receipts() const {
  // Where the scans are unfinished too, theirs is the error to give.
  if (plan_.scans && !is_done(plan_.first_writer())) summaries();
  return results<TaskReceipt>(plan_.first_writer(),
                              "nothing was published; run cleave task for each, then commit");
}

bool WorkFolder::is_committed() const { return holds(committed_name); }

void WorkFolder::note_committed() const {
  put_first(run_, path_of(committed_name), plan_.id + '\n', plan_.job.sync);
}

}  // namespace cleave::engine
