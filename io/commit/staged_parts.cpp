#include "commit/staged_parts.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <climits>

#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

size_t longest_name_bytes(const Context& context, std::string path) {
  struct statvfs file_system {};
  const auto ask = [&](size_t) { return ::statvfs(path.c_str(), &file_system); };
  while (attempt(context, {Op::stat, path}, ask) < 0) {
    if (errno != ENOENT || path == "/") return NAME_MAX;
    path = std::string(folder_of(path));
  }
  return file_system.f_namemax == 0 ? NAME_MAX : file_system.f_namemax;
}

}  // namespace

NameCheck::NameCheck(const LocalOutput& output)
    : output_(output), most_bytes_(longest_name_bytes(output.context, output.path)) {}

void NameCheck::operator()(const std::string& name) const {
  if (!stays_below(name) || name.starts_with(staging_prefix)) {
    throw Error(Code::usage, name, "not a name that a part in " + output_.shown + " can have");
  }
  for (std::string_view rest = name; !rest.empty(); rest = folder_of(rest)) {
    const size_t size_bytes = base_name(rest).size();
    if (size_bytes <= most_bytes_) continue;
    throw Error(Code::limit, output_.shown_path_of(rest),
                fmt::format("a name of {} bytes, where the file system allows {}", size_bytes, most_bytes_),
                "choose a shorter name");
  }
}

std::string FolderTree::make_room_for(std::string_view name) {
  const std::string_view folder = folder_of(name);
  const auto is_made = [&] {
    const std::lock_guard lock(mutex_);
    return made_.contains(folder);
  };
  if (!folder.empty() && !is_made()) {
    make_folder(context_, make_room_for(folder));
    const std::lock_guard lock(mutex_);
    made_.emplace(folder);
  }
  return join_path(root_, name);
}

// Puts off making the part's folder until a worker first writes to it.
class StagedParts::PartSink final : public Sink {
 public:
  PartSink(StagedParts& owner, size_t number, StagedFile& part, const PartHint& hint)
      : owner_(owner), number_(number), part_(part), hint_(hint) {}

  void write(uint64_t offset, std::span<const OutputBytes> pieces) override { file().write(offset, pieces); }

  void seal(uint64_t size_bytes) override {
    file().seal(size_bytes);
    const std::lock_guard lock(owner_.mutex_);
    part_.size_bytes = size_bytes;
  }

 private:
  Sink& file() {
    const std::lock_guard lock(mutex_);
    if (!file_) {
      file_ = owner_.writer_->create(owner_.place_(number_, part_.name),
                                     owner_.output_.shown_path_of(part_.name), hint_);
    }
    return *file_;
  }

  StagedParts& owner_;
  const size_t number_;
  StagedFile& part_;
  const PartHint hint_;
  std::mutex mutex_;
  std::unique_ptr<Sink> file_;
};

StagedParts::StagedParts(const LocalOutput& output, PathOfPart place)
    : output_(output),
      place_(std::move(place)),
      check_name_(output),
      writer_(make_file_writer(output.context, output.sync)) {}

std::unique_ptr<Sink> StagedParts::create(const std::string& name, const PartHint& hint) {
  check_name_(name);
  const std::lock_guard lock(mutex_);
  StagedFile& part = parts_.emplace_back(StagedFile{name});
  if (!names_.insert(part.name).second) {
    parts_.pop_back();
    throw name_repeated(output_, name);
  }
  return std::make_unique<PartSink>(*this, parts_.size() - 1, part, hint);
}

std::vector<Receipt> StagedParts::finish(std::string_view token_prefix) {
  std::vector<Receipt> receipts;
  {
    const std::lock_guard lock(mutex_);
    receipts.reserve(parts_.size());
    for (size_t number = 0; number < parts_.size(); ++number) {
      const StagedFile& part = parts_[number];
      if (part.size_bytes == unknown_size) continue;
      receipts.push_back({part.name, part.size_bytes, std::string(token_prefix) + std::to_string(number)});
    }
  }
  writer_->finish();
  return receipts;
}

Error name_repeated(const LocalOutput& output, std::string_view name) {
  return {Code::exists, output.shown_path_of(name), "two parts have this name"};
}

size_t parse_part_number(std::string_view digits) { return parse_number(digits).value_or(SIZE_MAX); }

}  // namespace cleave::io
