#include "io/removal.h"

#include <utility>

#include "io/text.h"
#include "local/local_removal.h"

namespace cleave::io {
namespace {

// A store cannot rename, and need not: it removes an object only if its ETag is the one that was read.
class StoreRemoval final : public Removal {
 public:
  StoreRemoval(Volume& volume, std::string folder) : volume_(volume), folder_(std::move(folder)) {}

  std::vector<RemovalStatus> hide(std::span<const Entry> files) override {
    return {files.size(), RemovalStatus::ok};
  }

  std::vector<RemovalStatus> remove(std::span<const Entry> files) override {
    std::vector<Entry> objects(files.begin(), files.end());
    for (Entry& object : objects) object.path = join_path(folder_, object.path);
    return volume_.remove_unchanged(objects);
  }

  void restore(std::span<const Entry>) override {}

 private:
  Volume& volume_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Removal> open_removal(Context& context, std::string folder, std::string job) {
  if (is_url(folder)) return std::make_unique<StoreRemoval>(context.volume(folder), folder);
  return open_local_removal(context, std::move(folder), std::move(job));
}

}  // namespace cleave::io
