// The folder that compact or watch takes its files from, and how it lies to the output.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/volume.h"
#include "run.h"

namespace cleave::engine {

// Files that a job leaves alone for one reason, told in one note.
class PassedOver {
 public:
  void add(const io::Entry& file);
  void note(Run& run, std::string_view reason) const;

 private:
  uint64_t count_ = 0;
  std::string first_path_;
};

bool is_unfinished_upload(const io::Entry& file);
// By the time in its entry, against this machine's clock.
bool has_settled(const io::Entry& file, uint64_t settle_seconds);
// What a note gives as the reason for passing over such files.
inline constexpr std::string_view unfinished_reason = "named like an unfinished upload";
std::string unsettled_reason(uint64_t settle_seconds);

// Takes out the files that some process has open for writing, and notes them.
void pass_over_open_files(Run& run, std::vector<io::Entry>& files);

inline bool has_inode(const io::Entry& file) { return !file.version.empty() && !io::is_url(file.path); }

class SourceTree {
 public:
  // The job's one input. Throws unless it is a folder.
  SourceTree(Run& run, const std::string& output);

  io::Volume& volume() const { return run_.io().volume(root_); }
  const std::string& root() const { return root_; }
  const std::string& canonical() const { return canonical_; }
  bool is_in_place() const { return canonical_ == canonical_output_; }

  // In natural order, without what lies in an output folder inside the tree.
  std::vector<io::Entry> list(bool details) const;
  // The same with details, whatever the files' names, but without links and cleave's state.
  std::vector<io::Entry> list_everything() const;

  // Stored state names a file by its path below the root, which holds from any current folder.
  std::string_view name_of(const io::Entry& file) const;
  io::Entry named(io::Entry file) const;
  io::Entry located(io::Entry named_file) const;

  // Those of the named files that are gone, or no longer as their entries say.
  std::vector<std::string> find_changed(std::span<const io::Entry> named_files) const;
  void require_unchanged(std::span<const io::Entry> named_files) const;

  // Throws where parts in this subfolder of the output would be sources for the next run.
  void require_apart(std::string_view subfolder) const;

 private:
  PassedOver drop_output(std::vector<io::Entry>& files) const;

  Run& run_;
  std::string root_;
  std::string canonical_;
  std::string canonical_output_;
  size_t root_bytes_;  // with the slash that follows
};

}  // namespace cleave::engine
