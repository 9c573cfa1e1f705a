#include "commit/destination.h"

#include <fcntl.h>
#include <unistd.h>

#include "commit/publish/publish.h"
#include "commit/staged_parts.h"
#include "io/text.h"
#include "local/files.h"

namespace cleave::io {
namespace {

class StagedDestination final : public Destination {
 public:
  explicit StagedDestination(LocalOutput output) : output_(std::move(output)), staging_(output_) { start(); }

  std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint) override {
    require_unpublished();
    return parts_->create(name, hint);
  }

  std::vector<Receipt> finish() override { return parts_->finish(""); }

  void publish(std::span<const Receipt> parts, std::span<const std::string> replaced) override {
    require_unpublished();
    parts_->writer().finish();
    Publication publication(staging_, parts, replaced);
    spent_ = true;
    if (!lie_as_published(parts)) rearrange(parts);
    io::publish(publication);
    staging_.release();
  }

  void discard() override {
    require_unpublished();
    parts_.reset();
    start();
    remove_tree(output_.context, staging_.parts());
    make_folder(output_.context, staging_.parts());
  }

  bool can_rename() const override { return true; }
  std::string_view emit() const override { return parts_->writer().emit(); }

 private:
  void start() {
    auto tree = std::make_shared<FolderTree>(output_.context, staging_.parts());
    parts_ = std::make_unique<StagedParts>(
        output_, [tree](size_t, const std::string& name) { return tree->make_room_for(name); });
  }

  void require_unpublished() const {
    if (spent_) throw Error(Code::internal, output_.shown, "used again after its publication");
  }

  // Whether the receipts are all of the staged parts, under the names they were staged with.
  bool lie_as_published(std::span<const Receipt> receipts) const {
    const auto& staged = parts_->all();
    std::vector<bool> chosen(staged.size());
    bool as_published = receipts.size() == staged.size();
    for (const Receipt& receipt : receipts) {
      const size_t number = parse_part_number(receipt.token);
      if (number >= staged.size() || chosen[number] || staged[number].size_bytes != receipt.size_bytes) {
        throw Error(Code::internal, output_.shown_path_of(receipt.name), "not a part that this job staged");
      }
      chosen[number] = true;
      as_published = as_published && staged[number].name == receipt.name;
    }
    return as_published;
  }

  // Into a fresh folder, since one part's new name may be another's old one.
  void rearrange(std::span<const Receipt> receipts) {
    const Context& context = output_.context;
    const std::string drafts = staging_.path("drafts");
    move_over(context, staging_.parts(), drafts);
    make_folder(context, staging_.parts());
    FolderTree tree(context, staging_.parts());
    for (const Receipt& receipt : receipts) {
      context.check_cancelled();
      parts_->check_name()(receipt.name);
      const std::string draft = join_path(drafts, parts_->all()[parse_part_number(receipt.token)].name);
      if (!move_if_free(context, draft, tree.make_room_for(receipt.name))) {
        throw name_repeated(output_, receipt.name);
      }
    }
  }

  const LocalOutput output_;
  Staging staging_;
  std::unique_ptr<StagedParts> parts_;  // after staging_, so that writing stops before it is cleared
  bool spent_ = false;
};

// A stream that owns its descriptor.
class DeviceDestination final : public Destination {
 public:
  DeviceDestination(Context& context, Descriptor device, const std::string& path)
      : device_(std::move(device)), stream_(open_stream(context, device_.get(), path)) {}

  bool sequential() const override { return stream_->sequential(); }
  std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint) override {
    return stream_->create(name, hint);
  }
  std::vector<Receipt> finish() override { return stream_->finish(); }
  void publish(std::span<const Receipt> parts, std::span<const std::string> replaced) override {
    stream_->publish(parts, replaced);
  }
  void discard() override { stream_->discard(); }
  std::string_view emit() const override { return stream_->emit(); }

 private:
  Descriptor device_;
  std::unique_ptr<Destination> stream_;
};

// Null unless `path` is something other than a file or a folder.
std::unique_ptr<Destination> open_if_stream(Context& context, const std::string& path) {
  if (const auto descriptor = standard_stream(path)) return open_stream(context, *descriptor, path);
  const auto status = examine(context, path, Links::follow);
  if (!status || S_ISREG(status->st_mode) || S_ISDIR(status->st_mode)) return nullptr;
  Descriptor device = open_special_file(context, path, S_ISFIFO(status->st_mode), Op::open);
  require(context, {Op::open, path}, [&](size_t) { return ::fcntl(device.get(), F_SETFL, 0); });
  return std::make_unique<DeviceDestination>(context, std::move(device), path);
}

}  // namespace

std::optional<int> standard_stream(std::string_view path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  if (path == "/dev/stderr" || path == "/dev/fd/2") return STDERR_FILENO;
  return std::nullopt;
}

std::unique_ptr<Destination> open_local_destination(Context& context, const std::string& path,
                                                    const StageOptions& options) {
  if (options.single_file) {
    if (path.empty() || path.ends_with('/')) throw Error(Code::usage, path, "not the name of a file");
    if (auto stream = open_if_stream(context, path)) return stream;
  }
  LocalOutput output{context, path, resolve(context, path), options.single_file, options.sync};
  if (!options.plan.empty()) return open_plan_destination(std::move(output), options.plan);
  return std::make_unique<StagedDestination>(std::move(output));
}

}  // namespace cleave::io
