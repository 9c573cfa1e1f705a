#include "commands/compact/state_file.h"

#include <fmt/core.h>

#include "io/commit.h"
#include "io/text.h"
#include "table/inputs/inputs.h"

namespace cleave::engine {

bool StateFile::exists() {
  known_ = volume().stat(path_);
  if (known_ && (known_->is_folder || known_->pipe)) throw Error(Code::bad_data, path_, "is not a file");
  return known_.has_value();
}

std::optional<std::string> StateFile::read() {
  return exists() && known_ ? std::optional(read_whole(run_, *known_)) : std::nullopt;
}

void StateFile::require_untouched() const {
  const std::optional<io::Entry> now = volume().stat(path_);
  if (now && known_ ? now->same_content(*known_) : !now && !known_) return;
  throw Error(Code::busy, path_, "was changed by somebody else", "run one job at a time on this output");
}

void StateFile::write(std::string_view text) {
  const std::string name(io::base_name(path_));
  const std::unique_ptr<io::Destination> destination = volume().stage(path_, {.single_file = true});
  io::stage_text(*destination, name, text);
  const std::vector<io::Receipt> receipts = destination->finish();
  require_untouched();
  destination->publish(receipts, std::span(&name, known_ ? 1 : 0));
  exists();
}

void StateFile::remove() {
  if (known_) volume().remove_unchanged(std::span(&*known_, 1));
  known_.reset();
}

void StateFile::clear_up() const { volume().stage(path_, {.single_file = true}); }

std::shared_ptr<void> lock_output(Run& run, const std::string& folder, std::string_view kind) {
  // Listings pass over staging's names, so a job does not report its own lock as a hidden file.
  const std::string path = io::join_path(folder, fmt::format(".cleave-staging-{}.lock", kind));
  try {
    return run.io().volume(path).lock(path);
  } catch (const Error& error) {
    if (error.code() != Code::busy) throw;
    throw Error(Code::busy, folder, fmt::format("another cleave {} is using it", kind), error.advice());
  }
}

void take_back_parts(Run& run, const std::string& folder, std::span<const io::Entry> parts) {
  const std::vector<io::RemovalStatus> statuses = run.io().volume(folder).remove_unchanged(parts);
  const auto changed = std::ranges::find(statuses, io::RemovalStatus::changed);
  if (changed == statuses.end()) return;
  throw Error(Code::changed, parts[static_cast<size_t>(changed - statuses.begin())].path,
              "changed while an interrupted run was being taken back",
              "run again once no other job writes there");
}

std::vector<io::Entry> find_published(Run& run, const std::string& folder, const Lineage& lineage) {
  std::vector<io::Entry> found;
  for (const PublishedPart& part : lineage.parts) {
    run.io().check_cancelled();
    std::optional<io::Entry> entry = run.io().volume(folder).stat(io::join_path(folder, part.name));
    if (entry && entry->size_bytes == part.size_bytes) found.push_back(std::move(*entry));
  }
  return found;
}

}  // namespace cleave::engine
