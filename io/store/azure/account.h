// An Azure storage account: where it answers, and the key or SAS that the environment has for it.
#pragma once

#include <string>
#include <string_view>

#include "store/address.h"
#include "store/http/message.h"

namespace cleave::io::store {

struct Account {
  std::string name;
  Url endpoint;
  std::string key;  // decoded
  std::string sas;
  // Its own host at Azure. Empty where the endpoint is an emulator or a custom domain, and no cloud is named.
  std::string blob_host;
};

Account parse_connection_string(std::string_view text);

// Settings that name one account are never used for another.
Account find_account(const Address& address);

// Shared Key authorisation, of a request that has its x-ms-date.
void sign_for_azure(Request& request, const Account& account);

}  // namespace cleave::io::store
