// The hidden folder in which one job prepares its output, and which keeps other jobs away from it.
//
//   lock      held with flock for as long as the job lives
//   parts/    the parts, under their final names
//   journal   what a publication in steps is about to do; renamed to `done` at its commit point
//   aside/    the files that such a publication replaces
#pragma once

#include <string>
#include <string_view>

#include "local/folders.h"
#include "local/listing.h"
#include "local/lock_file.h"

namespace cleave::io {

struct LocalOutput {
  Context& context;
  std::string shown;  // as the user gave it
  std::string path;   // absolute, and free of symbolic links
  bool single_file = false;
  bool sync = true;

  std::string parent() const;

  // Where a part ends up, and how messages name it.
  std::string path_of(std::string_view name) const;
  std::string shown_path_of(std::string_view name) const;

  // Staging lies inside a folder that exists, which may be a mount point or have a read-only parent.
  std::string staging_inside() const;
  std::string staging_beside() const;
  // Throws Code::exists where a file stands in place of the folder, or a folder in place of the file.
  bool is_existing_folder() const;

  // sync_folders(), unless the job does without.
  void make_durable(const std::string& root, const FolderNames& below = {}) const;
};

// The hold on one staging folder. Letting go removes the folder only if it is empty.
class StagingLock {
 public:
  explicit StagingLock(const LocalOutput& output) : output_(output), file_(output.context) {}
  StagingLock(const StagingLock&) = delete;
  StagingLock& operator=(const StagingLock&) = delete;
  ~StagingLock() { release(); }

  // Makes the folder if need be. False where another job changed it in the meantime.
  bool take(const std::string& folder);
  bool in_place() const { return file_.in_place(); }
  bool inherited() const { return inherited_; }
  const std::string& folder() const { return folder_; }
  void moved_to(const std::string& folder);
  void release() noexcept;

 private:
  const LocalOutput& output_;
  LockFile file_;
  std::string folder_;  // empty when nothing is held
  bool inherited_ = false;
};

class Staging {
 public:
  // Throws Code::busy. Undoes or completes whatever a killed job left.
  explicit Staging(const LocalOutput& output);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { release(); }

  const LocalOutput& output() const { return output_; }
  const std::string& folder() const { return lock_.folder(); }
  std::string path(std::string_view name) const;
  std::string parts() const { return path("parts"); }

  // Leaves the inside of the output, so that the output can be exchanged. False where it cannot.
  bool move_beside();

  // Brings a publication that has failed to the old state or the new. If that throws, staging stays as
  // it is for the next job.
  void recover();

  // Finishes off a publication that has succeeded.
  void tidy() noexcept;

  // Removes the folder and lets go of the output.
  void release() noexcept;

  // From here until recover() or tidy() has worked, staging may hold the only copy of a user's file.
  void begin_publishing() { disposable_ = false; }

 private:
  bool take();

  const LocalOutput& output_;
  NewFolders parents_;
  StagingLock lock_;
  bool disposable_ = true;
};

}  // namespace cleave::io
