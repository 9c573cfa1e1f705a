// Makes staged parts visible: in one rename where that can be done, and otherwise in journalled steps.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_set>

#include "commit/staging.h"
#include "io/sink.h"

namespace cleave::io {

struct Publication {
  Publication(Staging& holder, std::span<const Receipt> new_parts, std::span<const std::string> old_names);

  Staging& staging;
  const LocalOutput& output;
  std::span<const Receipt> parts;  // staging.parts() holds these, under their names, and nothing else
  FolderNames part_folders;
  std::unordered_set<std::string_view> replaced;
  FolderNames replaced_folders;
  std::string plan_folder;  // a plan's own staging folder, which does not prevent an exchange
  bool committed = false;   // past the point of no return
};

// On a failure the output is as it was, unless the error says what was published.
void publish(Publication& publication);

Error name_taken(const LocalOutput& output, std::string_view name);

// Moves a file that staging must not take with it to `name` in the output, or next to it if that is taken.
void give_back(const LocalOutput& output, const std::string& from, const std::string& name);

// False, with the output untouched, unless all its files are replaced and it can be swapped unnoticed.
bool publish_by_exchange(Publication& publication);
// Removes the replaced files from the folder that an exchange took out, and gives back any others.
void empty_exchanged_folder(const LocalOutput& output, const std::string& staging);

void publish_in_steps(Publication& publication);
// Undoes steps that did not reach their commit point.
void roll_back_steps(const LocalOutput& output, const std::string& staging);
// After the commit point: removes the folders that held only replaced files.
void remove_emptied_folders(const LocalOutput& output, const std::string& staging);

}  // namespace cleave::io
