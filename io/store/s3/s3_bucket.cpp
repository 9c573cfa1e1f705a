#include "store/s3/s3_bucket.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <pugixml.hpp>
#include <sstream>

#include "store/http/digest.h"
#include "store/s3/profile.h"

namespace cleave::io::store {
namespace {

// Keys are asked for encoded, because XML cannot hold every character. A server that does so says so.
std::string key_in(pugi::xml_node listing, std::string text) {
  if (std::string_view(listing.child_value("EncodingType")) != "url") return text;
  std::ranges::replace(text, '+', ' ');
  return percent_decode(text);
}

// A segment's proof is its ETag, and then a space and its CRC where it was sent with one.
std::string parts_document(const UploadId& upload_id) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("CompleteMultipartUpload");
  root.append_attribute("xmlns") = "http://s3.amazonaws.com/doc/2006-03-01/";
  unsigned number = 0;
  for (const std::string& proof : upload_id.proofs) {
    const size_t space = proof.find(' ');
    pugi::xml_node part = root.append_child("Part");
    part.append_child("PartNumber").text() = ++number;
    part.append_child("ETag").text() = proof.substr(0, space).c_str();
    if (space != std::string::npos)
      part.append_child("ChecksumCRC32C").text() = proof.substr(space + 1).c_str();
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

class S3Bucket final : public Bucket {
 public:
  S3Bucket(Client& client, Renewed<AwsKeys>& keys, std::string name, const AwsSettings& settings)
      : Bucket(client),
        keys_(keys),
        name_(std::move(name)),
        endpoint_(settings.endpoint("s3")),
        addressing_style_(field(settings.profile(settings.profile_name()), "s3.addressing_style")),
        ca_bundle_(settings.ca_bundle()),
        uses_crc_(lower_case(settings.get("AWS_REQUEST_CHECKSUM_CALCULATION",
                                          "request_checksum_calculation")) != "when_required"),
        region_(settings.region()) {}

  // Where the reply names no region, the one that requests are signed for has been accepted.
  Site site(const Object& object) override {
    const Reply reply = send(object.with_key(""), {.method = "HEAD"});
    const std::string named = field(reply.headers, "x-amz-bucket-region");
    return {.region = named.empty() ? region() : named};
  }

  UploadLimits limits() const override {
    return {.most_segments = 10'000, .largest_segment_bytes = 5120 * MiB};
  }

  std::string begin_upload(const Object& object, const std::string& mark) override {
    Request request{.method = "POST", .query = {{"uploads", ""}}, .headers = {{"x-amz-meta-cleave", mark}}};
    if (uses_crc_) request.headers["x-amz-checksum-algorithm"] = "CRC32C";
    pugi::xml_document document;
    return parse_xml(object, require(object, "write", request), "InitiateMultipartUploadResult", document)
        .child_value("UploadId");
  }

  std::string put_segment(const Object& object, const UploadId& upload_id, size_t index,
                          const Body& body) override {
    Request request = checked_put(body);
    request.query = {{"partNumber", std::to_string(index + 1)}, {"uploadId", upload_id.id}};
    const std::string etag = field(require(object, "write", request).headers, "etag");
    return uses_crc_ ? etag + ' ' + field(request.headers, "x-amz-checksum-crc32c") : etag;
  }

  Reply complete(const Object& object, const UploadId& upload_id, bool replace) override {
    const std::string parts = parts_document(upload_id);
    Reply reply = create(
        object, {.method = "POST", .query = {{"uploadId", upload_id.id}}, .body = Body(parts)}, replace);
    // The status is sent before the work is done, so it proves nothing without the document.
    if (reply.ok() && reply.body.find("</CompleteMultipartUploadResult>") == std::string::npos) {
      return {.failure = Failure::broken, .message = "the server did not confirm the upload"};
    }
    return reply;
  }

  Reply put_whole(const Object& object, const std::string& mark, const Body& body, bool replace) override {
    Request request = checked_put(body);
    request.headers["x-amz-meta-cleave"] = mark;
    return create(object, request, replace);
  }

  void abort_upload(const Object& object, const std::string& id) override {
    const Reply reply = send(object, {.method = "DELETE", .query = {{"uploadId", id}}});
    if (!reply.ok() && reply.status != 404) throw refusal(object, "abort an upload", reply);
  }

  // One key at a time, because MinIO does not list uploads by prefix. The key sorts before all it starts.
  std::vector<std::string> open_uploads(const Object& object) override {
    const Request request{.query = {{"uploads", ""}, {"prefix", object.key}, {"encoding-type", "url"}}};
    pugi::xml_document document;
    const pugi::xml_node listing = parse_xml(object, require(object.with_key(""), "list uploads", request),
                                             "ListMultipartUploadsResult", document);
    std::vector<std::string> ids;
    for (const pugi::xml_node upload : listing.children("Upload")) {
      if (key_in(listing, upload.child_value("Key")) == object.key)
        ids.emplace_back(upload.child_value("UploadId"));
    }
    return ids;
  }

 private:
  std::string region() {
    const std::lock_guard lock(mutex_);
    return region_;
  }

  Request checked_put(const Body& body) const {
    Request request{.method = "PUT", .body = body};
    if (uses_crc_) {
      request.headers["x-amz-checksum-crc32c"] = base64(crc32c(body));
    } else {
      request.headers["content-md5"] = base64(md5(body));
    }
    return request;
  }

  Reply create(const Object& object, const Request& request, bool replace) {
    if (replace) return send(object, request);
    // Compatible servers may ignore the condition, or lack it. For them, looking first is the next best.
    if (endpoint_ && head(object).entry) return {.status = 412};
    Request conditional = request;
    conditional.headers["if-none-match"] = "*";
    const Reply reply = send(object, conditional);
    return reply.status == 501 && endpoint_ ? send(object, request) : reply;
  }

  Page list_page(const Object& prefix, ListQuery query, const std::string& from) override {
    Request request{.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix.key}}};
    if (query.one_level) request.query["delimiter"] = "/";
    if (query.first_only) request.query["max-keys"] = "1";
    if (!from.empty()) request.query["continuation-token"] = from;
    const Reply reply = send(prefix.with_key(""), request);
    if (!reply.ok()) throw refusal(prefix, "list", reply);

    pugi::xml_document document;
    const pugi::xml_node listing = parse_xml(prefix, reply, "ListBucketResult", document);
    Page page;
    for (const pugi::xml_node item : listing.children("Contents")) {
      Entry entry = entry_from(prefix, key_in(listing, item.child_value("Key")), item.child_value("Size"),
                               item.child_value("LastModified"), item.child_value("ETag"));
      entry.is_folder =
          entry.size_bytes == 0 && (entry.path.ends_with('/') || entry.path.ends_with("_$folder$"));
      page.entries.push_back(std::move(entry));
    }
    for (const pugi::xml_node folder : listing.children("CommonPrefixes")) {
      page.entries.push_back({.path = key_in(listing, folder.child_value("Prefix")), .is_folder = true});
    }
    if (listing.child("IsTruncated").text().as_bool()) {
      page.next = listing.child_value("NextContinuationToken");
      if (page.next.empty())
        throw Error(Code::io, prefix.url(), "the server cut a listing short with no way to go on")
            .permanent();
    }
    return page;
  }

  void address_and_sign(const Object& object, Request& request) override {
    const std::string region = this->region();
    request.url = s3_url(name_, region, endpoint_, addressing_style_);
    if (!object.key.empty() || request.url.path.empty())
      request.url.path += '/' + url_encode_path(object.key);
    request.ca_bundle = ca_bundle_;
    // The checksum of a body is among the signed headers, and costs far less than a SHA-256.
    if (const auto keys = keys_.get(); !keys->is_anonymous())
      sign_for_aws(request, *keys, {region, "s3"}, "UNSIGNED-PAYLOAD");
  }

  bool adapt(const Object& /*object*/, const Reply& reply, Moment signed_at) override {
    if (const std::string region = field(reply.headers, "x-amz-bucket-region"); !region.empty()) {
      const std::lock_guard lock(mutex_);
      if (region != region_) {
        region_ = region;
        moved_at_ = std::chrono::steady_clock::now();
      }
      if (moved_at_ > signed_at || reply.status == 301) return true;
    }
    // An expired token is a 400 at AWS and a 403 elsewhere, and a reply to HEAD has no code.
    const bool about_token = reply.code.empty() || reply.code.find("Token") != std::string::npos ||
                             reply.code == "InvalidAccessKeyId";
    if ((reply.status != 400 && reply.status != 403) || !about_token || keys_.get()->session_token.empty())
      return false;
    keys_.distrust(signed_at);
    return true;
  }

  std::string access_advice(const Object& /*object*/) override {
    if (!keys_.get()->is_anonymous()) return "check the AWS credentials and what they are allowed to do";
    return "no AWS credentials were found: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  }

  Renewed<AwsKeys>& keys_;
  const std::string name_;
  const std::optional<Url> endpoint_;
  const std::string addressing_style_;
  const std::string ca_bundle_;
  const bool uses_crc_;
  std::mutex mutex_;
  std::string region_;
  Moment moved_at_;
};

}  // namespace

Url s3_url(const std::string& bucket, const std::string& region, const std::optional<Url>& endpoint,
           const std::string& addressing_style) {
  Url url = endpoint.value_or(Url::parse(aws_host("s3", region)));
  // A dot in the name would not match the wildcard in the server's certificate.
  const bool fits_host =
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  if (fits_host && (addressing_style == "virtual" || (!endpoint && addressing_style != "path"))) {
    url.origin.insert(url.origin.size() - url.host().size(), bucket + '.');
  } else {
    url.path += '/' + url_encode(bucket);
  }
  return url;
}

std::unique_ptr<Bucket> open_s3_bucket(Client& client, Renewed<AwsKeys>& keys, std::string name) {
  return std::make_unique<S3Bucket>(client, keys, std::move(name), AwsSettings(client.context()));
}

}  // namespace cleave::io::store
