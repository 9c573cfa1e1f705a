// Sources are hidden, then the record of leftovers is saved under the job's name, and only then is any
// removed. So a source that is missing without that record was moved by somebody else.
#include "compact/removal/remove_sources.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/removal.h"
#include "run/shares.h"

namespace cleave::engine {
namespace {

using io::Fate;

class Remover {
 public:
  Remover(Run& run, const SourceTree& tree, const CompactJournal& journal, Leftovers& leftovers)
      : run_(run),
        tree_(tree),
        journal_(journal),
        sources_(journal.transfer.sources),
        leftovers_(leftovers),
        removal_(io::open_removal(run.io(), tree.root(), journal.job)),
        had_begun_(leftovers.job() == journal.job) {}

  Removed run() {
    remove(hide());
    return std::move(removed_);
  }

 private:
  // Returns the positions of the sources that are ready to go.
  std::vector<size_t> hide() {
    const std::vector<Fate> fates = in_shares(&io::Removal::hide, sources_);
    std::vector<size_t> hidden;
    for (size_t at = 0; at < fates.size(); ++at) {
      // The journal covers all that an earlier leftover of this name did.
      if (!had_begun_) leftovers_.forget(sources_[at].path);
      if (fates[at] == Fate::done) {
        hidden.push_back(at);
      } else if (!had_begun_) {
        keep(at, fates[at]);
      }
    }
    if (!had_begun_) leftovers_.save(journal_.job);
    return hidden;
  }

  void remove(const std::vector<size_t>& positions) {
    std::vector<io::Entry> files;
    files.reserve(positions.size());
    for (const size_t at : positions) files.push_back(sources_[at]);
    const std::vector<Fate> fates = in_shares(&io::Removal::remove, files);
    std::vector<io::Entry> changed;
    bool is_saved = true;
    for (size_t at = 0; at < files.size(); ++at) {
      if (fates[at] == Fate::done) {
        removed_.done.push_back(tree_.located(files[at]).path);
        if (leftovers_.forget(files[at].path)) is_saved = false;
        continue;
      }
      keep(positions[at], fates[at]);
      is_saved = false;
      if (fates[at] == Fate::changed) changed.push_back(files[at]);
    }
    if (!is_saved) leftovers_.save(journal_.job);
    removal_->restore(changed);
  }

  void keep(size_t at, Fate fate) {
    // Where files cannot be hidden, the interrupted run may have removed it.
    const bool is_doubtful = had_begun_ && fate == Fate::gone;
    const auto checksum = journal_.checksums.empty() ? std::nullopt : std::optional(journal_.checksums[at]);
    leftovers_.add({sources_[at], checksum, is_doubtful});
    if (is_doubtful) return;
    (fate == Fate::gone ? removed_.gone : removed_.changed).push_back(tree_.located(sources_[at]).path);
  }

  // A rename or an unlink mostly waits for the disk, so several go at once; a store does that by itself.
  std::vector<Fate> in_shares(std::vector<Fate> (io::Removal::*step)(std::span<const io::Entry>),
                              std::span<const io::Entry> files) {
    constexpr size_t share = 1024;
    constexpr unsigned threads = 8;
    io::Crew crew(files.size() > share && !io::is_url(tree_.root()) ? threads : 0);
    auto shares = submit_in_shares(crew, files, share, [this, step](std::span<const io::Entry> some) {
      run_.io().check_cancelled();
      return (*removal_.*step)(some);
    });
    std::vector<Fate> fates;
    for (auto& done : shares) std::ranges::copy(done.get(), std::back_inserter(fates));
    return fates;
  }

  Run& run_;
  const SourceTree& tree_;
  const CompactJournal& journal_;
  const std::vector<io::Entry>& sources_;
  Leftovers& leftovers_;
  const std::unique_ptr<io::Removal> removal_;
  const bool had_begun_;
  Removed removed_;
};

}  // namespace

Removed remove_sources(Run& run, const SourceTree& tree, const CompactJournal& journal,
                       Leftovers& leftovers) {
  try {
    return Remover(run, tree, journal, leftovers).run();
  } catch (const Error& error) {
    throw io::with_outcome(error, "; every part is published",
                           "run the job again to remove the remaining sources");
  }
}

}  // namespace cleave::engine
