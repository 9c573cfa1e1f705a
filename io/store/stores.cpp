#include "store/stores.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <set>

#include "io/text.h"
#include "store/address.h"
#include "store/azure/container.h"
#include "store/commit/store_destination.h"
#include "store/s3/keys.h"
#include "store/s3/s3_bucket.h"
#include "store/transfer/object_source.h"

namespace cleave::io::store {
namespace {

// The same for every way to spell a bucket or a container.
std::string canonical_root(const Address& address) {
  if (address.service == Service::s3) return "s3://" + address.bucket;
  return fmt::format("az://{}@{}", address.bucket, find_account(address).name);
}

// A store has only keys. This keeps those that a walk through folders would have come to.
class FolderView {
 public:
  FolderView(const std::string& folder, const ListOptions& options) : folder_(folder), options_(options) {}

  // `below` is the rest of the entry's key, after the folder's.
  void add(std::string_view below, Entry entry) {
    if (base_name(below).starts_with(staged_name_prefix)) return;
    unsigned depth = 0;
    for (const std::string_view step : split_at(below, '/')) {
      if (++depth > options_.depth) return;
      if (!options_.hidden && is_hidden_name(step)) {
        hidden_.emplace(below.data(), step.data() + step.size());
        return;
      }
    }
    if (entry.is_folder) return;
    entry.path = folder_ + std::string(below);
    files_.push_back(std::move(entry));
  }

  Listing finish() { return {std::move(files_), hidden_.size()}; }

 private:
  const std::string& folder_;  // ends in a slash
  const ListOptions& options_;
  std::vector<Entry> files_;
  std::set<std::string> hidden_;
};

class Stores final : public Volume {
 public:
  explicit Stores(Context& context) : transfers_(std::make_unique<Transfers>(context)) {}
  Stores(const Stores&) = delete;
  Stores& operator=(const Stores&) = delete;
  // Dropped reads may still be using the buckets.
  ~Stores() override { transfers_.reset(); }

  std::string adopt(const std::string& path) override {
    const Address address = parse_address(path);
    if (!address.sas.empty()) {
      const std::lock_guard lock(mutex_);
      signatures_[canonical_root(address)].add(address.key, address.sas);
    }
    return address.url();
  }

  std::string canonical(const std::string& path) override {
    const Address address = parse_literal_address(path);
    std::string text = canonical_root(address) + '/' + address.key;
    if (text.ends_with('/')) text.pop_back();
    return text;
  }

  Site site(const std::string& path) override {
    const Object object = locate(path);
    return object.bucket->site(object);
  }

  std::optional<Entry> stat(const std::string& path) override {
    const Object object = locate(path);
    std::optional<Entry> entry = object.bucket->stat(object);
    if (entry) entry->path = path;
    return entry;
  }

  Listing list(const std::string& folder, const ListOptions& options) override {
    const std::string with_slash = folder.ends_with('/') ? folder : folder + '/';
    const Object place = locate(with_slash);
    FolderView view(with_slash, options);
    place.bucket->list(place.with_key(place.key + options.name_prefix), {.one_level = options.depth == 1},
                       [&](Entry entry) {
                         const std::string below = entry.path.substr(place.key.size());
                         view.add(below, std::move(entry));
                       });
    return view.finish();
  }

  std::unique_ptr<Source> read(std::span<const Entry> entries, const ReadRange& range) override {
    return open_object_source(
        *transfers_, [this](const std::string& url) { return locate(url); }, entries, range);
  }

  std::unique_ptr<Destination> stage(const std::string& path, const StageOptions& options) override {
    return open_store_destination(*transfers_, locate(path), options);
  }

  std::vector<RemovalStatus> remove_unchanged(std::span<const Entry> files) override {
    std::vector<RemovalStatus> statuses(files.size());
    transfers_->for_each(files.size(), [&](size_t at) { statuses[at] = remove_if_unchanged(files[at]); });
    return statuses;
  }

  std::shared_ptr<void> lock(const std::string& /*path*/) override { return nullptr; }  // stores have none

 private:
  // It looks first, because some servers ignore a condition on DELETE.
  RemovalStatus remove_if_unchanged(const Entry& file) {
    const Object object = locate(file.path);
    const Head found = object.bucket->head(object);
    if (found.reply.status == 404) return RemovalStatus::missing;
    if (!found.entry) throw object.bucket->refusal(object, "remove", found.reply);
    const bool removed = found.entry->same_content(file) && object.bucket->remove(object, file.version);
    return removed ? RemovalStatus::ok : RemovalStatus::changed;
  }

  Object locate(const std::string& url) {
    Address address = parse_literal_address(url);
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Bucket>& bucket = buckets_[address.root];
    if (!bucket) bucket = open_bucket(address);
    return {bucket.get(), std::move(address.root), std::move(address.key)};
  }

  std::unique_ptr<Bucket> open_bucket(const Address& address) {
    if (address.service == Service::s3) return open_s3_bucket(client_, aws_keys_, address.bucket);
    return open_container(client_, azure_token_, signatures_[canonical_root(address)], find_account(address),
                          address.bucket);
  }

  std::unique_ptr<Transfers> transfers_;
  Client& client_ = transfers_->client;
  Renewed<AwsKeys> aws_keys_{[this] { return find_aws_keys(client_); }};
  Renewed<AzureToken> azure_token_{[this] { return find_azure_token(client_); }};
  std::mutex mutex_;
  std::map<std::string, Signatures> signatures_;            // by canonical root
  std::map<std::string, std::unique_ptr<Bucket>> buckets_;  // by root, as it was spelt
};

}  // namespace
}  // namespace cleave::io::store

namespace cleave::io {

std::unique_ptr<Volume> open_stores(Context& context) { return std::make_unique<store::Stores>(context); }

}  // namespace cleave::io
