#include "commands/compact/removal/source_removal.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "commands/compact/removal/remove_sources.h"
#include "commands/compact/removal/resume.h"
#include "io/commit.h"
#include "io/removal.h"
#include "io/text.h"
#include "plural.h"

namespace cleave::engine {
namespace {

constexpr const char* journal_name = ".cleave-compact-journal";
constexpr const char* undo_mark_name = ".cleave-compact-undo";

// A journal of version 1 may list files behind links, which listings no longer show.
std::optional<std::string> first_changed(const SourceTree& tree, std::span<const io::Entry> sources) {
  const std::vector<std::string> unlisted = tree.find_changed(sources);
  auto next = unlisted.begin();
  for (const io::Entry& source : sources) {
    if (next == unlisted.end() || *next != tree.located(source).path) continue;
    const std::optional<io::Entry> now = tree.volume().stat(*next);
    if (!now || !now->same_content(source)) return *next;
    ++next;
  }
  return std::nullopt;
}

}  // namespace

SourceRemoval::SourceRemoval(Run& run, const SourceTree& tree, const std::string& folder)
    : run_(run),
      tree_(tree),
      folder_(folder),
      is_dry_(run.job().dry_run),
      lock_(is_dry_ ? nullptr : lock_output(run, folder, "compact")),
      commit_(run.io(), folder, journal_name),
      was_committed_(!is_dry_ && commit_.find_record() && commit_.settle()),
      journal_(run, io::join_path(folder, journal_name)),
      undo_mark_(run, io::join_path(folder, undo_mark_name)),
      leftovers_(run, folder, source_name()),
      checksums_(run) {}

void SourceRemoval::recover() {
  const bool has_leftovers = leftovers_.load();
  if (is_dry_) return require_no_journal(run_, folder_);
  undo_mark_.exists();
  const std::optional<std::string> text = journal_.read();
  if (text && !was_committed_)
    throw Error(Code::busy, folder_, "another job is committing there",
                "run one job at a time on this output");
  if (text || has_leftovers) {
    for (const StateFile* file : {&journal_, &undo_mark_}) file->clear_up();
    leftovers_.clear_up();
  }
  if (text) {
    const CompactJournal journal = parse_compact_journal(*text, journal_.path());
    if (journal.source != source_name()) {
      throw Error(Code::busy, journal_.path(),
                  "is from an unfinished run on " + (journal.source.empty() ? folder_ : journal.source),
                  "compact that folder again with --delete-source first");
    }
    if (take_back_if_partial(journal)) {
      journal_.remove();
    } else {
      finish(journal, " of an interrupted run");
    }
  }
  undo_mark_.remove();
  leftovers_.remove_if_empty();
}

// No source may go while a part is missing. Somebody may have removed one since the commit, and on a store a
// journal of version 1 was published before its parts.
bool SourceRemoval::take_back_if_partial(const CompactJournal& journal) {
  const Lineage& lineage = journal.lineage;
  if (find_published(run_, folder_, lineage).size() == lineage.parts.size()) return false;
  // The job that wrote the journal may be alive. It looks for the mark after its last part, and we look for
  // its parts after the mark, so its sources and its parts never both go.
  undo_mark_.write("cleave is taking back the parts that its journal lists\n");
  const std::vector<io::Entry> published = find_published(run_, folder_, lineage);
  if (published.size() == lineage.parts.size()) return false;

  io::open_removal(run_.io(), tree_.root(), journal.job)->restore(lineage.sources);
  // Once the removal has begun, the leftovers count on these parts.
  const bool had_begun = leftovers_.job() == journal.job;
  if (const std::optional<std::string> changed = first_changed(tree_, lineage.sources);
      changed || had_begun) {
    throw Error(
        Code::changed, journal_.path(),
        fmt::format("an interrupted run can be neither finished nor undone: {} of its {} parts are "
                    "missing, and {}",
                    lineage.parts.size() - published.size(), lineage.parts.size(),
                    changed ? *changed + " is gone or has changed" : "it had begun to remove its sources"),
        "put the parts back; or keep each row once, by the lists in this file, and remove it");
  }
  journal_.require_untouched();
  take_back_parts(run_, folder_, published);
  run_.tally().note(fmt::format("took back an interrupted run, of whose {} parts {} were there",
                                lineage.parts.size(), published.size()));
  return true;
}

void SourceRemoval::choose(std::vector<io::Entry>& files) {
  pass_over_open_files(run_, files);
  resume_leftovers(files);
  drop_hard_links(files);
  if (!tree_.is_in_place()) return;
  for (io::Entry& file : files) file.is_earlier_part = is_named_as_part(file.path, run_.job().name_template);
}

void SourceRemoval::resume_leftovers(std::vector<io::Entry>& files) {
  // A journal replaces the leftovers that it names, so their present names are stored first.
  if (leftovers_.find_again(tree_) && !is_dry_) {
    leftovers_.save(leftovers_.job());
    leftovers_.remove_if_empty();
  }
  std::vector<io::Entry> with_rows;
  std::vector<io::Entry> fully_published;
  for (io::Entry& file : files) {
    if (const Leftover* leftover = leftovers_.find(tree_.name_of(file))) {
      const auto rest = find_new_rows(run_, file, *leftover);
      if (const auto* error = std::get_if<Error>(&rest)) set_aside_.push_back(*error);
      if (std::holds_alternative<NoNewRows>(rest)) fully_published.push_back(tree_.named(file));
      if (!std::holds_alternative<uint64_t>(rest)) continue;
      file.resume_offset = std::get<uint64_t>(rest);
      run_.tally().note(
          fmt::format("left out the rows in the first {} bytes of {}, which an earlier run published",
                      leftover->file.size_bytes, file.path));
    }
    with_rows.push_back(std::move(file));
  }
  files = std::move(with_rows);
  if (fully_published.empty()) return;
  const CompactJournal journal = journal_for(std::move(fully_published));
  tree_.require_unchanged(journal.lineage.sources);
  if (!is_dry_) journal_.write(to_text(journal));
  finish(journal, " whose rows an earlier run published");
}

// Hard links in one folder would put the same rows into one table twice.
void SourceRemoval::drop_hard_links(std::vector<io::Entry>& files) {
  std::unordered_map<std::string, std::string> first_names;
  PassedOver second;
  std::erase_if(files, [&](const io::Entry& file) {
    if (!has_inode(file)) return false;
    const auto [first, is_new] =
        first_names.emplace(io::join_path(io::folder_of(file.path), file.version), tree_.name_of(file));
    if (is_new) return false;
    hard_links_.emplace(first->second, tree_.named(file));
    second.add(file);
    return true;
  });
  second.note(run_, "with the same inode as another in its folder, which is read once");
}

CompactJournal SourceRemoval::journal_for(std::vector<io::Entry> sources) {
  CompactJournal journal{source_name(), io::new_commit_id()};
  for (size_t at = 0, count = sources.size(); at < count; ++at) {
    for (auto [name, end] = hard_links_.equal_range(sources[at].path); name != end; ++name) {
      sources.push_back(name->second);
    }
  }
  for (io::Entry& source : sources) source = tree_.located(std::move(source));
  if (!is_dry_) journal.checksums = checksums_.of(sources);
  for (io::Entry& source : sources) source = tree_.named(std::move(source));
  journal.lineage.sources = std::move(sources);
  return journal;
}

void SourceRemoval::commit(Output& output, std::span<const WrittenPart> parts, std::vector<io::Entry> sources,
                           Report& report) {
  CompactJournal journal = journal_for(std::move(sources));
  if (is_dry_) {
    output.commit(parts, report);
    return finish(journal, "");
  }
  for (const WrittenPart& part : parts) journal.lineage.parts.push_back({part.name, part.stored_bytes});
  const std::string text = to_text(journal);
  output.add_record(commit_, text);
  output.commit(parts, report, [&](std::vector<io::Receipt>& receipts) {
    tree_.require_unchanged(journal.lineage.sources);
    std::stable_partition(receipts.begin(), receipts.end(),
                          [](const io::Receipt& file) { return file.name == journal_name; });
  });
  if (undo_mark_.exists() || journal_.read() != text) {
    throw Error(Code::busy, folder_, "another job has taken this one over, so it removed no source",
                "a store has no lock: run one job at a time there, and check for parts that were made twice");
  }
  finish(journal, "");
}

// Removes the sources of a published journal, and then the journal.
void SourceRemoval::finish(const CompactJournal& journal, std::string_view which) {
  RemovalResult result;
  if (is_dry_) {
    for (const io::Entry& source : journal.lineage.sources)
      result.removed.push_back(tree_.located(source).path);
  } else {
    result = remove_sources(run_, tree_, journal, leftovers_);
    journal_.remove();
    leftovers_.remove_if_empty();
  }
  Tally& tally = run_.tally();
  tally.note(fmt::format("{} {}{}", is_dry_ ? "would remove" : "removed",
                         counted(result.removed.size(), "source file"), which));
  for (const std::string& path : result.changed) {
    tally.note("kept " + path +
               ", which changed or was opened for writing after its rows were published; compact it into "
               "this same output, which knows them");
  }
  for (const std::string& path : result.missing) {
    tally.note("did not find " + path + ", which was moved or removed after its rows were published");
  }
  std::ranges::move(result.removed, std::back_inserter(removed_));
}

void SourceRemoval::describe(Report& report) {
  report.removes_sources = true;
  report.removed = std::move(removed_);
  std::ranges::move(set_aside_, std::back_inserter(report.set_aside));
}

void require_no_journal(Run& run, const std::string& folder) {
  StateFile journal(run, io::join_path(folder, journal_name));
  if (!journal.exists()) return;
  throw Error(Code::busy, journal.path(), "is from a run with --delete-source that has not finished",
              "run that again first");
}

}  // namespace cleave::engine
