from cuda.core._arrays.loans cimport Loan
from cuda.core._arrays.reader cimport ArrayArgument
from cuda.core._launch.parameter cimport Parameter


# Raises a Refusal unless the pointer may be given `value`, of which `owner` and `array` were read.
cdef int check_array(Parameter parameter, object value, object owner, ArrayArgument* array, Loan loan) except -1
