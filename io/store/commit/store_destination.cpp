#include "store/commit/store_destination.h"

#include <utility>

#include "io/commit.h"
#include "store/commit/journal.h"
#include "store/commit/publisher.h"
#include "store/upload/object_sink.h"

namespace cleave::io::store {
namespace {

class StoreDestination final : public Destination, public OpenCommit {
 public:
  StoreDestination(Transfers& transfers, Object folder, const StageOptions& options)
      : transfers_(transfers),
        folder_(std::move(folder)),
        single_file_(options.single_file),
        shared_(!options.plan.empty()) {}

  std::unique_ptr<Sink> create(const std::string& name, const PartHint& hint) override {
    return open_object_sink(*uploads_, name, hint, single_file_ && !shared_);
  }

  std::vector<Receipt> finish() override {
    std::vector<Receipt> receipts;
    for (Upload& upload : uploads_->finish()) {
      if (upload.size_bytes == unknown_size) continue;
      if (upload.sent_bytes + upload.whole.size() != upload.size_bytes) {
        throw Error(Code::internal, uploads_->object_for(upload.name).url(),
                    "sealed at another size than was written");
      }
      receipts.push_back({upload.name, upload.size_bytes, upload.upload_id.token()});
      upload.keep = upload.keep || shared_;
    }
    return receipts;
  }

  void publish(std::span<const Receipt> parts, std::span<const std::string> replaced) override {
    store::publish(*uploads_, folder_, parts, replaced, {shared_, is_append_, std::exchange(last_work_, {})});
  }

  void mark_as_append() override { is_append_ = true; }
  void before_commit_point(std::function<void()> work) override { last_work_ = std::move(work); }

  void discard() override {
    for (Upload& upload : uploads_->all()) upload.keep = false;
    uploads_ = std::make_unique<Uploads>(transfers_, folder_);
  }

 private:
  Transfers& transfers_;
  const Object folder_;
  const bool single_file_;
  const bool shared_;  // with the other processes of a plan
  bool is_append_ = false;
  std::function<void()> last_work_;
  std::unique_ptr<Uploads> uploads_ = std::make_unique<Uploads>(transfers_, folder_);
};

}  // namespace

std::unique_ptr<Destination> open_store_destination(Transfers& transfers, const Object& output,
                                                    const StageOptions& options) {
  if (!options.single_file) {
    settle_commits(transfers, output);
    return std::make_unique<StoreDestination>(transfers, output, options);
  }
  if (output.key.empty() || output.key.ends_with('/'))
    throw Error(Code::usage, output.url(), "not the name of a file");
  return std::make_unique<StoreDestination>(
      transfers, output.with_key(output.key.substr(0, output.key.rfind('/') + 1)), options);
}

}  // namespace cleave::io::store
