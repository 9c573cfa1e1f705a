"""Finds byte ranges of whole records in a file, so that each of N workers can parse one.

python3 cuts.py orders.csv 8
"""

import os
import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, c_void_p

cleave = CDLL("libcleave.so.0")
# Without these, ctypes would cut pointers and offsets down to an int.
cleave.cleave_job_error.restype = c_void_p
cleave.cleave_error_message.restype = c_char_p
cleave.cleave_cuts_ranges.restype = c_size_t
cleave.cleave_cuts_begin.restype = c_uint64
cleave.cleave_cuts_end.restype = c_uint64


def find_ranges(path: str, parts: int) -> list[tuple[int, int]]:
    job, cuts = c_void_p(), c_void_p()
    try:
        if (
            cleave.cleave_job_new(b"split", byref(job))
            or cleave.cleave_job_add_input(job, os.fsencode(path))
            or cleave.cleave_job_set(job, b"parts", b"%d" % parts)
            or cleave.cleave_job_find_cuts(job, byref(cuts))
        ):
            raise RuntimeError(cleave.cleave_error_message(c_void_p(cleave.cleave_job_error(job))).decode())
        indexes = map(c_size_t, range(cleave.cleave_cuts_ranges(cuts)))
        return [(cleave.cleave_cuts_begin(cuts, at), cleave.cleave_cuts_end(cuts, at)) for at in indexes]
    finally:
        cleave.cleave_cuts_free(cuts)
        cleave.cleave_job_free(job)


if __name__ == "__main__":
    for begin, end in find_ranges(sys.argv[1], int(sys.argv[2])):
        print(begin, end)
