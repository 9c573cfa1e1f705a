// An S3 bucket or an Azure container. What the two have in common is done here, once.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cleave/error.hpp"
#include "io/volume.h"
#include "store/http/client.h"
#include "store/login/renewed.h"
#include "store/transfer/segment_sizes.h"
#include "store/upload/upload_id.h"

namespace pugi {
class xml_document;
class xml_node;
}  // namespace pugi

namespace cleave::io::store {

class Bucket;

// An object or a prefix, as one request_options sees it.
struct Object {
  Bucket* bucket = nullptr;
  std::string root;  // as the user spelt it
  std::string key;
  RequestOptions request_options;

  std::string url() const { return key.empty() ? root : root + '/' + key; }
  Object with_key(std::string other) const { return {bucket, root, std::move(other), request_options}; }
};

// The start of the names under which a store keeps bytes that are not yet published.
inline constexpr std::string_view staged_name_prefix = ".cleave-staged-";

struct ListQuery {
  bool one_level = false;  // deeper objects show as their folders
  bool first_only = false;
};

struct Head {
  Reply reply;
  std::optional<Entry> entry;  // nothing, unless the reply is a success
  std::string mark;            // of the upload that made the object, if cleave did
  bool whole = true;           // not the target of a copy that is under way or has failed
};

class Bucket {
 public:
  explicit Bucket(Client& client) : client_(client) {}
  virtual ~Bucket() = default;

  // The entries here have keys for paths. Folders and their placeholders are among them.
  void list(const Object& prefix, ListQuery query, const std::function<void(Entry)>& found);
  // Does not throw for a refusal: a reply to HEAD gives no reason, so the caller may know better.
  Head head(const Object& object);
  // A file, a folder or nothing.
  std::optional<Entry> stat(const Object& object);
  // Fills all of `into` from the version that `entry` describes.
  void read(const Object& object, const Entry& entry, uint64_t offset, std::span<char> into);
  // False where the object is there in another version. An empty `version` matches any.
  bool remove(const Object& object, const std::string& version);

  // A refusal is no error: the right to write need not come with the right to ask.
  virtual Site site(const Object& object) = 0;

  virtual UploadLimits limits() const = 0;
  // Returns the store's name for the upload, if it has one.
  virtual std::string begin_upload(const Object& object, const std::string& mark) = 0;
  // Returns what complete() needs to know of the segment. Only the upload_id's mark and id are read.
  virtual std::string put_segment(const Object& object, const UploadId& upload_id, size_t index,
                                  const Body& body) = 0;
  // The two ways to make an object visible. The caller judges the reply.
  virtual Reply complete(const Object& object, const UploadId& upload_id, bool replace) = 0;
  virtual Reply put_whole(const Object& object, const std::string& mark, const Body& body, bool replace) = 0;
  virtual void abort_upload(const Object& object, const std::string& id) = 0;
  // The ids of the uploads to this very key that are open, and can be aborted.
  virtual std::vector<std::string> open_uploads(const Object& object) = 0;

  // "cannot VERB: 403 AccessDenied: ...", with advice.
  Error refusal(const Object& object, std::string_view verb, const Reply& reply);

 protected:
  struct Page {
    std::vector<Entry> entries;
    std::string next;  // empty on the last page
  };

  Client& client() const { return client_; }
  // Addresses, signs and sends a request whose URL is still empty.
  Reply send(const Object& object, const Request& request);
  // As send(), but anything other than success throws.
  Reply require(const Object& object, std::string_view verb, const Request& request);
  // The root element of a reply's body, which must have this name.
  static pugi::xml_node parse_xml(const Object& object, const Reply& reply, const char* root,
                                  pugi::xml_document& document);
  static Entry entry_from(const Object& object, std::string key, std::string_view size,
                          std::string_view modified, std::string_view etag);

 private:
  virtual Page list_page(const Object& prefix, ListQuery query, const std::string& from) = 0;
  virtual void address_and_sign(const Object& object, Request& request) = 0;
  // Learns from a refusal. Returns whether the request would now be made differently.
  virtual bool adapt(const Object& object, const Reply& reply, Moment signed_at) = 0;
  // What to do about a refusal that concerns access.
  virtual std::string access_advice(const Object& object) = 0;

  bool has_objects_below(const Object& folder);

  Client& client_;
};

}  // namespace cleave::io::store
