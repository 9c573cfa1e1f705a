// libcurl and libcrypto take milliseconds to load, so they are loaded only when a job first needs them.
#pragma once

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "io/library.h"

namespace cleave::io::store {

inline constexpr const char* library_advice = "object stores need libcurl 7.85 or later, and OpenSSL 3";

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define CLEAVE_IMPORT(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.find(#name))

struct Curl {
  Library library{"libcurl.so.4", library_advice};
  CLEAVE_IMPORT(curl_global_init);
  CLEAVE_IMPORT(curl_easy_init);
  CLEAVE_IMPORT(curl_easy_cleanup);
  CLEAVE_IMPORT(curl_easy_reset);
  CLEAVE_IMPORT(curl_easy_setopt);
  CLEAVE_IMPORT(curl_easy_getinfo);
  CLEAVE_IMPORT(curl_easy_strerror);
  CLEAVE_IMPORT(curl_multi_init);
  CLEAVE_IMPORT(curl_multi_cleanup);
  CLEAVE_IMPORT(curl_multi_setopt);
  CLEAVE_IMPORT(curl_multi_add_handle);
  CLEAVE_IMPORT(curl_multi_remove_handle);
  CLEAVE_IMPORT(curl_multi_perform);
  CLEAVE_IMPORT(curl_multi_poll);
  CLEAVE_IMPORT(curl_multi_info_read);
  CLEAVE_IMPORT(curl_slist_append);
  CLEAVE_IMPORT(curl_slist_free_all);
};

struct Crypto {
  Library library{"libcrypto.so.3", library_advice};
  CLEAVE_IMPORT(EVP_MD_fetch);
  CLEAVE_IMPORT(EVP_MD_CTX_new);
  CLEAVE_IMPORT(EVP_MD_CTX_free);
  CLEAVE_IMPORT(EVP_DigestInit_ex);
  CLEAVE_IMPORT(EVP_DigestUpdate);
  CLEAVE_IMPORT(EVP_DigestFinal_ex);
  CLEAVE_IMPORT(EVP_EncodeBlock);
  CLEAVE_IMPORT(EVP_DecodeBlock);
  CLEAVE_IMPORT(HMAC);
};

#undef CLEAVE_IMPORT

const Curl& curl();
const Crypto& crypto();

}  // namespace cleave::io::store
