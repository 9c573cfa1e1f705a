// The C API's calls that can fail. In `outcome_of`, and only there, an error becomes a code.
#include <memory>
#include <new>

#include "api/c/handles.h"
#include "io/context.h"

namespace {

using cleave::Code;
using cleave::Error;

constexpr cleave_code code_of(Code code) { return static_cast<cleave_code>(code); }

static_assert(code_of(Code::usage) == CLEAVE_USAGE && code_of(Code::not_found) == CLEAVE_NOT_FOUND &&
              code_of(Code::io) == CLEAVE_IO && code_of(Code::bad_data) == CLEAVE_BAD_DATA &&
              code_of(Code::mismatch) == CLEAVE_MISMATCH && code_of(Code::limit) == CLEAVE_LIMIT &&
              code_of(Code::exists) == CLEAVE_EXISTS && code_of(Code::busy) == CLEAVE_BUSY &&
              code_of(Code::changed) == CLEAVE_CHANGED && code_of(Code::command) == CLEAVE_COMMAND &&
              code_of(Code::cancelled) == CLEAVE_CANCELLED && code_of(Code::internal) == CLEAVE_INTERNAL);

cleave_error view_of(const Error& error) { return {code_of(error.code()), error.what(), &error}; }

// Within a catch block.
cleave_error view_of_current() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return view_of(error);
  } catch (const std::bad_alloc&) {
    return {CLEAVE_INTERNAL, "out of memory"};
  } catch (const std::exception& error) {
    return {CLEAVE_INTERNAL, error.what()};
  } catch (...) {
    return {CLEAVE_INTERNAL, "a callback threw an exception"};
  }
}

template <class Call>
cleave_outcome outcome_of(Call call) noexcept {
  try {
    call();
    return {};
  } catch (...) {
    return {view_of_current(), std::current_exception()};
  }
}

// A call that fails to make a job has none to keep its error in.
cleave_outcome& latest_making() {
  thread_local cleave_outcome outcome;
  return outcome;
}

template <class Call>
cleave_code guarded(cleave_job* job, Call call) noexcept {
  if (job == nullptr) return CLEAVE_USAGE;
  if (job->in_call.exchange(true)) return CLEAVE_BUSY;
  job->stopped = false;
  job->latest = outcome_of(call);
  const cleave_code code = job->latest.error.code;
  job->in_call = false;
  return code;
}

void require(bool given, const char* argument) {
  if (!given) throw Error(Code::usage, argument, "is null");
}

template <class Handle>
void clear(Handle** handle) {
  if (handle != nullptr) *handle = nullptr;
}

// Throwing too stops a job that has no later block at which to look at the flag.
void obey(cleave_job& job, int answer) {
  if (answer == 0) return;
  job.stopped = true;
  throw cleave::io::cancellation();
}

// The handle is made first, so that a job which has published its output cannot fail for want of one.
template <class Run>
void hand_report(cleave_report** report, Run run) {
  auto made = std::make_unique<cleave_report>();
  made->report = run();
  if (report != nullptr) *report = made.release();
}

}  // namespace

const char* cleave_version() { return CLEAVE_VERSION; }

cleave_code cleave_job_new(const char* command, cleave_job** job) {
  clear(job);
  latest_making() = outcome_of([&] {
    require(command != nullptr, "command");
    require(job != nullptr, "job");
    auto made = std::make_unique<cleave_job>();
    made->job.command = cleave::command_named(command);
    made->job.cancelled = [self = made.get()] { return self->cancelled || self->stopped; };
    *job = made.release();
  });
  return latest_making().error.code;
}

const cleave_error* cleave_job_error(const cleave_job* job) {
  if (job != nullptr && job->in_call) return nullptr;
  const cleave_error& error = (job != nullptr ? job->latest : latest_making()).error;
  return error.code != CLEAVE_OK ? &error : nullptr;
}

void cleave_job_free(cleave_job* job) { delete job; }

cleave_code cleave_job_add_input(cleave_job* job, const char* input) {
  return guarded(job, [&] {
    require(input != nullptr, "input");
    job->job.inputs.emplace_back(input);
  });
}

cleave_code cleave_job_set(cleave_job* job, const char* flag, const char* value) {
  return guarded(job, [&] {
    require(flag != nullptr, "flag");
    cleave::set_option(job->job, flag, value != nullptr ? value : "");
  });
}

cleave_code cleave_job_set_buffer(cleave_job* job, const void* bytes, size_t size_bytes) {
  return guarded(job, [&] {
    require(bytes != nullptr || size_bytes == 0, "bytes");
    if (size_bytes > PTRDIFF_MAX) throw Error(Code::usage, "size_bytes", "is larger than any buffer");
    job->buffer = std::string_view(static_cast<const char*>(bytes), size_bytes);
  });
}

cleave_code cleave_job_on_progress(cleave_job* job, cleave_progress_callback callback, void* context) {
  return guarded(job, [&] {
    job->job.on_progress = nullptr;
    if (callback == nullptr) return;
    job->job.on_progress = [job, callback, context](const cleave::Progress& progress) {
      obey(*job, callback(context, progress.rows, progress.bytes, progress.fraction.value_or(-1)));
    };
  });
}

cleave_code cleave_job_on_round(cleave_job* job, cleave_round_callback callback, void* context) {
  return guarded(job, [&] {
    job->job.on_round = nullptr;
    job->job.on_trouble = nullptr;
    if (callback == nullptr) return;
    job->job.on_round = [job, callback, context](const cleave::Report& report) {
      const cleave_report round(report);
      if (callback(context, &round, nullptr) != 0) job->stopped = true;
    };
    job->job.on_trouble = [job, callback, context](const Error& error) {
      const cleave_error trouble = view_of(error);
      if (callback(context, nullptr, &trouble) != 0) job->stopped = true;
    };
  });
}

cleave_code cleave_job_run(cleave_job* job, cleave_report** report) {
  clear(report);
  return guarded(job, [&] {
    if (job->buffer) throw Error(Code::usage, "", "only the core reads a buffer", "give the job inputs");
    hand_report(report, [&] { return cleave::run(job->job); });
  });
}

cleave_code cleave_job_cancel(cleave_job* job) {
  if (job == nullptr) return CLEAVE_USAGE;
  job->cancelled = true;
  return CLEAVE_OK;
}

cleave_code cleave_job_find_cuts(cleave_job* job, cleave_cuts** cuts) {
  clear(cuts);
  return guarded(job, [&] {
    require(cuts != nullptr, "cuts");
    cleave::Cuts found = cleave::find_cuts(job->job, job->buffer);
    *cuts =
        new cleave_cuts{found.header_end, std::move(found.ranges), cleave_report(std::move(found.report))};
  });
}

cleave_code cleave_job_read_chunks(cleave_job* job, cleave_chunk_callback callback, void* context,
                                   cleave_report** report) {
  clear(report);
  return guarded(job, [&] {
    require(callback != nullptr, "callback");
    std::mutex mutex;
    std::optional<cleave_report> table;
    const auto table_of = [&](const cleave::RowChunk& chunk) {
      const std::lock_guard lock(mutex);
      return table ? &*table : &table.emplace(*chunk.table);
    };
    const auto take = [&](const cleave::RowChunk& chunk) {
      const cleave_chunk shown{chunk.bytes.data(), chunk.bytes.size(), chunk.rows,
                               chunk.index,        chunk.first_row,    table_of(chunk)};
      obey(*job, callback(context, &shown));
    };
    hand_report(report, [&] { return cleave::read_chunks(job->job, take, job->buffer); });
  });
}
