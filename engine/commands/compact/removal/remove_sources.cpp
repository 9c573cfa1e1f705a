// Sources are hidden, then the record of leftovers is saved under the job's name, and only then is any
// removed. So a source that is missing without that record was moved by somebody else.
#include "commands/compact/removal/remove_sources.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/removal.h"

namespace cleave::engine {
namespace {

using io::RemovalStatus;

class Remover {
 public:
  Remover(Run& run, const SourceTree& tree, const CompactJournal& journal, Leftovers& leftovers)
      : run_(run),
        tree_(tree),
        journal_(journal),
        sources_(journal.lineage.sources),
        leftovers_(leftovers),
        removal_(io::open_removal(run.io(), tree.root(), journal.job)),
        had_begun_(leftovers.job() == journal.job) {}

  RemovalResult run() {
    remove(hide());
    return std::move(result_);
  }

 private:
  // Returns the positions of the sources that are ready to go.
  std::vector<size_t> hide() {
    const std::vector<RemovalStatus> statuses = in_parallel(&io::Removal::hide, sources_);
    std::vector<size_t> hidden;
    bool is_saved = had_begun_;
    for (size_t at = 0; at < statuses.size(); ++at) {
      // This job's entry replaces any older leftover of the same name.
      if (!had_begun_) leftovers_.forget(sources_[at].path);
      if (statuses[at] == RemovalStatus::ok) {
        hidden.push_back(at);
      } else if (!had_begun_) {
        keep(at, statuses[at]);
      } else if (statuses[at] == RemovalStatus::changed && leftovers_.find(sources_[at].path) == nullptr &&
                 has_grown(sources_[at])) {
        // It may be a source that the interrupted run could not hide, or a new file that reuses the inode.
        leftovers_.add({sources_[at], checksum_of(at), true});
        is_saved = false;
      }
    }
    if (!is_saved) leftovers_.save(journal_.job);
    return hidden;
  }

  void remove(const std::vector<size_t>& positions) {
    std::vector<io::Entry> files;
    files.reserve(positions.size());
    for (const size_t at : positions) files.push_back(sources_[at]);
    const std::vector<RemovalStatus> statuses = in_parallel(&io::Removal::remove, files);
    std::vector<io::Entry> changed;
    bool is_saved = true;
    for (size_t at = 0; at < files.size(); ++at) {
      if (statuses[at] == RemovalStatus::ok) {
        result_.removed.push_back(tree_.located(files[at]).path);
        if (leftovers_.forget(files[at].path)) is_saved = false;
        continue;
      }
      keep(positions[at], statuses[at]);
      is_saved = false;
      if (statuses[at] == RemovalStatus::changed) changed.push_back(files[at]);
    }
    if (!is_saved) leftovers_.save(journal_.job);
    removal_->restore(changed);
  }

  bool has_grown(const io::Entry& source) const {
    const std::optional<io::Entry> now = tree_.volume().stat(tree_.located(source).path);
    return now && now->version == source.version && now->size_bytes > source.size_bytes;
  }

  std::optional<uint64_t> checksum_of(size_t at) const {
    return journal_.checksums ? std::optional((*journal_.checksums)[at]) : std::nullopt;
  }

  void keep(size_t at, RemovalStatus status) {
    // Where files cannot be hidden, the interrupted run may have removed it.
    const bool is_doubtful = had_begun_ && status == RemovalStatus::missing;
    leftovers_.add({sources_[at], checksum_of(at), is_doubtful});
    if (is_doubtful) return;
    (status == RemovalStatus::missing ? result_.missing : result_.changed)
        .push_back(tree_.located(sources_[at]).path);
  }

  // A rename or an unlink mostly waits for the disk, so several go at once; a store does that by itself.
  std::vector<RemovalStatus> in_parallel(
      std::vector<RemovalStatus> (io::Removal::*step)(std::span<const io::Entry>),
      std::span<const io::Entry> files) {
    const size_t width = io::is_url(tree_.root()) ? 1 : 8;
    std::vector<RemovalStatus> statuses(files.size());
    run_.io().io_pool().for_each_run("remove", files.size(), 1024, width, [&](size_t first, size_t count) {
      run_.io().check_cancelled();
      std::ranges::copy((*removal_.*step)(files.subspan(first, count)), &statuses[first]);
    });
    return statuses;
  }

  Run& run_;
  const SourceTree& tree_;
  const CompactJournal& journal_;
  const std::vector<io::Entry>& sources_;
  Leftovers& leftovers_;
  const std::unique_ptr<io::Removal> removal_;
  const bool had_begun_;
  RemovalResult result_;
};

}  // namespace

RemovalResult remove_sources(Run& run, const SourceTree& tree, const CompactJournal& journal,
                             Leftovers& leftovers) {
  try {
    return Remover(run, tree, journal, leftovers).run();
  } catch (const Error& error) {
    throw io::with_outcome(error, "; every part is published",
                           "run the job again to remove the remaining sources");
  }
}

}  // namespace cleave::engine
