// A commit that can be asked afterwards whether it happened, on any volume.
//
// It publishes a small hidden file, its record, together with its parts. Taking a folder with Volume::stage()
// completes or takes back whatever was interrupted there, so the record then exists only if the commit
// happened.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/context.h"
#include "io/sink.h"

namespace cleave::io {

inline constexpr std::string_view commit_record_prefix = ".cleave-commit-";

std::string new_commit_id();

// Stages a file that is small enough to be written at once.
void stage_text(Destination& destination, const std::string& name, std::string_view text);

// A destination whose commit point comes after its parts are visible, so that other work can go between the
// two.
class OpenCommit {
 public:
  virtual ~OpenCommit() = default;
  // The parts add to earlier ones, so a rerun could double their rows and must always be able to settle.
  virtual void mark_as_append() = 0;
  // publish() calls `work` once every part is visible, and takes the parts back if it throws.
  virtual void before_commit_point(std::function<void()> work) = 0;
};

class Commit {
 public:
  Commit(Context& context, std::string folder, std::string record_name)
      : context_(context), folder_(std::move(folder)), record_name_(std::move(record_name)) {}
  static Commit with_id(Context& context, std::string folder, std::string_view id) {
    return {context, std::move(folder), std::string(commit_record_prefix).append(id)};
  }

  const std::string& record_name() const { return record_name_; }
  std::optional<Entry> find_record() const;

  // Completes the commit or takes it back, and returns whether it happened. The caller must not hold the
  // folder.
  bool settle() const;

  // Removes the record, once the answer is stored elsewhere.
  void forget() const;

 private:
  Context& context_;
  std::string folder_;
  std::string record_name_;
};

}  // namespace cleave::io
