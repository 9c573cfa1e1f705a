// The URLs of stores, and the spellings in their answers. Nothing here opens a connection.
#include "fuzz/target.h"
#include "io/context.h"
#include "store/address.h"
#include "store/spelling.h"

namespace cleave::fuzz {
namespace {

using namespace io::store;
using io::parse_number;
using io::percent_decode;

void check_address(const Address& address) {
  const Address again = parse_literal_address(address.url());
  require(again.service == address.service && again.root == address.root && again.bucket == address.bucket &&
              again.account == address.account && again.cloud == address.cloud && again.key == address.key,
          "an address reads back from its own URL");
  for (const std::string& name : {address.bucket, address.account}) {
    require(name.find_first_of("/\\@:?#% \r\n") == std::string::npos,
            "a name cannot change a request's host");
  }
  require(address.bucket.find_first_not_of('.') != std::string::npos, "there is a bucket");
  require(address.account.empty() == address.cloud.empty(), "an account has a cloud");
}

void check_signature_is_kept_apart(const std::string& url) {
  const std::string secret = "UNSEEN";
  if (lower_case(percent_decode(url)).find(lower_case(secret)) != std::string::npos) return;
  if (url.find(secret) != std::string::npos) return;
  std::string shown;
  try {
    const Address address = parse_address(url + "?sv=1&sig=" + secret);
    if (address.service == Service::azure) shown = address.url();
  } catch (const Error& error) {
    shown = error.what();
  }
  require(shown.find(secret) == std::string::npos, "a signature is never shown");
}

void check_spellings(const std::string& text) {
  require(percent_decode(url_encode(text)) == text && percent_decode(url_encode_path(text)) == text,
          "escapes read back");
  if (const auto number = parse_number(text)) {
    require(text.find(std::to_string(*number)) != std::string::npos, "a number is what its digits say");
  }
  if (const auto time = parse_time(text); time && *time >= 0 && *time < INT64_C(200'000'000'000)) {
    require(parse_time(http_date(*time)) == time, "a time reads back");
  }
}

void run(Bytes bytes) {
  const std::string text = bytes.word();
  check_spellings(text);
  if (!io::is_url(text)) return;
  if (const auto address = unless_refused([&] { return parse_address(text); })) check_address(*address);
  check_signature_is_kept_apart(text);
}

}  // namespace

Target urls() {
  return {"urls",
          run,
          {"s3://bucket/a/day?.csv", "S3A://b.c/k?X-Amz-Signature=1", "az://$web/a b?sv=1&sig=x",
           "abfss://box@account.dfs.core.windows.net/a/b", "wasbs://box@account.blob.core.chinacloudapi.cn",
           "https://account.blob.core.windows.net/box/a%20b%2F?sig=x", "2013-05-24T00:00:00.000Z",
           "Fri, 24 May 2013 00:00:00 GMT", "18446744073709551615"}};
}

}  // namespace cleave::fuzz
