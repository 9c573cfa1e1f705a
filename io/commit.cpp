#include "io/commit.h"

#include "io/random_name.h"
#include "io/text.h"
#include "io/volume.h"

namespace cleave::io {

std::string new_commit_id() { return random_name(24); }

void stage_text(Destination& destination, const std::string& name, std::string_view text) {
  const std::unique_ptr<Sink> sink = destination.create(name, {.expected_bytes = text.size()});
  const OutputBytes piece{text};
  sink->write(0, std::span(&piece, 1));
  sink->seal(text.size());
}

std::optional<Entry> Commit::find_record() const {
  return context_.volume(folder_).stat(join_path(folder_, record_name_));
}

bool Commit::settle() const {
  // A record that appears after the folder was settled belongs to a live job, which may yet be taken back.
  const std::optional<Entry> before = find_record();
  context_.volume(folder_).stage(folder_, {});
  const std::optional<Entry> after = find_record();
  if (!after || (before && before->same_content(*after))) return after.has_value();
  throw Error(Code::busy, folder_, "another job is committing there", "run one job at a time on this output");
}

void Commit::forget() const {
  try {
    if (const auto record = find_record()) context_.volume(folder_).remove_unchanged({&*record, 1});
  } catch (const Error& error) {
    // The right to write to a store need not come with the right to remove, and the record does no harm.
    if (!is_url(folder_) || error.code() != Code::io || error.retry()) throw;
  }
}

}  // namespace cleave::io
