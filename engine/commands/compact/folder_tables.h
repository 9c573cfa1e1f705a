// Writes the tables of compact and watch, and sets aside the files that cannot be part of them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "job/output/output.h"

namespace cleave::engine {

// The files that make one table, and the folder below the output that its parts go to.
struct FolderTable {
  std::string name;
  std::shared_ptr<Inputs> inputs;
  std::unique_ptr<Table> table;
};

struct FolderOptions {
  bool sets_aside = false;   // else one bad file fails the job, with an error that names them all
  bool keeps_codec = false;  // that of each folder's first file, unless the flags name one
};

// Stages the parts, and describes the tables in the report. Bad files leave `folders` for `report.set_aside`,
// and so does a folder that has no other.
std::vector<WrittenPart> write_folders(Run& run, std::vector<FolderTable>& folders, Output& output,
                                       FolderOptions options, Report& report);

}  // namespace cleave::engine
