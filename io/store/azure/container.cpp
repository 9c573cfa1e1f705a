#include "store/azure/container.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <pugixml.hpp>
#include <set>

#include "io/text.h"
#include "store/http/digest.h"
#include "store/login/environment.h"

namespace cleave::io::store {
namespace {

constexpr const char* api_version = "2021-12-02";
constexpr std::chrono::milliseconds copy_poll_interval{500};

// Where a segment's block waits, which is all that its proof has to say.
constexpr std::string_view in_place = "p";
constexpr std::string_view set_aside = "a";

// Of one length, as the service demands, and different for each upload, so that rivals never mix blocks.
std::string block_id(const std::string& mark, size_t index) {
  return base64(fmt::format("{}{:016}", mark, index));
}

Object aside(const Object& object, const std::string& mark) {
  return object.with_key(join_path(folder_of(object.key), std::string(staged_name_prefix) + mark));
}

// A blob takes no blocks if the ADLS or SFTP interface wrote it, if it is not a block blob, or if another
// tool has left blocks there whose ids have another length.
bool takes_no_blocks(const Reply& reply) {
  return reply.code.starts_with("BlobOperationNotSupported") || reply.code == "InvalidBlobOrBlock" ||
         reply.code == "InvalidBlobType";
}

Request checked_put(const Body& body, Fields query) {
  return {.method = "PUT",
          .query = std::move(query),
          .headers = {{"content-md5", base64(md5(body))}},
          .body = body};
}

Request creating(Request request, const std::string& mark, bool replace) {
  request.headers["x-ms-meta-cleave"] = mark;
  if (!replace) request.headers["if-none-match"] = "*";
  return request;
}

std::string name_in(pugi::xml_node item) {
  const pugi::xml_node name = item.child("Name");
  return name.attribute("Encoded").as_bool() ? percent_decode(name.child_value()) : name.child_value();
}

bool is_directory(pugi::xml_node blob) {
  return std::string_view(blob.child("Properties").child_value("ResourceType")) == "directory" ||
         blob.child("Metadata").find_child([](pugi::xml_node item) {
           return lower_case(item.name()) == "hdi_isfolder" && item.text().as_bool();
         });
}

class Container final : public Bucket {
 public:
  Container(Client& client, Renewed<AzureToken>& token, const Signatures& signatures, Account account,
            std::string name)
      : Bucket(client),
        token_(token),
        signatures_(signatures),
        account_(std::move(account)),
        name_(std::move(name)) {}

  Site site(const Object& object) override {
    const Reply reply = send(object, {.query = {{"restype", "account"}, {"comp", "properties"}}});
    const std::string answer = lower_case(field(reply.headers, "x-ms-is-hns-enabled"));
    return {.blob_host = account_.blob_host,
            .hierarchical = answer.empty() ? std::nullopt : std::optional(answer == "true")};
  }

  UploadLimits limits() const override {
    return {.most_segments = 50'000, .largest_segment_bytes = 4000 * MiB};
  }

  // Blocks need no beginning and cannot be aborted: the service drops them after a week, or at a commit.
  std::string begin_upload(const Object& /*object*/, const std::string& /*mark*/) override { return {}; }
  void abort_upload(const Object& /*object*/, const std::string& /*id*/) override {}
  std::vector<std::string> open_uploads(const Object& /*object*/) override { return {}; }

  std::string put_segment(const Object& object, const UploadId& upload_id, size_t index,
                          const Body& body) override {
    const Request request =
        checked_put(body, {{"comp", "block"}, {"blockid", block_id(upload_id.mark, index)}});
    if (!is_diverted(upload_id.mark)) {
      const Reply reply = send(object, request);
      if (reply.ok()) return std::string(in_place);
      if (!takes_no_blocks(reply)) throw refusal(object, "write", reply);
      const std::lock_guard lock(mutex_);
      diverted_.insert(upload_id.mark);
    }
    require(aside(object, upload_id.mark), "write", request);
    return std::string(set_aside);
  }

  Reply complete(const Object& object, const UploadId& upload_id, bool replace) override {
    std::string blocks = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (size_t index = 0; index < upload_id.proofs.size(); ++index) {
      blocks += fmt::format("<Latest>{}</Latest>", block_id(upload_id.mark, index));
    }
    blocks += "</BlockList>";
    const Request commit = checked_put(Body(blocks), {{"comp", "blocklist"}});
    if (upload_id.proofs.front() != set_aside) return send(object, creating(commit, upload_id.mark, replace));

    const Object staged = aside(object, upload_id.mark);
    Reply reply = send(staged, commit);
    if (reply.ok()) reply = copy(staged, object, upload_id.mark, replace);
    if (reply.ok() || (reply.status >= 400 && reply.status < 500 && reply.code != "PendingCopyOperation"))
      remove(staged, "");
    return reply;
  }

  Reply put_whole(const Object& object, const std::string& mark, const Body& body, bool replace) override {
    Request request = checked_put(body, {});
    request.headers["x-ms-blob-type"] = "BlockBlob";
    return send(object, creating(request, mark, replace));
  }

 private:
  bool is_diverted(const std::string& mark) {
    const std::lock_guard lock(mutex_);
    return diverted_.contains(mark);
  }

  // Within one account the service mostly finishes a copy before it replies.
  Reply copy(const Object& from, const Object& to, const std::string& mark, bool replace) {
    const Url source = url_of(from.key, sas_for(to.key));
    const Request request{.method = "PUT", .headers = {{"x-ms-copy-source", source.origin + source.path}}};
    Reply reply = send(to, creating(request, mark, replace));
    if (reply.code == "PendingCopyOperation") {  // perhaps our own, whose reply was lost
      if (Head found = head(to); found.mark == mark) reply = std::move(found.reply);
    }
    while (reply.ok() && field(reply.headers, "x-ms-copy-status") == "pending") {
      client().pause(to.request_options, copy_poll_interval);
      reply = head(to).reply;
    }
    if (!reply.ok() || field(reply.headers, "x-ms-copy-status") == "success") return reply;
    return {.failure = Failure::permanent, .message = "the service failed to copy it from " + from.url()};
  }

  Page list_page(const Object& prefix, ListQuery query, const std::string& from) override {
    Request request{.query = {{"restype", "container"}, {"comp", "list"}, {"include", "metadata"}}};
    if (!prefix.key.empty()) request.query["prefix"] = prefix.key;
    if (query.one_level) request.query["delimiter"] = "/";
    if (query.first_only) request.query["maxresults"] = "1";
    if (!from.empty()) request.query["marker"] = from;
    const Reply reply = require(prefix, "list", request);

    pugi::xml_document document;
    const pugi::xml_node listing = parse_xml(prefix, reply, "EnumerationResults", document);
    Page page{.next = std::string(trimmed(listing.child_value("NextMarker")))};
    for (const pugi::xml_node blob : listing.child("Blobs").children("Blob")) {
      const pugi::xml_node details = blob.child("Properties");
      Entry entry = entry_from(prefix, name_in(blob), details.child_value("Content-Length"),
                               details.child_value("Last-Modified"), details.child_value("Etag"));
      entry.is_folder = is_directory(blob) || (entry.size_bytes == 0 && entry.path.ends_with('/'));
      page.entries.push_back(std::move(entry));
    }
    for (const pugi::xml_node folder : listing.child("Blobs").children("BlobPrefix")) {
      page.entries.push_back({.path = name_in(folder), .is_folder = true});
    }
    return page;
  }

  // Empty where the account key or a token is to be used.
  std::string sas_for(const std::string& key) const {
    std::string sas = signatures_.covering(key);
    if (!sas.empty() || !account_.key.empty()) return sas;
    return account_.sas.empty() ? signatures_.any() : account_.sas;
  }

  bool uses_token(const Object& object) const { return account_.key.empty() && sas_for(object.key).empty(); }

  Url url_of(const std::string& key, const std::string& sas) const {
    Url url{account_.endpoint.origin, account_.endpoint.path + '/' + name_};
    if (!key.empty()) url.path += '/' + url_encode_path(key);
    if (!sas.empty()) url.path += '?' + sas;
    return url;
  }

  void address_and_sign(const Object& object, Request& request) override {
    const std::string sas = sas_for(object.key);
    // A listing goes to the container, but with the SAS for its prefix.
    request.url = url_of(request.query.contains("restype") ? "" : object.key, sas);
    request.ca_bundle = ca_bundle_;
    request.headers["x-ms-version"] = api_version;
    request.headers["x-ms-date"] = http_date(std::time(nullptr));
    if (!sas.empty()) {
      for (const std::string_view item : split_at(sas, '&')) {
        if (item.starts_with("sig="))
          request.secrets = {std::string(item.substr(4)), percent_decode(item.substr(4))};
      }
    } else if (!account_.key.empty()) {
      sign_for_azure(request, account_);
    } else if (const auto token = token_.get(); !token->is_anonymous()) {
      request.headers["authorization"] = "Bearer " + token->text;
      request.secrets = {token->text};
    }
  }

  bool adapt(const Object& object, const Reply& reply, Moment signed_at) override {
    const bool about_token = reply.status == 401 || reply.code == "AuthenticationFailed";
    if (!about_token || !uses_token(object) || token_.get()->is_anonymous()) return false;
    token_.distrust(signed_at);
    return true;
  }

  std::string access_advice(const Object& object) override {
    if (!sas_for(object.key).empty()) return "check the SAS: its permissions, its scope and when it expires";
    if (!account_.key.empty()) return "check the account key and this machine's clock";
    if (!token_.get()->is_anonymous())
      return "the identity needs a role such as Storage Blob Data Contributor";
    return "no Azure credentials were found: run az login, or set AZURE_STORAGE_CONNECTION_STRING";
  }

  Renewed<AzureToken>& token_;
  const Signatures& signatures_;
  const Account account_;
  const std::string name_;
  const std::string ca_bundle_ = ca_bundle();
  std::mutex mutex_;
  std::set<std::string> diverted_;  // the marks of the uploads whose blocks are set aside
};

}  // namespace

std::unique_ptr<Bucket> open_container(Client& client, Renewed<AzureToken>& token,
                                       const Signatures& signatures, Account account, std::string name) {
  return std::make_unique<Container>(client, token, signatures, std::move(account), std::move(name));
}

}  // namespace cleave::io::store
