#include "store/azure/token.h"

#include <fmt/core.h>

#include "cleave/error.hpp"
#include "store/login/environment.h"

namespace cleave::io::store {
namespace {

constexpr const char* resource = "https://storage.azure.com/";
constexpr uint64_t assumed_life_seconds = 600;

[[noreturn]] void fail(std::string_view source, std::string_view cause, bool is_passing = false) {
  const Error error(Code::io, "", fmt::format("cannot get an Azure token from {}: {}", source, cause));
  throw is_passing ? Error(error) : error.permanent();
}

AzureToken token_in(const Fields& answer, std::string_view source) {
  AzureToken token{field(answer, answer.contains("accessToken") ? "accessToken" : "access_token")};
  if (token.text.empty()) fail(source, "its answer holds no token");
  const uint64_t life_seconds = parse_number(field(answer, "expires_in")).value_or(assumed_life_seconds);
  const uint64_t expires =
      parse_number(field(answer, "expires_on")).value_or(std::time(nullptr) + life_seconds);
  token.expires = static_cast<std::time_t>(std::min<uint64_t>(expires, never));
  return token;
}

// Of a refusal, only the codes are shown: its prose may repeat what was sent.
AzureToken token_in(Reply reply, std::string_view source) {
  const Fields answer = json_fields(reply.body);
  if (reply.ok()) return token_in(answer, source);
  if (reply.failure == Failure::none) {
    const std::string prose = field(answer, "error_description");
    reply.code = field(answer, "error");
    reply.message =
        prose.starts_with("AADSTS") ? prose.substr(0, prose.find_first_not_of("ADST0123456789")) : "";
  }
  fail(source, reply.describe(), may_pass(reply));
}

// A service principal proves itself with a secret, and a workload with a token from its cluster.
std::optional<AzureToken> from_application(Client& client) {
  const std::string tenant = variable({"AZURE_TENANT_ID"});
  const std::string secret = variable({"AZURE_CLIENT_SECRET"});
  const std::string token_file = variable({"AZURE_FEDERATED_TOKEN_FILE"});
  if (secret.empty() && token_file.empty()) return std::nullopt;
  const std::string_view source = secret.empty() ? "the workload identity" : "the service principal";
  Fields form = {{"grant_type", "client_credentials"},
                 {"client_id", variable({"AZURE_CLIENT_ID"})},
                 {"scope", std::string(resource) + ".default"}};
  if (tenant.empty() || form["client_id"].empty())
    fail(source, "AZURE_TENANT_ID or AZURE_CLIENT_ID is not set");
  if (secret.empty()) {
    form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    form["client_assertion"] = read_token_file(client.context(), token_file);
  } else {
    form["client_secret"] = secret;
  }
  std::string authority = variable({"AZURE_AUTHORITY_HOST"});
  if (authority.empty()) authority = "login.microsoftonline.com";
  const std::string body = encode_fields(form);
  const Request request{
      .method = "POST",
      .url = Url::parse(fmt::format("{}/{}/oauth2/v2.0/token", trimmed(authority, "/"), url_encode(tenant))),
      .headers = {{"content-type", "application/x-www-form-urlencoded"}},
      .body = Body(body),
      .ca_bundle = ca_bundle()};
  return token_in(client.send({}, request), source);
}

std::optional<AzureToken> from_managed_identity(Client& client) {
  constexpr std::string_view source = "the managed identity";
  Request request{.query = {{"resource", resource}}, .local_service = true};
  if (const std::string id = variable({"AZURE_CLIENT_ID"}); !id.empty()) request.query["client_id"] = id;

  // App Service, Functions and Container Apps name an endpoint of their own.
  const std::string endpoint = variable({"IDENTITY_ENDPOINT"});
  if (const std::string proof = variable({"IDENTITY_HEADER"}); !endpoint.empty() && !proof.empty()) {
    request.url = Url::parse(endpoint);
    request.query["api-version"] = "2019-08-01";
    request.headers["x-identity-header"] = proof;
    return token_in(client.send({}, request), source);
  }

  std::string host = variable({"AZURE_POD_IDENTITY_AUTHORITY_HOST"});
  if (host.empty()) host = "http://169.254.169.254";
  request.url = Url::parse(fmt::format("{}/metadata/identity/oauth2/token", trimmed(host, "/")));
  request.query["api-version"] = "2018-02-01";
  // Without its header the service refuses at once, which shows that it is there. A token can take a while.
  if (client.send({Effort::probe}, request).failure != Failure::none) return std::nullopt;
  request.headers["metadata"] = "true";
  const Reply reply = client.send({}, request);
  if (reply.status >= 400 && reply.status <= 405) return std::nullopt;  // no identity, or another cloud
  return token_in(reply, source);
}

std::optional<AzureToken> from_az_login(const Context& context) {
  std::vector<std::string> command = {"az",         "account", "get-access-token", "--output", "json",
                                      "--resource", resource};
  if (const std::string tenant = variable({"AZURE_TENANT_ID"}); !tenant.empty())
    command.push_back("--tenant=" + tenant);
  const std::optional<std::string> output = output_of(context, std::move(command));
  if (!output) return std::nullopt;
  return token_in(json_fields(*output), "the az login");
}

}  // namespace

AzureToken find_azure_token(Client& client) {
  if (auto token = from_application(client)) return *token;
  const bool developer_tools_only = lower_case(variable({"AZURE_TOKEN_CREDENTIALS"})) == "dev";
  if (auto token = developer_tools_only ? std::nullopt : from_managed_identity(client)) return *token;
  return from_az_login(client.context()).value_or(AzureToken{});
}

}  // namespace cleave::io::store
