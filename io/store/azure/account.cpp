#include "store/azure/account.h"

#include <fmt/core.h>

#include "cleave/error.hpp"
#include "io/text.h"
#include "store/http/digest.h"
#include "store/login/environment.h"

namespace cleave::io::store {
namespace {

constexpr std::string_view public_cloud = "core.windows.net";

// The emulator's account, whose key is public and the same everywhere.
constexpr std::string_view emulator_settings =
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;"
    "AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

std::string decoded_key(std::string_view text) {
  std::optional<std::string> key = from_base64(trimmed(text));
  if (!key) throw Error(Code::usage, "", "the Azure account key is not base64", "copy it again, whole");
  return std::move(*key);
}

Url usual_endpoint(std::string_view scheme, const std::string& account, std::string_view cloud) {
  return {fmt::format("{}://{}.blob.{}", scheme, url_encode(account), cloud), ""};
}

// Emulators have the account in the path, and the service has it in the host.
std::string account_at(const Url& endpoint) {
  if (!endpoint.path.empty()) return std::string(base_name(endpoint.path));
  return std::string(split_at(endpoint.host(), '.').front());
}

// `cloud` is for an endpoint that does not show it.
std::string blob_host_of(const Account& account, std::string_view cloud) {
  std::string host = lower_case(split_at(account.endpoint.host(), ':').front());
  if (host.find(".blob.") != std::string::npos) return host;
  return cloud.empty() ? "" : std::string(usual_endpoint("https", account.name, cloud).host());
}

Account account_in_variables() {
  Account account{.name = variable({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"}),
                  .key = decoded_key(variable({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"})),
                  .sas = std::string(trimmed(variable({"AZURE_STORAGE_SAS_TOKEN"}), "? \r\n"))};
  if (const std::string endpoint = variable({"AZURE_STORAGE_SERVICE_ENDPOINT"}); !endpoint.empty()) {
    account.endpoint = Url::parse(trimmed(endpoint, "/ "));
    if (account.name.empty()) account.name = account_at(account.endpoint);
  }
  return account;
}

}  // namespace

Account parse_connection_string(std::string_view text) {
  Fields settings = {{"defaultendpointsprotocol", "https"}};
  for (const std::string_view setting : split_at(text, ';')) {
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos) continue;
    settings[lower_case(trimmed(setting.substr(0, equals)))] = trimmed(setting.substr(equals + 1));
  }
  if (lower_case(field(settings, "usedevelopmentstorage")) == "true")
    return parse_connection_string(emulator_settings);

  Account account{.name = field(settings, "accountname"),
                  .key = decoded_key(field(settings, "accountkey")),
                  .sas = std::string(trimmed(field(settings, "sharedaccesssignature"), "?"))};
  const std::string cloud = field(settings, "endpointsuffix");
  if (settings.contains("blobendpoint")) {
    account.endpoint = Url::parse(trimmed(field(settings, "blobendpoint"), "/"));
    if (account.name.empty()) account.name = account_at(account.endpoint);
  } else if (!account.name.empty()) {
    account.endpoint = usual_endpoint(field(settings, "defaultendpointsprotocol"), account.name,
                                      cloud.empty() ? public_cloud : cloud);
  } else {
    throw Error(Code::usage, "", "the Azure connection string has neither an AccountName nor a BlobEndpoint");
  }
  account.blob_host = blob_host_of(account, cloud);
  return account;
}

Account find_account(const Address& address) {
  const auto fits = [&](const Account& account) {
    return address.account.empty() || account.name.empty() || account.name == address.account;
  };
  if (const std::string text = variable({"AZURE_STORAGE_CONNECTION_STRING"}); !text.empty()) {
    if (Account account = parse_connection_string(text); fits(account)) return account;
  }
  Account account = account_in_variables();
  if (!fits(account)) account = {};
  if (account.name.empty()) account.name = address.account;
  if (account.name.empty()) {
    throw Error(Code::usage, address.url(), "no storage account is named",
                "set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING, or use an abfss:// URL");
  }
  if (account.endpoint.origin.empty()) {
    account.endpoint =
        usual_endpoint("https", account.name, address.cloud.empty() ? public_cloud : address.cloud);
  }
  account.blob_host = blob_host_of(account, address.cloud);
  return account;
}

void sign_for_azure(Request& request, const Account& account) {
  Fields headers = request.headers;
  if (request.body.size_bytes() != 0) headers["content-length"] = std::to_string(request.body.size_bytes());
  std::string text = request.method + '\n';
  for (const char* name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type", "date",
        "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"}) {
    text += field(headers, name) + '\n';
  }
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += fmt::format("{}:{}\n", name, value);
  }
  text += '/' + account.name + request.url.path;
  for (const auto& [name, value] : request.query) text += fmt::format("\n{}:{}", name, value);
  const std::string signature = base64(hmac_sha256(account.key, text));
  request.headers["authorization"] = fmt::format("SharedKey {}:{}", account.name, signature);
  request.secrets.push_back(signature);
}

}  // namespace cleave::io::store
