#include "store/s3/profile.h"

#include <fmt/core.h>

#include "cleave/error.hpp"
#include "store/login/environment.h"

namespace cleave::io::store {
namespace {

IniSections read_shared_file(const Context& context, const char* variable_name,
                             const std::string& usual_name) {
  std::string path = variable({variable_name});
  if (path.empty()) path = "~/.aws/" + usual_name;
  if (path.starts_with("~/")) path.replace(0, 1, variable({"HOME"}));
  return parse_ini(read_text_file(context, path).value_or(""));
}

}  // namespace

IniSections parse_ini(std::string_view text) {
  IniSections sections;
  Fields* section = nullptr;
  std::string parent;
  for (const std::string_view line : split_at(text, '\n')) {
    const std::string_view content = trimmed(line);
    if (content.starts_with('#') || content.starts_with(';')) continue;
    if (content.starts_with('[')) {
      section = &sections[std::string(trimmed(content.substr(1, content.find(']') - 1)))];
      parent.clear();
    } else if (const size_t equals = content.find('=');
               section != nullptr && equals != std::string_view::npos) {
      const std::string name = lower_case(trimmed(content.substr(0, equals)));
      const std::string_view value = trimmed(content.substr(equals + 1));
      if (line.front() == content.front()) parent.clear();
      (*section)[parent + name] = value;
      if (parent.empty() && value.empty()) parent = name + '.';
    }
  }
  return sections;
}

AwsSettings::AwsSettings(const Context& context)
    : config_(read_shared_file(context, "AWS_CONFIG_FILE", "config")),
      credentials_(read_shared_file(context, "AWS_SHARED_CREDENTIALS_FILE", "credentials")),
      profile_name_(variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"})) {
  if (profile_name_.empty()) profile_name_ = "default";
}

Fields AwsSettings::profile(const std::string& name) const {
  Fields merged;
  bool found = name == "default";
  const auto add = [&](const IniSections& sections, const std::string& title) {
    if (const auto section = sections.find(title); section != sections.end()) {
      merged.insert(section->second.begin(), section->second.end());  // the first to set a value wins
      found = true;
    }
  };
  add(credentials_, name);
  add(config_, "profile " + name);
  if (name == "default") add(config_, name);
  if (!found)
    throw Error(Code::io, "", "there is no AWS profile named " + name, "check AWS_PROFILE and ~/.aws")
        .permanent();
  return merged;
}

std::string AwsSettings::get(const char* variable_name, std::string_view setting) const {
  const std::string value = variable({variable_name});
  return value.empty() ? field(profile(profile_name_), setting) : value;
}

std::string AwsSettings::region() const {
  std::string region = variable({"AWS_REGION"});
  if (region.empty()) region = get("AWS_DEFAULT_REGION", "region");
  return region.empty() ? "us-east-1" : region;
}

std::string AwsSettings::ca_bundle() const {
  const std::string bundle = get("AWS_CA_BUNDLE", "ca_bundle");
  return bundle.empty() ? store::ca_bundle() : bundle;
}

std::optional<Url> AwsSettings::endpoint(const std::string& service) const {
  const Fields chosen = profile(profile_name_);
  std::string text =
      variable({service == "s3" ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"});
  if (const auto services = config_.find("services " + field(chosen, "services"));
      text.empty() && services != config_.end()) {
    text = field(services->second, service + ".endpoint_url");
  }
  if (text.empty()) text = field(chosen, "endpoint_url");
  if (text.empty()) return std::nullopt;
  return Url::parse(trimmed(text, "/ "));
}

std::string aws_host(std::string_view service, const std::string& region) {
  return fmt::format("{}.{}.amazonaws.com{}", service, url_encode(region),
                     region.starts_with("cn-") ? ".cn" : "");
}

}  // namespace cleave::io::store
