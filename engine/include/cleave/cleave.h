/* cleave for C: split, merge and check delimited files, or find where their records end.
 *
 * Build with `pkg-config --cflags --libs cleave`. A job is set up as the command line would do it:
 *
 *   cleave_job* job;
 *   cleave_report* report;
 *   if (cleave_job_new("split", &job) || cleave_job_add_input(job, "orders.csv") ||
 *       cleave_job_set(job, "output", "parts") || cleave_job_set(job, "rows", "2M") ||
 *       cleave_job_run(job, &report)) {
 *     puts(cleave_error_message(cleave_job_error(job)));
 *   } else {
 *     puts(cleave_report_json(report));
 *     cleave_report_free(report);
 *   }
 *   cleave_job_free(job);
 *
 * Arguments. Strings end with NUL and are copied. A null pointer, where this file does not allow one, gives
 * CLEAVE_USAGE. A function that returns a value instead of a code gives 0 or NULL for a null handle or an
 * index out of range. A function that fails sets the handle that it would have made to NULL.
 *
 * Ownership. Jobs, reports and cuts are yours to free, in any order; freeing NULL does nothing. Each const
 * pointer belongs to the handle that it came from, and lasts as long as that does.
 *
 * Threads. Any number of jobs may run at once. A job takes one call at a time, and gives CLEAVE_BUSY to
 * another, but for cleave_job_cancel. Reports and cuts may be read from many threads.
 *
 * Callbacks get back the `context` that was given with them. They return 0 to go on, and anything else to
 * stop the job, which then gives CLEAVE_CANCELLED. What they are shown lasts until they return.
 *
 * The library never prints, exits or installs a signal handler. */
#ifndef CLEAVE_CLEAVE_H
#define CLEAVE_CLEAVE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* These numbers never change. Later versions may add to them. */
typedef enum cleave_code {
  CLEAVE_OK = 0,
  CLEAVE_USAGE = 1,     /* a null or invalid argument, or flags that make no sense */
  CLEAVE_NOT_FOUND = 2, /* an input that is missing or matches nothing */
  CLEAVE_IO = 3,        /* the file system or the store failed or refused */
  CLEAVE_BAD_DATA = 4,  /* input that cannot be read as it stands */
  CLEAVE_MISMATCH = 5,  /* an input that does not fit the table, or a difference that verify found */
  CLEAVE_LIMIT = 6,     /* a record, a part or a number of parts past its limit */
  CLEAVE_EXISTS = 7,    /* output that is already there */
  CLEAVE_BUSY = 8,      /* another job holds the output, or another call holds this job */
  CLEAVE_CHANGED = 9,   /* an input changed under the job */
  CLEAVE_COMMAND = 10,  /* a --filter, --from or --then command failed */
  CLEAVE_CANCELLED = 11,
  CLEAVE_INTERNAL = 12 /* out of memory, or a fault in cleave */
} cleave_code;

typedef struct cleave_job cleave_job;
typedef struct cleave_error cleave_error;
typedef struct cleave_report cleave_report;
typedef struct cleave_cuts cleave_cuts;

/* Of the library that is loaded, such as "0.1.0". */
const char* cleave_version(void);

/* ---- Jobs ---- */

/* `command` is any that `cleave --help` lists, such as "split", "merge" or "count". */
cleave_code cleave_job_new(const char* command, cleave_job** job);
/* Not while it runs. */
void cleave_job_free(cleave_job* job);

/* Adds one of the command's arguments: a file, a folder, a glob, a URL, or "-" for standard input. */
cleave_code cleave_job_add_input(cleave_job* job, const char* input);

/* Does what `--flag value` does; see `cleave help COMMAND`. `flag` has no leading dashes, and a switch such
 * as "overwrite" takes NULL or "". --json, --quiet and --help belong to the command alone. */
cleave_code cleave_job_set(cleave_job* job, const char* flag, const char* value);

/* Is called about ten times a second, one call at a time, on any of the job's threads. `bytes` have been
 * read, after decoding. `fraction` goes from 0 to 1, or is -1 where the size is unknown. NULL removes it. */
typedef int (*cleave_progress_callback)(void* context, uint64_t rows, uint64_t bytes, double fraction);
cleave_code cleave_job_on_progress(cleave_job* job, cleave_progress_callback callback, void* context);

/* For "watch", on the thread that runs it: gets either the report of a round that was published, or an
 * error that the job can carry on after; the other is NULL. With no callback, such an error ends the job.
 * Being stopped is how a watch ends, so it then gives CLEAVE_OK and the sum of its rounds. */
typedef int (*cleave_round_callback)(void* context, const cleave_report* round, const cleave_error* trouble);
cleave_code cleave_job_on_round(cleave_job* job, cleave_round_callback callback, void* context);

/* Returns when the job is over. A job may run again. `report` may be NULL, if none is wanted. */
cleave_code cleave_job_run(cleave_job* job, cleave_report** report);

/* Stops the job at its next block; it takes back what it has staged. This holds for later runs too, so it
 * cannot come too early. Safe on any thread, in a callback and in a signal handler. */
cleave_code cleave_job_cancel(cleave_job* job);

/* ---- Errors ---- */

/* Why the latest call that took this job failed, or NULL if it did not. Lasts until the next such call.
 * A cleave_job_new that fails leaves a null job, so for NULL this tells of the thread's latest one. */
const cleave_error* cleave_job_error(const cleave_job* job);

cleave_code cleave_error_code(const cleave_error* error);
/* "orders.csv: record 1041 (line 1043, byte 98211): cause; advice", safe to show on a terminal. */
const char* cleave_error_message(const cleave_error* error);
/* The parts of that message, as they are. Each may be "". The path may also be a flag, such as "--rows". */
const char* cleave_error_path(const cleave_error* error);
const char* cleave_error_cause(const cleave_error* error);
const char* cleave_error_advice(const cleave_error* error);
/* From 1, counting the header too; 0 if no record is to blame. */
uint64_t cleave_error_record(const cleave_error* error);
/* The line on which that record starts, as an editor counts; 0 if it is not known. */
uint64_t cleave_error_line(const cleave_error* error);
/* 1 if running the same job again, with nothing changed, may succeed; else 0. */
int cleave_error_retry(const cleave_error* error);
/* Where several inputs are bad, the error is the first one's, and these are the messages of the others. */
size_t cleave_error_others(const cleave_error* error);
const char* cleave_error_other(const cleave_error* error, size_t index);
/* From 0, in the decoded input; -1 if no byte is to blame, or for a null handle. */
int64_t cleave_error_byte(const cleave_error* error);

/* ---- Reports ---- */

void cleave_report_free(cleave_report* report);

/* All of it, as `--json` prints it. NULL if memory runs out. */
const char* cleave_report_json(const cleave_report* report);

uint64_t cleave_report_rows(const cleave_report* report);
uint64_t cleave_report_inputs(const cleave_report* report);
uint64_t cleave_report_bytes_read(const cleave_report* report);
double cleave_report_seconds(const cleave_report* report);

/* Each is a byte from 1 to 255, or 0 for none. */
int cleave_report_delimiter(const cleave_report* report);
int cleave_report_quote(const cleave_report* report);
/* The delimiter as text, or "" for none. One of several bytes can be had only so. */
const char* cleave_report_delimiter_text(const cleave_report* report);
/* The header's names; there are none without a header. */
size_t cleave_report_columns(const cleave_report* report);
const char* cleave_report_column(const cleave_report* report, size_t index);

size_t cleave_report_parts(const cleave_report* report);
const char* cleave_report_part_path(const cleave_report* report, size_t index);
uint64_t cleave_report_part_rows(const cleave_report* report, size_t index);
uint64_t cleave_report_part_bytes(const cleave_report* report, size_t index);

/* The files that "compact" or "watch" left where they are, with none of their rows in the parts, and the
 * message that says why. The job still gives CLEAVE_OK, where the command exits with 3. */
size_t cleave_report_set_aside(const cleave_report* report);
const char* cleave_report_set_aside_path(const cleave_report* report, size_t index);
const char* cleave_report_set_aside_message(const cleave_report* report, size_t index);

/* Each thing that was decided or left out, as a sentence. */
size_t cleave_report_notes(const cleave_report* report);
const char* cleave_report_note(const cleave_report* report, size_t index);
/* The statement that loads the parts under "for", or "". */
const char* cleave_report_load(const cleave_report* report);

/* ---- The core alone ----
 *
 * For a program that parses or moves the records itself. These take their inputs, format, tuning, progress
 * and cancellation from a job, best made as "split", and write nothing. */

/* Has the core read these bytes instead of inputs. They are not copied, and must last while it reads. */
cleave_code cleave_job_set_buffer(cleave_job* job, const void* bytes, size_t size_bytes);

/* Finds where one file or buffer can be cut by the job's "rows", "size" or "parts". A size bounds the range
 * alone, without the header. Gives CLEAVE_USAGE for what has no such offsets: several inputs, a pipe,
 * compressed or re-encoded text. */
cleave_code cleave_job_find_cuts(cleave_job* job, cleave_cuts** cuts);
void cleave_cuts_free(cleave_cuts* cuts);

/* Before this offset lie the BOM, title lines and the header, if there are any. */
uint64_t cleave_cuts_header_end(const cleave_cuts* cuts);
/* Ranges follow from there with no gaps. Each is the offsets [begin, end) of the original bytes, and holds
 * one whole record or more. Records are counted as stored, so a blank line is one. */
size_t cleave_cuts_ranges(const cleave_cuts* cuts);
uint64_t cleave_cuts_begin(const cleave_cuts* cuts, size_t index);
uint64_t cleave_cuts_end(const cleave_cuts* cuts, size_t index);
uint64_t cleave_cuts_records(const cleave_cuts* cuts, size_t index);
/* The columns and the dialect. */
const cleave_report* cleave_cuts_report(const cleave_cuts* cuts);

/* Whole rows as "merge" would write them: decoded, in the table's columns, each with a line end.
 * Later versions may add fields at the end. */
typedef struct cleave_chunk {
  const char* bytes; /* never empty, never the header, and not ended with NUL */
  size_t size_bytes;
  uint64_t rows;
  uint64_t index;             /* its place in the table's order, from 0, with no gaps */
  uint64_t first_row;         /* how many rows come before it */
  const cleave_report* table; /* the columns and the dialect */
} cleave_chunk;

/* Reads any inputs as one table, and calls back for every chunk on the job's threads: several calls at once,
 * in any order. Returns once all of them have. `report` may be NULL. */
typedef int (*cleave_chunk_callback)(void* context, const cleave_chunk* chunk);
cleave_code cleave_job_read_chunks(cleave_job* job, cleave_chunk_callback callback, void* context,
                                   cleave_report** report);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
