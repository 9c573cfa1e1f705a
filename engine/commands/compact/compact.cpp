// compact: each folder of a tree is one table, and all are written in one pass and one commit.
#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "commands/commands.h"
#include "commands/compact/folder_tables.h"
#include "commands/compact/removal/source_removal.h"
#include "io/text.h"
#include "job/choice.h"
#include "loaders/targets.h"
#include "paths.h"
#include "table/inputs/natural_order.h"

namespace cleave::engine {
namespace {

void require_repeatable(const Job& job) {
  if (!job.delete_source) {
    throw Error(Code::usage, "", "in place, the parts would repeat the rows of the files beside them",
                "pass --delete-source, or write somewhere else");
  }
  if (job.rule.rows || job.rule.parts) {
    throw Error(Code::usage, "", "in place, only a size tells which files are large enough", "pass --size");
  }
  if (!job.manifest.empty()) {
    throw Error(Code::usage, "", "in place, a manifest would list small parts that the next run removes",
                "leave out --manifest, or write somewhere else");
  }
  const Format& format = job.format;
  if (job.drop_header || !job.source_column.empty() || format.skip_lines.value_or(0) != 0 ||
      format.skip_last_records != 0 || !format.encoding.empty()) {
    throw Error(Code::usage, "",
                "in place, a small part is read again by the next run, which would apply --drop-header, "
                "--source-column, --skip, --skip-last or --encoding to it a second time",
                "write somewhere else");
  }
}

// In place, a file of this size is as good as a part.
uint64_t large_enough_bytes(const Job& job) {
  const uint64_t size_bytes = job.rule.size_bytes.value_or(
      job.target.empty() ? compact_size_bytes : target_named(job.target).size_bytes);
  return size_bytes - size_bytes / 2;
}

std::vector<io::Entry> list_sources(Run& run, const SourceTree& tree, std::optional<SourceRemoval>& removal) {
  const Job& job = run.job();
  std::vector<io::Entry> files = tree.list(job.delete_source || job.rule.parts || !job.target.empty());
  if (!removal) return files;
  const uint64_t large_bytes = tree.is_in_place() ? large_enough_bytes(job) : UINT64_MAX;
  PassedOver unfinished;
  PassedOver large;
  PassedOver fresh;
  std::erase_if(files, [&](const io::Entry& file) {
    PassedOver* reason = is_unfinished_upload(file)               ? &unfinished
                         : !has_settled(file, job.settle_seconds) ? &fresh
                                                                  : nullptr;
    if (reason != nullptr) reason->add(file);
    return reason != nullptr;
  });
  removal->choose(files);
  std::erase_if(files, [&](const io::Entry& file) {
    const bool stays = file.size_bytes >= large_bytes && file.resume_offset == 0;
    if (stays) large.add(file);
    return stays;
  });
  unfinished.note(run, unfinished_reason);
  large.note(run, "of half the size of a part or more");
  fresh.note(run, unsettled_reason(job.settle_seconds));
  return files;
}

// The first file sets a table's columns, and older rows should stay ahead of newer ones.
void put_parts_first(const Job& job, std::vector<io::Entry>& files) {
  std::stable_partition(files.begin(), files.end(), [&](const io::Entry& file) {
    return is_named_as_part(file.path, job.name_template);
  });
}

std::vector<FolderTable> list_folders(Run& run, const SourceTree& tree,
                                      std::optional<SourceRemoval>& removal) {
  std::map<std::string, std::vector<io::Entry>> by_name;
  for (io::Entry& file : list_sources(run, tree, removal)) {
    std::vector<io::Entry>& files = by_name[std::string(io::folder_of(tree.name_of(file)))];
    files.push_back(std::move(file));
  }
  std::vector<FolderTable> folders;
  PassedOver alone;
  for (auto& [name, files] : by_name) {
    tree.require_apart(name);
    if (tree.is_in_place() && files.size() == 1 && files.front().resume_offset == 0) {
      alone.add(files.front());
      continue;
    }
    if (tree.is_in_place()) put_parts_first(run.job(), files);
    folders.push_back({name, std::make_shared<Inputs>(Inputs{.entries = std::move(files)})});
  }
  alone.note(run, "with no other small file in its folder");
  std::ranges::sort(folders, naturally_before, &FolderTable::name);
  return folders;
}

std::vector<io::Entry> sources_of(const SourceTree& tree, std::span<const FolderTable> folders) {
  std::vector<io::Entry> sources;
  for (const FolderTable& folder : folders) {
    for (const io::Entry& file : folder.table->inputs().entries) sources.push_back(tree.named(file));
  }
  return sources;
}

}  // namespace

Report compact(Run& run) {
  const Job& job = run.job();
  const std::string output_folder = adopted(run, job.output);
  const SourceTree tree(run, job.output);
  if (tree.is_in_place()) require_repeatable(job);

  std::optional<SourceRemoval> removal;
  if (job.delete_source) removal.emplace(run, tree, output_folder);
  Output output(run, Output::folder);
  if (removal) {
    removal->recover();
  } else {
    require_no_journal(run, output_folder);
  }

  Report report;
  std::vector<FolderTable> folders = list_folders(run, tree, removal);
  if (folders.empty()) run.tally().note("found nothing to compact");
  const std::vector<WrittenPart> parts =
      write_folders(run, folders, output, {job.delete_source, tree.is_in_place()}, report);
  if (removal && !folders.empty()) removal->commit(output, parts, sources_of(tree, folders), report);
  if (!removal && !folders.empty()) output.commit(parts, report);
  if (removal) removal->describe(report);
  return report;
}

}  // namespace cleave::engine
