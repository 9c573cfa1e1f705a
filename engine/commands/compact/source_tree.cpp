#include "commands/compact/source_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <unordered_map>
#include <utility>

#include "formats/delimited/cells.h"
#include "io/removal.h"
#include "io/text.h"
#include "paths.h"
#include "plural.h"
#include "table/inputs/inputs.h"
#include "table/inputs/natural_order.h"

namespace cleave::engine {
namespace {

bool lies_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

}  // namespace

void PassedOver::add(const io::Entry& file) {
  if (count_++ == 0) first_path_ = file.path;
}

void PassedOver::note(Run& run, std::string_view reason) const {
  if (count_ == 0) return;
  run.tally().note(
      fmt::format("passed over {} {} (first: {})", counted(count_, "file"), reason, first_path_));
}

bool is_unfinished_upload(const io::Entry& file) {
  const std::string_view name = io::base_name(file.path);
  const std::string suffix = folded_name(name.substr(std::min(name.rfind('.'), name.size())));
  return suffix == ".tmp" || suffix == ".part" || suffix == ".filepart" || suffix == ".crdownload";
}

bool has_settled(const io::Entry& file, uint64_t settle_seconds) {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return settle_seconds == 0 ||
         now.count() - static_cast<double>(file.modified_ns) / 1e9 >= static_cast<double>(settle_seconds);
}

std::string unsettled_reason(uint64_t settle_seconds) {
  return fmt::format("changed in the last {} s, by --settle", settle_seconds);
}

void pass_over_open_files(Run& run, std::vector<io::Entry>& files) {
  if (files.empty() || io::is_url(files.front().path)) return;
  std::vector<io::Writers> writers(files.size());
  run.io().cpu_pool().for_each_run(
      "look for writers", files.size(), 512, run.threads(), [&](size_t first, size_t count) {
        run.io().check_cancelled();
        for (size_t at = first; at < first + count; ++at) {
          const io::Entry& file = files[at];
          writers[at] = io::find_writers(run.io(), file.is_link ? canonical_of(run, file.path) : file.path);
        }
      });

  PassedOver open;
  std::vector<io::Entry> closed;
  for (size_t at = 0; at < files.size(); ++at) {
    if (writers[at] == io::Writers::some) {
      open.add(files[at]);
    } else {
      closed.push_back(std::move(files[at]));
    }
  }
  files = std::move(closed);
  open.note(run, "still open for writing");
  if (const auto unknown = std::ranges::count(writers, io::Writers::unknown); unknown != 0) {
    run.tally().note(
        fmt::format("could not check {} for writers: only a file's owner can, and only on a local disk",
                    counted(unknown, "file")));
  }
}

SourceTree::SourceTree(Run& run, const std::string& output)
    : run_(run),
      root_(adopted(run, run.job().inputs.front())),
      canonical_(volume().canonical(root_)),
      canonical_output_(canonical_of(run, adopted(run, output))),
      root_bytes_(with_slash(root_).size()) {
  const std::optional<io::Entry> entry = volume().stat(root_);
  if (entry && !entry->is_folder) {
    throw Error(Code::usage, root_, "is not a folder", "name the folder that holds the files");
  }
  // A store's folder is gone with its last file, which is no fault where files come and go.
  const bool may_be_absent =
      io::is_url(root_) && (run.job().delete_source || run.job().command == Command::watch);
  if (!entry && !may_be_absent) throw Error(Code::not_found, root_, "no such folder");
}

std::vector<io::Entry> SourceTree::list(bool details) const {
  Expansion expansion{.details = details};
  if (const Job& job = run_.job(); job.command == Command::compact && !job.manifest.empty()) {
    expansion.is_output = [own = canonical_of(run_, adopted(run_, job.manifest))](std::string_view path) {
      return path == own;
    };
  }
  std::vector<io::Entry> files = list_folder(run_, root_, expansion);
  drop_output(files).note(run_, "in the output folder");
  return files;
}

std::vector<io::Entry> SourceTree::list_everything() const {
  const auto is_state = [](std::string_view path) { return io::base_name(path).starts_with(".cleave-"); };
  std::vector<io::Entry> files =
      volume()
          .list(root_, {.details = true, .hidden = true, .follow_links = false, .passes_over = is_state})
          .files;
  std::erase_if(files, [&](const io::Entry& file) { return is_state(file.path); });
  drop_output(files);
  sort_naturally(files, root_bytes_);
  return files;
}

PassedOver SourceTree::drop_output(std::vector<io::Entry>& files) const {
  if (is_in_place()) return {};
  const bool output_is_above = lies_within(canonical_, canonical_output_);
  // Each folder is resolved, since a link in the tree may lead into the output.
  std::optional<std::string> folder;
  bool is_output = false;
  PassedOver own;
  std::erase_if(files, [&](const io::Entry& file) {
    if (folder != io::folder_of(file.path)) {
      folder = io::folder_of(file.path);
      const std::string real = volume().canonical(*folder);
      is_output = lies_within(real, canonical_output_) && !(output_is_above && lies_within(real, canonical_));
    }
    if (is_output) own.add(file);
    return is_output;
  });
  return own;
}

std::string_view SourceTree::name_of(const io::Entry& file) const {
  return std::string_view(file.path).substr(root_bytes_);
}

io::Entry SourceTree::named(io::Entry file) const {
  file.path.erase(0, root_bytes_);
  return file;
}

io::Entry SourceTree::located(io::Entry named_file) const {
  named_file.path = io::join_path(root_, named_file.path);
  return named_file;
}

std::vector<std::string> SourceTree::find_changed(std::span<const io::Entry> named_files) const {
  // One listing, since a store would answer for each file in a request of its own.
  const io::Listing listing = volume().list(
      root_, {.details = true, .follow_links = !run_.job().delete_source, .refuses_broken_links = false});
  std::unordered_map<std::string_view, const io::Entry*> present;
  for (const io::Entry& file : listing.files) present.emplace(name_of(file), &file);
  std::vector<std::string> changed;
  for (const io::Entry& file : named_files) {
    const auto found = present.find(file.path);
    if (found == present.end() || !found->second->same_content(file)) changed.push_back(located(file).path);
  }
  return changed;
}

void SourceTree::require_unchanged(std::span<const io::Entry> named_files) const {
  const std::vector<std::string> changed = find_changed(named_files);
  if (changed.empty()) return;
  throw Error(Code::changed, changed.front(), "changed while the job ran, so nothing was published",
              "run the job again, with a longer --settle if this recurs");
}

void SourceTree::require_apart(std::string_view subfolder) const {
  if (is_in_place() || !lies_within(canonical_, canonical_output_)) return;
  if (!lies_within(io::join_path(canonical_output_, subfolder), canonical_)) return;
  throw Error(Code::usage, io::join_path(root_, subfolder), "its parts would land among the sources",
              "write somewhere else");
}

}  // namespace cleave::engine
