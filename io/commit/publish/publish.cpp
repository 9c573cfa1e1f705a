#include "commit/publish/publish.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

// Leaves room for a suffix in a name of 255 bytes.
constexpr size_t most_kept_name_bytes = 230;

void commit(Publication& publication, const std::string& changed_folder) {
  publication.committed = true;
  publication.output.make_durable(changed_folder);
}

void keep_permissions(const LocalOutput& output, const std::string& from, const std::string& to) {
  const auto old = examine(output.context, from);
  const auto fresh = examine(output.context, to);
  if (!old || !fresh || !S_ISREG(old->st_mode)) return;
  if (same_permissions(*old, *fresh)) return;
  const Descriptor file = open_file(output.context, to, O_RDONLY);  // while its mode still allows that
  copy_permissions(output.context, *old, to);
  if (output.sync) require(output.context, {Op::sync_file, to}, [&](size_t) { return ::fsync(file.get()); });
}

void publish_one_file(Publication& publication) {
  const LocalOutput& output = publication.output;
  const std::string& name = publication.parts.front().name;
  const std::string staged = join_path(publication.staging.parts(), name);
  const std::string target = output.path_of(name);
  if (publication.replaced.contains(name)) {
    if (output.single_file) keep_permissions(output, target, staged);
    move_over(output.context, staged, target);
  } else if (!move_if_free(output.context, staged, target)) {
    throw name_taken(output, name);
  }
  commit(publication, std::string(folder_of(target)));
}

void publish_single_file(Publication& publication) {
  const LocalOutput& output = publication.output;
  if (publication.parts.size() > 1) throw Error(Code::internal, output.shown, "several parts for one file");
  if (!publication.parts.empty()) return publish_one_file(publication);
  if (!publication.replaced.contains(base_name(output.shown))) return;
  remove_file(output.context, output.path);
  commit(publication, output.parent());
}

bool changes_one_name(const Publication& publication) {
  return publication.parts.size() == 1 && publication.part_folders.empty() &&
         publication.replaced.size() == publication.replaced.count(publication.parts.front().name);
}

void publish_folder(Publication& publication) {
  const LocalOutput& output = publication.output;
  Staging& staging = publication.staging;
  const bool exists = output.is_existing_folder();
  if (publication.parts.empty() && (!exists || publication.replaced.empty())) return;
  if (exists && changes_one_name(publication)) return publish_one_file(publication);

  output.make_durable(staging.parts(), publication.part_folders);
  output.context.check_cancelled();
  if (!exists && move_if_free(output.context, staging.parts(), output.path)) {
    return commit(publication, output.parent());
  }
  if (!publish_by_exchange(publication)) publish_in_steps(publication);
}

// What a failed roll-back has left in the output.
std::string describe_leftovers(const Publication& publication) {
  size_t count = 0;
  const bool counted = best_effort([&] {
    count = std::ranges::count_if(publication.parts, [&](const Receipt& part) {
      return !examine(publication.output.context, join_path(publication.staging.parts(), part.name));
    });
  });
  std::string text = !counted     ? "some parts may have been published"
                     : count == 0 ? "no part was published"
                                  : fmt::format("{} of {} parts were published, up to {}", count,
                                                publication.parts.size(), publication.parts[count - 1].name);
  if (!publication.replaced.empty()) {
    text += ", and replaced files may be waiting in " + publication.staging.folder();
  }
  return text;
}

}  // namespace

Publication::Publication(Staging& holder, std::span<const Receipt> new_parts,
                         std::span<const std::string> old_names)
    : staging(holder),
      output(holder.output()),
      parts(new_parts),
      replaced(old_names.begin(), old_names.end()) {
  for (const Receipt& part : parts) add_folders_of(part.name, part_folders);
  for (const std::string& name : old_names) {
    if (!stays_below(name)) throw Error(Code::usage, name, "not a name below " + output.shown);
    add_folders_of(name, replaced_folders);
  }
}

void publish(Publication& publication) {
  const LocalOutput& output = publication.output;
  output.context.check_cancelled();
  try {
    (output.single_file ? publish_single_file : publish_folder)(publication);
  } catch (const Error& error) {
    const bool recovered = best_effort([&] { publication.staging.recover(); });
    if (publication.committed) {
      throw Error(error.code(), output.shown,
                  "all of it was published, but may not be on stable storage: " + error.cause(),
                  error.advice());
    }
    if (recovered) throw;
    throw Error(error.code(), error.path(), error.cause() + "; " + describe_leftovers(publication),
                "run the job again, which undoes that first");
  }
  publication.staging.tidy();
}

Error name_taken(const LocalOutput& output, std::string_view name) {
  return {Code::exists, output.shown_path_of(name), "already exists",
          "pass --overwrite, or write somewhere else"};
}

void give_back(const LocalOutput& output, const std::string& from, const std::string& name) {
  std::string target = join_path(output.path, name);
  const std::string folder(folder_of(target));
  NewFolders parents(output.context, output.sync);
  parents.make(folder);
  for (int number = 1; !move_if_free(output.context, from, target); ++number) {
    target = fmt::format("{}/{}.kept{}", folder, base_name(name).substr(0, most_kept_name_bytes), number);
  }
}

}  // namespace cleave::io
