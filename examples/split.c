/* Splits a file into parts of so many rows, and lists them.
 *
 *   cc split.c $(pkg-config --cflags --libs cleave) -o split
 *   ./split orders.csv parts 2M */
#include <cleave/cleave.h>
#include <inttypes.h>
#include <stdio.h>

static int show_progress(void* stream, uint64_t rows, uint64_t bytes, double fraction) {
  (void)fraction;
  fprintf(stream, "%" PRIu64 " rows, %" PRIu64 " bytes\n", rows, bytes);
  return 0; /* anything else would stop the job */
}

int main(int count, char** words) {
  if (count != 4) {
    fputs("usage: split INPUT FOLDER ROWS\n", stderr);
    return 2;
  }
  cleave_job* job;
  cleave_report* report = NULL;
  const int failed = cleave_job_new("split", &job) || cleave_job_add_input(job, words[1]) ||
                     cleave_job_set(job, "output", words[2]) || cleave_job_set(job, "rows", words[3]) ||
                     cleave_job_on_progress(job, show_progress, stderr) || cleave_job_run(job, &report);
  if (failed) fprintf(stderr, "%s\n", cleave_error_message(cleave_job_error(job)));

  for (size_t part = 0; part < cleave_report_parts(report); ++part) {
    printf("%s %" PRIu64 "\n", cleave_report_part_path(report, part), cleave_report_part_rows(report, part));
  }
  cleave_report_free(report);
  cleave_job_free(job);
  return failed;
}
