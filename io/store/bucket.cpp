#include "store/bucket.h"

#include <fmt/core.h>

#include <pugixml.hpp>

namespace cleave::io::store {
namespace {

constexpr int64_t ns_per_second = 1'000'000'000;
constexpr std::time_t latest_time = INT64_MAX / ns_per_second;

std::string quoted(const std::string& version) { return '"' + version + '"'; }

Error changed(const Object& object) {
  return {Code::changed, object.url(), "changed while it was being read", "run again once it is at rest"};
}

Error not_understood(const Object& object) {
  return Error(Code::io, object.url(), "the server's reply is not one that the store would give",
               "check the endpoint")
      .permanent();
}

// Azure also answers 412 for a blob that is leased, and has not changed.
bool is_other_version(const Reply& reply) {
  return reply.status == 412 && (reply.code == "ConditionNotMet" || reply.code == "PreconditionFailed");
}

}  // namespace

void Bucket::list(const Object& prefix, ListQuery query, const std::function<void(Entry)>& found) {
  // A page may be empty and still not be the last.
  for (std::string from;;) {
    Page page = list_page(prefix, query, from);
    for (Entry& entry : page.entries) {
      if (!entry.path.starts_with(prefix.key)) throw not_understood(prefix);
      found(std::move(entry));
    }
    if (page.next.empty() || (query.first_only && !page.entries.empty())) return;
    if (page.next == from) throw not_understood(prefix);
    from = std::move(page.next);
  }
}

Head Bucket::head(const Object& object) {
  Head head{send(object, {.method = "HEAD"})};
  if (!head.reply.ok()) return head;
  const Fields& headers = head.reply.headers;
  head.entry = entry_from(object, object.url(), field(headers, "content-length"),
                          field(headers, "last-modified"), field(headers, "etag"));
  head.entry->is_folder = lower_case(field(headers, "x-ms-meta-hdi_isfolder")) == "true" ||
                          field(headers, "x-ms-resource-type") == "directory";
  head.mark = field(headers, "x-amz-meta-cleave") + field(headers, "x-ms-meta-cleave");
  const std::string copy_status = field(headers, "x-ms-copy-status");
  head.whole = copy_status.empty() || copy_status == "success";
  return head;
}

std::optional<Entry> Bucket::stat(const Object& object) {
  const Entry folder{.path = object.url(), .is_folder = true};
  if (object.key.empty()) return folder;
  if (object.key.ends_with('/')) return has_objects_below(object) ? std::optional(folder) : std::nullopt;

  const Head found = head(object);
  if (found.entry) return found.entry;
  const int status = found.reply.status;
  if (status < 400 || status > 404) throw refusal(object, "read", found.reply);
  // The listing also brings out the reason for a refusal, and a policy may allow nothing but the prefix.
  try {
    if (has_objects_below(object.with_key(object.key + '/'))) return folder;
  } catch (const Error& error) {
    // The right to one object need not come with the right to list.
    if (status != 404 || error.code() != Code::io || error.cause().find(": 403 ") == std::string::npos) {
      throw reworded(error, object.url(), error.cause(), error.advice());
    }
  }
  if (status != 404) throw refusal(object, "read", found.reply);
  return std::nullopt;
}

bool Bucket::has_objects_below(const Object& folder) {
  bool any = false;
  list(folder, {.first_only = true}, [&](const Entry&) { any = true; });
  return any;
}

void Bucket::read(const Object& object, const Entry& entry, uint64_t offset, std::span<char> into) {
  Request request{.into = into};
  if (!entry.version.empty()) request.headers["if-match"] = quoted(entry.version);
  const bool ranged = into.size() != entry.size_bytes;
  if (ranged) request.headers["range"] = fmt::format("bytes={}-{}", offset, offset + into.size() - 1);
  const Reply reply = send(object, request);
  if (is_other_version(reply) || reply.status == 416) throw changed(object);
  if (!reply.ok()) throw refusal(object, "read", reply);
  // Not every server or cache on the way heeds the two headers.
  const std::string etag = field(reply.headers, "etag");
  if (!etag.empty() && !entry.version.empty() && trimmed(etag, "\"") != entry.version) throw changed(object);
  if (ranged && !field(reply.headers, "content-range").starts_with(fmt::format("bytes {}-", offset))) {
    throw not_understood(object);
  }
}

bool Bucket::remove(const Object& object, const std::string& version) {
  Request request{.method = "DELETE"};
  if (!version.empty()) request.headers["if-match"] = quoted(version);
  const Reply reply = send(object, request);
  if (reply.status == 501 && !version.empty()) return remove(object, "");  // it has no conditional delete
  if (!version.empty() && is_other_version(reply)) return false;
  if (!reply.ok() && reply.status != 404) throw refusal(object, "remove", reply);
  return true;
}

Error Bucket::refusal(const Object& object, std::string_view verb, const Reply& reply) {
  std::string advice;
  if (reply.code == "RequestTimeTooSkewed") {
    advice = "set this machine's clock";
  } else if (reply.code == "NoSuchBucket" || reply.code == "ContainerNotFound") {
    advice = "check its name, or create it first";
  } else if (reply.code.starts_with("Lease")) {
    advice = "another program holds a lease on it: have that released, or break it";
  } else if (reply.code == "SnapshotsPresent") {
    advice = "it has snapshots, which cleave never removes: remove them first";
  } else if (reply.code.starts_with("BlobImmutable")) {
    advice = "a retention policy or a legal hold protects it";
  } else if (reply.status == 401 || reply.status == 403) {
    advice = access_advice(object);
  } else if (reply.failure != Failure::none) {
    advice = "check the network and the endpoint, which needs http:// if it has no TLS";
  }
  const bool upload_is_gone = reply.code == "NoSuchUpload" || reply.code == "InvalidBlockList";
  const Error error{upload_is_gone || (reply.status == 404 && verb != "write") ? Code::not_found : Code::io,
                    object.url(), fmt::format("cannot {}: {}", verb, reply.describe()), advice};
  // The client does not wait for another's copy to end, but it will end.
  return may_pass(reply) || reply.code == "PendingCopyOperation" ? error : error.permanent();
}

Reply Bucket::send(const Object& object, const Request& request) {
  Moment signed_at;
  const auto make = [&] {
    Request complete = request;
    address_and_sign(object, complete);
    signed_at = std::chrono::steady_clock::now();
    return complete;
  };
  return client_.send(object.request_options, make,
                      [&](const Reply& reply) { return adapt(object, reply, signed_at); });
}

Reply Bucket::require(const Object& object, std::string_view verb, const Request& request) {
  Reply reply = send(object, request);
  if (!reply.ok()) throw refusal(object, verb, reply);
  return reply;
}

pugi::xml_node Bucket::parse_xml(const Object& object, const Reply& reply, const char* root,
                                 pugi::xml_document& document) {
  // A key keeps its white space and its line ends.
  constexpr unsigned as_sent = (pugi::parse_default | pugi::parse_ws_pcdata_single) & ~pugi::parse_eol;
  if (!document.load_buffer(reply.body.data(), reply.body.size(), as_sent) || !document.child(root)) {
    throw not_understood(object);
  }
  return document.child(root);
}

// Times are whole seconds, since HEAD gives no more and must agree with a listing.
Entry Bucket::entry_from(const Object& object, std::string key, std::string_view size,
                         std::string_view modified, std::string_view etag) {
  const std::optional<uint64_t> size_bytes = parse_number(size);
  if (!size_bytes) throw not_understood(object);
  return {.path = std::move(key),
          .size_bytes = *size_bytes,
          .modified_ns =
              std::clamp<std::time_t>(parse_time(modified).value_or(0), 0, latest_time) * ns_per_second,
          .version = std::string(trimmed(etag, "\""))};
}

}  // namespace cleave::io::store
