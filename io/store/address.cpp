#include "store/address.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cleave/error.hpp"
#include "store/spelling.h"

namespace cleave::io::store {
namespace {

constexpr size_t npos = std::string_view::npos;

// Tokens go to the host that a URL names, so it has to be one of Azure's.
constexpr std::array<std::string_view, 3> clouds = {"core.windows.net", "core.chinacloudapi.cn",
                                                    "core.usgovcloudapi.net"};

struct Components {
  std::string scheme;
  std::string_view authority;
  std::string_view path;  // without its first slash
};

std::pair<std::string_view, std::string_view> cut_at(std::string_view text, std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

Components components_of(std::string_view url) {
  const auto [scheme, rest] = cut_at(url, "://");
  const auto [authority, path] = cut_at(rest, "/");
  return {lower_case(scheme), authority, path};
}

// Any part of a URL that we do not understand may be a secret, so only the scheme is shown.
[[noreturn]] void refuse(const Components& given, const std::string& cause) {
  throw Error(
      Code::usage, given.scheme + "://...", cause,
      "write s3://BUCKET/KEY, az://CONTAINER/PATH, abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH "
      "or https://ACCOUNT.blob.core.windows.net/CONTAINER/PATH");
}

std::string checked_name(const Components& given, std::string_view name, std::string_view what) {
  const std::string_view rest = name.substr(name.starts_with('$') ? 1 : 0);  // as in Azure's $web
  if (trimmed(rest, ".").empty() || url_encode(rest) != rest) {
    refuse(given, fmt::format("the name of the {} is missing or not valid", what));
  }
  return std::string(name);
}

// Returns the endpoint that the host names: "blob" or "dfs".
std::string read_azure_host(const Components& given, std::string_view spelt_host, Address& address) {
  const std::string host = lower_case(spelt_host);
  const auto [account, rest] = cut_at(host, ".");
  const auto [endpoint, cloud] = cut_at(rest, ".");
  if ((endpoint != "blob" && endpoint != "dfs") || std::ranges::find(clouds, cloud) == clouds.end()) {
    refuse(given, "the host is not one of Azure Storage");
  }
  address.account = checked_name(given, account, "account");
  address.cloud = cloud;
  return std::string(endpoint);
}

// A question mark is a wildcard or part of a key, unless a signature follows it.
size_t start_of_sas(std::string_view url) {
  const size_t signature = std::min(url.find("?sig="), url.find("&sig=", url.find('?')));
  return signature == npos ? npos : url.rfind('?', signature);
}

// An https URL spells its key with escapes, so it is restated in the Hadoop form, which does not.
Address parse_https(const Components& given) {
  Address address{.service = Service::azure};
  const std::string endpoint = read_azure_host(given, given.authority, address);
  const auto [container, key] = cut_at(given.path, "/");
  address.bucket = checked_name(given, percent_decode(container), "container");
  address.key = percent_decode(key);
  address.root = fmt::format("{}://{}@{}.{}.{}", endpoint == "dfs" ? "abfss" : "wasbs", address.bucket,
                             address.account, endpoint, address.cloud);
  return address;
}

}  // namespace

Address parse_address(std::string_view url) {
  const size_t sas_start = start_of_sas(url);
  const Components given = components_of(url.substr(0, sas_start));
  Address address =
      given.scheme == "https" ? parse_https(given) : parse_literal_address(url.substr(0, sas_start));
  if (address.service == Service::s3) {
    if (lower_case(url).find("x-amz-signature=") != npos) refuse(given, "presigned URLs are not supported");
    return parse_literal_address(url);
  }
  if (sas_start != npos) address.sas = url.substr(sas_start + 1);
  return address;
}

Address parse_literal_address(std::string_view url) {
  const Components given = components_of(url);
  Address address{.root = given.scheme + "://" + std::string(given.authority),
                  .key = std::string(given.path)};
  if (given.scheme == "s3" || given.scheme == "s3a") {
    address.bucket = checked_name(given, given.authority, "bucket");
    return address;
  }
  address.service = Service::azure;
  if (given.scheme == "az") {
    address.bucket = checked_name(given, given.authority, "container");
  } else if (given.scheme == "abfss" || given.scheme == "abfs" || given.scheme == "wasbs" ||
             given.scheme == "wasb") {
    const auto [container, host] = cut_at(given.authority, "@");
    address.bucket = checked_name(given, container, "container");
    read_azure_host(given, host, address);
  } else {
    refuse(given, "not a kind of URL that cleave knows");
  }
  return address;
}

}  // namespace cleave::io::store
