// Publishes into a folder that holds other files. Nothing is deleted before the commit point, and each
// stage is durable before the next begins, so the steps can be undone from wherever they stop.
#include "commit/publish/journal.h"
#include "commit/publish/publish.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

struct StagingPaths {
  explicit StagingPaths(const std::string& staging)
      : parts(join_path(staging, "parts")),
        aside(join_path(staging, "aside")),
        journal(join_path(staging, "journal")),
        done(join_path(staging, "done")) {}

  std::string aside_file(size_t index) const { return join_path(aside, std::to_string(index)); }

  std::string parts, aside, journal, done;
};

// Also refuses a name that is taken, before any reader can see a change.
Journal plan_steps(const Publication& publication, const StagingPaths& paths) {
  const LocalOutput& output = publication.output;
  const Context& context = output.context;
  Journal journal;
  for (const std::string_view name : publication.replaced) {
    const auto status = examine(context, output.path_of(name));
    if (status && S_ISDIR(status->st_mode)) {
      throw Error(Code::exists, output.shown_path_of(name), "is a folder");
    }
    if (status) journal.replaced.emplace_back(name);
  }
  for (const std::string& name : publication.part_folders) {
    const auto status = examine(context, output.path_of(name), Links::follow);
    if (status && S_ISDIR(status->st_mode)) continue;
    if (status && !publication.replaced.contains(name)) throw name_taken(output, name);
    journal.new_folders.push_back(name);
  }
  for (const Receipt& part : publication.parts) {
    context.check_cancelled();
    if (!publication.replaced.contains(part.name) && examine(context, output.path_of(part.name))) {
      throw name_taken(output, part.name);
    }
    const auto status = examine(context, join_path(paths.parts, part.name));
    if (!status) throw Error(Code::io, output.shown_path_of(part.name), "vanished before it was published");
    journal.parts.push_back({part.name, status->st_size, modified_ns(*status)});
  }
  return journal;
}

// A part that is missing from staging was moved out. Its time and size show that nobody has replaced it
// since.
bool was_published(const LocalOutput& output, const StagingPaths& paths, const Journal::MovedFile& part) {
  const auto status = examine(output.context, output.path_of(part.name));
  return status && S_ISREG(status->st_mode) && status->st_size == part.size_bytes &&
         modified_ns(*status) == part.modified_ns &&
         !examine(output.context, join_path(paths.parts, part.name));
}

void withdraw_parts(const LocalOutput& output, const StagingPaths& paths, const Journal& journal) {
  FolderNames folders;
  for (size_t index = journal.parts.size(); index-- > 0;) {
    const Journal::MovedFile& part = journal.parts[index];
    add_folders_of(part.name, folders);
    if (!was_published(output, paths, part)) continue;
    move_over(output.context, output.path_of(part.name), join_path(paths.parts, part.name));
  }
  output.make_durable(paths.parts, folders);
  for (auto name = journal.new_folders.rbegin(); name != journal.new_folders.rend(); ++name) {
    remove_if_empty(output.context, output.path_of(*name));
  }
  output.make_durable(output.path, folders);
}

void restore_replaced(const LocalOutput& output, const StagingPaths& paths, const Journal& journal) {
  if (journal.replaced.empty()) return;
  for (size_t index = 0; index < journal.replaced.size(); ++index) {
    const std::string file = paths.aside_file(index);
    if (examine(output.context, file)) give_back(output, file, journal.replaced[index]);
  }
  output.make_durable(output.path, folders_of(journal.replaced));
}

}  // namespace

void publish_in_steps(Publication& publication) {
  const LocalOutput& output = publication.output;
  const Context& context = output.context;
  const std::string& staging = publication.staging.folder();
  const StagingPaths paths(staging);
  const Journal journal = plan_steps(publication, paths);

  publication.staging.begin_publishing();
  if (!journal.replaced.empty()) make_folder(context, paths.aside);
  write_journal(output, paths.journal, journal);
  output.make_durable(std::string(folder_of(staging)));

  // All the old files go before any new one comes, so that no reader sees a row twice.
  for (size_t index = 0; index < journal.replaced.size(); ++index) {
    move_over(context, output.path_of(journal.replaced[index]), paths.aside_file(index));
  }
  if (!journal.replaced.empty()) {
    output.make_durable(paths.aside);
    output.make_durable(output.path, publication.replaced_folders);
  }

  for (const std::string& name : journal.new_folders) make_folder(context, output.path_of(name));
  for (const Receipt& part : publication.parts) {
    context.check_cancelled();
    if (!move_if_free(context, join_path(paths.parts, part.name), output.path_of(part.name))) {
      throw name_taken(output, part.name);
    }
  }
  output.make_durable(output.path, publication.part_folders);

  move_over(context, paths.journal, paths.done);
  publication.committed = true;
  output.make_durable(staging);
}

void roll_back_steps(const LocalOutput& output, const std::string& staging) {
  const StagingPaths paths(staging);
  if (!examine(output.context, paths.journal)) return;
  if (const auto journal = read_journal(output.context, paths.journal)) {
    withdraw_parts(output, paths, *journal);
    restore_replaced(output, paths, *journal);
  } else if (!children_of(output.context, paths.aside).empty()) {
    throw Error(Code::bad_data, paths.journal, "damaged, so an interrupted job cannot be undone",
                "take the earlier output that you need from " + paths.aside + ", then remove " + staging);
  }
  remove_file(output.context, paths.journal);
  output.make_durable(staging);
}

void remove_emptied_folders(const LocalOutput& output, const std::string& staging) {
  const auto journal = read_journal(output.context, StagingPaths(staging).done);
  if (!journal) return;
  const FolderNames folders = folders_of(journal->replaced);
  if (folders.empty()) return;
  for (auto name = folders.rbegin(); name != folders.rend(); ++name) {
    // An empty folder that will not go must not stand in the way of every later job.
    best_effort([&] { remove_if_empty(output.context, output.path_of(*name)); });
  }
  output.make_durable(output.path, folders);
}

}  // namespace cleave::io
