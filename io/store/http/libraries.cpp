#include "store/http/libraries.h"

#include <dlfcn.h>

#include <string>

#include "cleave/error.hpp"

namespace cleave::io::store {
namespace {

constexpr const char* install_advice = "object stores need libcurl 7.85 or later, and OpenSSL 3";

}  // namespace

Library::Library(const char* file_name) : file_name_(file_name), handle_(dlopen(file_name, RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error(Code::io, "", dlerror(), install_advice).permanent();
}

void* Library::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr)
    throw Error(Code::io, file_name_, std::string("lacks ") + symbol, install_advice).permanent();
  return address;
}

const Curl& curl() {
  static const Curl loaded = [] {
    const Curl functions;
    const CURLcode code = functions.curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) throw Error(Code::io, "libcurl", functions.curl_easy_strerror(code));
    return functions;
  }();
  return loaded;
}

const Crypto& crypto() {
  static const Crypto loaded;
  return loaded;
}

}  // namespace cleave::io::store
