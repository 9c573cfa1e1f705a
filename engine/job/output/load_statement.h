// A job's parts as the target of --for will see them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "job/cutting.h"
#include "loaders/row_survey.h"
#include "loaders/statements/load.h"

namespace cleave::engine {

class LoadStatement {
 public:
  // `folder` is where the names of parts start from, free of secrets.
  LoadStatement(Run& run, std::string folder);

  // Before a table is written, on any thread. Refuses a form or names that the target cannot load.
  // Makes itself the observer of the rows.
  void add(Cutting& cutting, const std::string& subfolder);

  // Before the parts are published: the files that are there now, and that a statement could take for them.
  std::vector<std::string> list_neighbours(std::span<const WrittenPart> parts) const;

  // One statement for each form that the tables have. `others` are the files that will be there beside the
  // parts. Refuses a part that the target cannot load.
  std::string statement(std::span<const WrittenPart> parts, std::vector<std::string> others,
                        const std::string& manifest_url) const;

 private:
  struct TableLoad {
    FileForm form;     // until the rows are written, ends_in_delimiter is only a possibility
    std::string stem;  // what its inputs are called, if they agree
    std::shared_ptr<RowSurvey> survey;
  };

  size_t batch_of(std::string_view name) const;
  // `rows` is how many its parts have.
  FileForm form_as_written(const TableLoad& batch, uint64_t rows) const;
  // `everything` is sorted.
  LoadSpec describe_load(const TableLoad& batch, uint64_t rows, std::vector<std::string> names,
                         std::span<const std::string> everything) const;

  Run& run_;
  Target target_;
  std::string folder_;
  std::mutex mutex_;  // for add()
  std::vector<TableLoad> batches_;
  std::map<std::string, size_t, std::less<>> batch_of_subfolder_;
};

}  // namespace cleave::engine
