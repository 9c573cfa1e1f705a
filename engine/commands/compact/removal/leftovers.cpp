#include "commands/compact/removal/leftovers.h"

#include <fmt/core.h>

#include <utility>

#include "commands/compact/removal/leftover_search.h"
#include "io/text.h"
#include "loop/parts/checksum.h"

namespace cleave::engine {
namespace {

// Several folders may be compacted into one output, and each has a record of its own.
std::string record_name(const std::string& source) {
  Checksum checksum;
  checksum.add(source);
  return fmt::format(".cleave-compact-leftovers-{:016x}", checksum.value());
}

}  // namespace

Leftovers::Leftovers(Run& run, const std::string& folder, const std::string& source)
    : run_(run), source_(source), file_(run, io::join_path(folder, record_name(source))) {}

bool Leftovers::load() {
  const std::optional<std::string> text = file_.read();
  if (!text) return false;
  LeftoverRecord record = parse_leftover_record(*text, file_.path());
  job_ = std::move(record.job);
  for (Leftover& leftover : record.leftovers) add(std::move(leftover));
  return true;
}

bool Leftovers::find_again(const SourceTree& tree) {
  if (by_name_.empty()) return false;
  const LeftoverRecord before{.leftovers = all()};
  by_name_.clear();
  for (Leftover& leftover : find_leftovers(run_, tree, before.leftovers)) add(std::move(leftover));
  return to_text(LeftoverRecord{.leftovers = all()}) != to_text(before);
}

const Leftover* Leftovers::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &found->second;
}

void Leftovers::add(Leftover leftover) {
  // An empty file published nothing, and every file would match it as a prefix.
  if (leftover.file.size_bytes == 0) return;
  const std::string name = leftover.file.path;
  by_name_.emplace(name, std::move(leftover));
}

void Leftovers::save(const std::string& job) {
  job_ = job;
  file_.write(to_text(LeftoverRecord{source_, job_, all()}));
}

void Leftovers::remove_if_empty() {
  if (by_name_.empty()) file_.remove();
}

std::vector<Leftover> Leftovers::all() const {
  std::vector<Leftover> leftovers;
  leftovers.reserve(by_name_.size());
  for (const auto& [name, leftover] : by_name_) leftovers.push_back(leftover);
  return leftovers;
}

}  // namespace cleave::engine
