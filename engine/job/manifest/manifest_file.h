// The file that --manifest names: taken with the output, staged with the parts, and published after them.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/volume.h"
#include "job/manifest/format.h"
#include "loop/parts/placer.h"
#include "run.h"

namespace cleave::engine {

class ManifestFile {
 public:
  // `folder` is where the names of parts start from, free of secrets. If the job has taken that whole folder
  // and the manifest lies in it, the manifest goes through `parts` as their last.
  // Refuses one that exists, unless it is to be replaced or added to.
  ManifestFile(Run& run, std::string folder, bool folder_is_taken, io::Destination& parts);

  const std::string& canonical() const { return canonical_; }
  const std::optional<io::Entry>& existing() const { return existing_; }
  // Its name below the folder of the parts; empty if it is elsewhere.
  const std::string& name_below() const { return name_below_; }
  // Its URL, if Redshift can load this job's parts by it, and no others.
  std::string url_for_redshift() const;

  // Before the parts' destination is finished. The report does not list them yet.
  void stage(std::span<const WrittenPart> parts, const Report& report);

  // Waits until it is staged, and takes its receipt from among those of the parts.
  void finish(std::vector<io::Receipt>& receipts);

  // Publishes the parts, and then the manifest.
  void publish(std::vector<io::Receipt> receipts, std::vector<std::string> replaced);

  // For parts that an earlier run has published. Does nothing if it can only go with them.
  void publish_alone();

 private:
  void publish_own();
  void take_over(const io::Entry& file);
  std::string listed_folder() const;

  Run& run_;
  std::string folder_;
  std::string path_;
  std::string canonical_;
  std::string name_below_;
  std::optional<io::Entry> existing_;
  Manifest manifest_;
  std::vector<io::Receipt> own_receipts_;
  io::Destination& parts_;
  std::unique_ptr<io::Destination> own_;  // null where it goes with the parts
};

}  // namespace cleave::engine
