#include "compact/source_removal.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/random_name.h"
#include "io/text.h"
#include "output/stage_text.h"
#include "run/shares.h"
#include "text/plural.h"

namespace cleave::engine {
namespace {

constexpr const char* journal_name = ".cleave-compact-journal";
constexpr const char* undo_mark_name = ".cleave-compact-undo";
constexpr size_t job_name_digits = 24;

// Returns the paths of those that have changed. An unlink mostly waits for the disk, so several go at once; a
// store does that by itself.
std::vector<std::string> remove_unchanged(Run& run, const SourceTree& tree,
                                          std::span<const io::Entry> files) {
  constexpr size_t share = 1024;
  constexpr unsigned threads = 8;
  io::Crew crew(files.size() > share && !io::is_url(tree.root()) ? threads : 0);
  std::vector<std::string> changed;
  try {
    auto shares = submit_in_shares(crew, files, share, [&](std::span<const io::Entry> some) {
      run.io().check_cancelled();
      return tree.volume().remove_unchanged(some);
    });
    for (auto& done : shares) std::ranges::move(done.get(), std::back_inserter(changed));
  } catch (const Error& error) {
    throw io::with_outcome(error, "; every part is published",
                           "run the job again to remove the remaining sources");
  }
  return changed;
}

}  // namespace

SourceRemoval::SourceRemoval(Run& run, const SourceTree& tree, const std::string& folder)
    : run_(run),
      tree_(tree),
      folder_(folder),
      lock_(lock_output(run, folder, "compact")),
      journal_(run, io::join_path(folder, journal_name)),
      undo_mark_(run, io::join_path(folder, undo_mark_name)) {}

void SourceRemoval::recover() {
  undo_mark_.exists();
  if (const std::optional<std::string> text = journal_.read()) {
    undo_mark_.clear_up();
    CompactJournal journal = parse_compact_journal(*text, journal_.path());
    if (journal.source != source_name()) {
      throw Error(Code::busy, journal_.path(),
                  "is from an unfinished run on " + (journal.source.empty() ? folder_ : journal.source),
                  "compact that folder again with --delete-source first");
    }
    if (!take_back_if_partial(journal.transfer)) {
      remove_sources(std::move(journal.transfer.sources), " of an interrupted run");
    }
    journal_.remove();
  }
  undo_mark_.remove();
}

// A store shows parts one by one, so a journal there is no proof that they all followed.
bool SourceRemoval::take_back_if_partial(const Transfer& transfer) {
  if (find_published(run_, folder_, transfer).size() == transfer.parts.size()) return false;
  // The job that wrote the journal may be alive. It looks for the mark after its last part, and we look for
  // its parts after the mark, so its sources and its parts never both go.
  undo_mark_.write("cleave is taking back the parts that its journal lists\n");
  const std::vector<io::Entry> published = find_published(run_, folder_, transfer);
  if (published.size() == transfer.parts.size()) return false;

  if (const std::vector<std::string> changed = tree_.find_changed(transfer.sources); !changed.empty()) {
    throw Error(Code::changed, journal_.path(),
                fmt::format("an interrupted run can be neither finished nor undone: {} of its {} parts are "
                            "missing, and {} is gone or has changed",
                            transfer.parts.size() - published.size(), transfer.parts.size(), changed.front()),
                "put the parts back; or keep each row once, by the lists in this file, and remove it");
  }
  journal_.require_untouched();
  run_.io().volume(folder_).remove_unchanged(published);
  run_.tally().note(fmt::format("took back an interrupted run, of whose {} parts {} were there",
                                transfer.parts.size(), published.size()));
  return true;
}

void SourceRemoval::remove_sources(std::vector<io::Entry> sources, std::string_view whose) {
  for (io::Entry& source : sources) source = tree_.located(std::move(source));
  const std::vector<std::string> kept = remove_unchanged(run_, tree_, sources);
  const size_t removed = sources.size() - kept.size();
  run_.tally().note(fmt::format("removed {}{}", counted(removed, "source file"), whose));
  for (const std::string& path : kept) {
    run_.tally().note("kept " + path +
                      ", which changed after its rows were published; from now on it counts as a new file");
  }
}

void SourceRemoval::commit(Output& output, std::span<const WrittenPart> parts, std::vector<io::Entry> sources,
                           Report& report) {
  CompactJournal journal{source_name(), io::random_name(job_name_digits), {.sources = std::move(sources)}};
  for (const WrittenPart& part : parts) journal.transfer.parts.push_back({part.name, part.stored_bytes});
  const std::string text = to_text(journal);
  stage_text(output.destination(), journal_name, text);
  output.commit(parts, report, [&](std::vector<io::Receipt>& receipts) {
    tree_.require_unchanged(journal.transfer.sources);
    std::stable_partition(receipts.begin(), receipts.end(),
                          [](const io::Receipt& file) { return file.name == journal_name; });
  });
  if (undo_mark_.exists() || journal_.read() != text) {
    throw Error(Code::busy, folder_, "another job has taken this one over, so it removed no source",
                "a store has no lock: run one job at a time there, and check for parts that were made twice");
  }
  remove_sources(std::move(journal.transfer.sources), "");
  journal_.remove();
}

void require_no_journal(Run& run, const std::string& folder) {
  StateFile journal(run, io::join_path(folder, journal_name));
  if (!journal.exists()) return;
  throw Error(Code::busy, journal.path(), "is from a run with --delete-source that has not finished",
              "run that again first");
}

}  // namespace cleave::engine
