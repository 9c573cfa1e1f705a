#include "io/library.h"

#include <dlfcn.h>

#include <string>

#include "cleave/error.hpp"

namespace cleave::io {

Library::Library(const char* file_name, const char* advice)
    : file_name_(file_name), advice_(advice), handle_(dlopen(file_name, RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error(Code::io, "", dlerror(), advice).permanent();
}

void* Library::find(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr)
    throw Error(Code::io, file_name_, std::string("lacks ") + symbol, advice_).permanent();
  return address;
}

}  // namespace cleave::io
