// Where a job's parts go: what is already there, and the commit.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "io/commit.h"
#include "io/volume.h"
#include "job/cutting.h"
#include "job/manifest/manifest_file.h"
#include "job/output/earlier_parts.h"
#include "job/output/load_statement.h"
#include "job/output/names.h"

namespace cleave::engine {

class Output {
 public:
  enum Kind { folder, file };

  // Takes the job's output, which clears up after a job that was killed. So it comes before the listing of
  // inputs. The processes of a plan share it under the plan's name.
  Output(Run& run, Kind kind, const std::string& plan = "");

  io::Destination& destination() { return *destination_; }
  // A part's path as the report shows it.
  std::string path_of(std::string_view name) const;

  // How to list the inputs without taking this output for one.
  Expansion expansion() const;

  // How to write this table, and under which names. Refuses existing output, or notes it for --overwrite;
  // under --append, the table takes on its form. Once for each table, on any thread.
  Cutting prepare(Table& table, const std::string& subfolder = "", io::Codec default_codec = io::Codec::none);
  // Conforms the table to earlier parts and returns its row limits. Throws if it does not fit. Stages
  // nothing.
  RecordLimits validate(Table& table, const std::string& subfolder = "") const;
  // Forgets what has been prepared and staged.
  void start_over();

  // For a job whose earlier parts are not looked for in its own folder.
  using FindEarlier = std::function<std::optional<EarlierParts>(const Table&)>;
  void set_earlier(FindEarlier find) { find_earlier_ = std::move(find); }

  // Publishes this record with the parts, so that `commit` can be asked afterwards whether it happened.
  void add_record(const io::Commit& commit, std::string_view text);

  // Waits until the parts of all the tables are staged, publishes them, and adds them to the report, which
  // already describes the tables. The load statement and the manifest are made here too.
  // `last_look` may still throw, or put the staged files in another order.
  void commit(std::span<const WrittenPart> parts, Report& report,
              const std::function<void(std::vector<io::Receipt>&)>& last_look = {});
  // After a commit that found its parts published by an earlier one. Does nothing if the manifest went with
  // them.
  void publish_manifest_alone() {
    if (manifest_) manifest_->publish_alone();
  }

 private:
  struct Existing {
    std::string name;  // below the output
    uint64_t number;
    io::Entry entry;
  };

  bool is_on_volume() const { return !canonical_.empty(); }
  std::vector<Existing> find_parts(const Table& table, const PartNames& names,
                                   const std::string& subfolder) const;
  void replace(std::span<const Existing> existing, const Table& table);
  Placer::Namer name_parts(const Table& table, const PartNames& names, const std::string& subfolder);
  Placer::Namer name_file(const Table& table);
  std::optional<EarlierParts> conform(Table& table, const std::string& subfolder) const;
  void store_schema(const Table& table, const std::optional<EarlierParts>& earlier,
                    const std::string& subfolder);
  void take_manifest_and_target();
  std::string load_statement(std::span<const WrittenPart> parts) const;

  Run& run_;
  Kind kind_;
  std::string path_;
  std::string canonical_;
  std::unique_ptr<io::Destination> destination_;
  std::mutex mutex_;  // for what prepare() notes
  std::vector<std::string> replaced_;
  std::map<std::string, std::string> stored_schemas_;  // by their names below the output
  FindEarlier find_earlier_;
  std::optional<LoadStatement> load_statement_;
  std::optional<ManifestFile> manifest_;  // after the destination, whose new folders it may lie in
};

}  // namespace cleave::engine
