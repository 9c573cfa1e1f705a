// A shared library that is loaded only when a job needs it, since loading takes as long as a small job.
#pragma once

namespace cleave::io {

class Library {
 public:
  // Errors give `advice`.
  Library(const char* file_name, const char* advice);
  void* find(const char* symbol) const;

 private:
  const char* file_name_;
  const char* advice_;
  void* handle_;  // never closed: libraries leave exit handlers behind
};

}  // namespace cleave::io
