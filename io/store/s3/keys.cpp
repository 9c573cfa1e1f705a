#include "store/s3/keys.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <pugixml.hpp>

#include "cleave/error.hpp"
#include "store/http/digest.h"
#include "store/login/environment.h"
#include "store/s3/profile.h"

namespace cleave::io::store {
namespace {

constexpr unsigned most_chained_roles = 8;

Error no_keys(std::string_view source, std::string_view cause, std::string advice = {}) {
  return {Code::io, "", fmt::format("cannot get AWS credentials from {}: {}", source, cause),
          std::move(advice)};
}

[[noreturn]] void fail(std::string_view source, std::string_view cause, std::string advice = {}) {
  throw no_keys(source, cause, std::move(advice)).permanent();
}

[[noreturn]] void fail(std::string_view source, const Reply& reply) {
  if (may_pass(reply)) throw no_keys(source, reply.describe());
  fail(source, reply.describe());
}

// STS, credential_process and the two metadata services all use these names, or nearly.
AwsKeys keys_in(const Fields& answer, std::string_view source) {
  AwsKeys keys{field(answer, "AccessKeyId"), field(answer, "SecretAccessKey"),
               field(answer, answer.contains("Token") ? "Token" : "SessionToken"),
               parse_time(field(answer, "Expiration")).value_or(never)};
  if (keys.id.empty() || keys.secret.empty()) fail(source, "its answer holds no keys");
  return keys;
}

// Keys travel in the clear from a container's endpoint, so it has to be on this machine or its agent's.
bool is_container_host(const Url& url) {
  const std::string_view with_port = url.host();
  const std::string host(
      with_port.substr(0, with_port.find(':', with_port.starts_with('[') ? with_port.find(']') : 0)));
  in_addr address{};
  const bool loopback = inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127;
  const bool agent = host == "169.254.170.2" || host == "169.254.170.23" || host == "[fd00:ec2::23]";
  return with_port.find('@') == std::string_view::npos &&
         (loopback || agent || host == "localhost" || host == "[::1]");
}

class KeySearch {
 public:
  explicit KeySearch(Client& client) : client_(client), context_(client.context()), settings_(context_) {}

  AwsKeys run() {
    if (auto keys = from_variables()) return *keys;
    if (const std::string file = variable({"AWS_WEB_IDENTITY_TOKEN_FILE"}); !file.empty()) {
      return from_web_identity(file, {{"role_arn", variable({"AWS_ROLE_ARN"})},
                                      {"role_session_name", variable({"AWS_ROLE_SESSION_NAME"})}});
    }
    if (auto keys = from_profile(settings_.profile_name(), 0)) return *keys;
    if (auto keys = from_container()) return *keys;
    return from_instance().value_or(AwsKeys{});
  }

 private:
  static std::optional<AwsKeys> from_variables() {
    AwsKeys keys{variable({"AWS_ACCESS_KEY_ID"}), variable({"AWS_SECRET_ACCESS_KEY"}),
                 variable({"AWS_SESSION_TOKEN"})};
    if (keys.id.empty()) return std::nullopt;
    if (keys.secret.empty())
      fail("the environment", "AWS_ACCESS_KEY_ID is set without AWS_SECRET_ACCESS_KEY");
    return keys;
  }

  std::optional<AwsKeys> from_profile(const std::string& name, unsigned depth) {
    const Fields profile = settings_.profile(name);
    const std::string label = "the profile " + name;
    // A role's source gives its own keys, if it has any, even where it names a role too.
    const bool has_keys = profile.contains("aws_access_key_id");
    if (profile.contains("role_arn") && !(has_keys && depth > 0)) {
      if (depth == most_chained_roles) fail(label, "its source profiles go round in a circle");
      const std::string token_file = field(profile, "web_identity_token_file");
      if (!token_file.empty()) return from_web_identity(token_file, profile);
      const std::optional<AwsKeys> source = source_of_role(profile, depth);
      if (!source) fail(label, "its role has no source of credentials");
      return ask_sts("AssumeRole", profile, "", &*source);
    }
    if (has_keys) {
      return AwsKeys{field(profile, "aws_access_key_id"), field(profile, "aws_secret_access_key"),
                     field(profile, "aws_session_token")};
    }
    if (profile.contains("credential_process")) {
      return from_program({"/bin/sh", "-c", field(profile, "credential_process")},
                          "the credential_process of " + label);
    }
    if (profile.contains("sso_session") || profile.contains("sso_start_url")) {
      return from_program({"aws", "configure", "export-credentials", "--profile=" + name},
                          "the SSO login of " + label);
    }
    return std::nullopt;
  }

  std::optional<AwsKeys> source_of_role(const Fields& profile, unsigned depth) {
    if (profile.contains("source_profile")) return from_profile(field(profile, "source_profile"), depth + 1);
    const std::string source = field(profile, "credential_source");
    if (source == "Environment") return from_variables();
    if (source == "EcsContainer") return from_container();
    if (source == "Ec2InstanceMetadata") return from_instance();
    return std::nullopt;
  }

  AwsKeys from_program(std::vector<std::string> arguments, const std::string& source) {
    const std::optional<std::string> output = output_of(context_, std::move(arguments));
    if (!output) fail(source, "the command failed", "run aws configure export-credentials to see why");
    return keys_in(json_fields(*output), source);
  }

  AwsKeys from_web_identity(const std::string& token_file, const Fields& role) {
    return ask_sts("AssumeRoleWithWebIdentity", role, read_token_file(context_, token_file), nullptr);
  }

  AwsKeys ask_sts(const std::string& action, const Fields& role, const std::string& web_token,
                  const AwsKeys* signer) {
    Fields form = {{"Action", action},
                   {"Version", "2011-06-15"},
                   {"RoleArn", field(role, "role_arn")},
                   {"RoleSessionName", field(role, "role_session_name")},
                   {"ExternalId", field(role, "external_id")},
                   {"DurationSeconds", field(role, "duration_seconds")},
                   {"WebIdentityToken", web_token}};
    std::erase_if(form, [](const auto& entry) { return entry.second.empty(); });
    form.emplace("RoleSessionName", "cleave");
    const std::string body = encode_fields(form);
    const Reply reply = client_.send({}, [&] {
      Request request{
          .method = "POST",
          .url = settings_.endpoint("sts").value_or(Url::parse(aws_host("sts", settings_.region()))),
          .headers = {{"content-type", "application/x-www-form-urlencoded"}},
          .body = Body(body),
          .ca_bundle = settings_.ca_bundle(),
          .secrets = {web_token}};
      if (signer != nullptr) sign_for_aws(request, *signer, {settings_.region(), "sts"}, hex(sha256(body)));
      return request;
    });
    const std::string source = "the role " + field(role, "role_arn");
    if (!reply.ok()) fail(source, reply);
    pugi::xml_document document;
    document.load_buffer(reply.body.data(), reply.body.size());
    Fields answer;
    for (const pugi::xml_node node :
         document.first_child().child((action + "Result").c_str()).child("Credentials")) {
      answer[node.name()] = trimmed(node.child_value());
    }
    return keys_in(answer, source);
  }

  std::optional<AwsKeys> from_container() {
    constexpr std::string_view source = "the container's endpoint";
    const std::string relative = variable({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"});
    const std::string full = variable({"AWS_CONTAINER_CREDENTIALS_FULL_URI"});
    if (relative.empty() && full.empty()) return std::nullopt;
    const Url url = Url::parse(relative.empty() ? full : "http://169.254.170.2" + relative);
    const bool local = is_container_host(url);
    if (!local && !url.origin.starts_with("https://"))
      fail(source, "it is neither https nor on this machine");

    const std::string token_file = variable({"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"});
    const std::string token = token_file.empty() ? variable({"AWS_CONTAINER_AUTHORIZATION_TOKEN"})
                                                 : read_token_file(context_, token_file);
    Request request{
        .url = url, .ca_bundle = settings_.ca_bundle(), .local_service = local, .secrets = {token}};
    if (!token.empty()) request.headers["authorization"] = token;
    const Reply reply = client_.send({}, request);
    if (!reply.ok()) fail(source, reply);
    return keys_in(json_fields(reply.body), source);
  }

  std::optional<AwsKeys> from_instance() {
    constexpr std::string_view source = "the instance's metadata";
    if (lower_case(variable({"AWS_EC2_METADATA_DISABLED"})) == "true") return std::nullopt;
    std::string endpoint =
        settings_.get("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    endpoint = endpoint.empty() ? "http://169.254.169.254" : std::string(trimmed(endpoint, "/"));
    const auto ask = [&](Effort effort, const char* method, const std::string& path, const Fields& headers) {
      const Request request{
          .method = method, .url = Url::parse(endpoint + path), .headers = headers, .local_service = true};
      return client_.send({effort}, request);
    };

    const Reply session =
        ask(Effort::probe, "PUT", "/latest/api/token", {{"x-aws-ec2-metadata-token-ttl-seconds", "300"}});
    if (session.failure == Failure::unreached) return std::nullopt;
    Fields headers;  // without a session this is the first version of the service, which some still run
    if (session.ok()) headers["x-aws-ec2-metadata-token"] = trimmed(session.body);
    const std::string folder = "/latest/meta-data/iam/security-credentials/";
    const Reply role = ask(Effort::probe, "GET", folder, headers);
    if (!role.ok()) return std::nullopt;
    const Reply reply = ask(Effort::full, "GET", folder + std::string(trimmed(role.body)), headers);
    if (!reply.ok()) fail(source, reply);
    return keys_in(json_fields(reply.body), source);
  }

  Client& client_;
  const Context& context_;
  AwsSettings settings_;  // read afresh for each search, since other tools rotate the keys in the files
};

}  // namespace

AwsKeys find_aws_keys(Client& client) { return KeySearch(client).run(); }

}  // namespace cleave::io::store
