# Several calls of a short function under one reading of the clock.

# All copies together stay within a core's cache, as the arguments of a single call would.
MOST_COPIED_BYTES <- 512 * 1024

# Up to `most` functions that each make one call. Compiled code can alter a vector in place, so
# each has its own copy of the arguments, apart from those named in `shared`.
batch_of <- function(theirs, values, shared, most) {
  first <- named_call(theirs, values)
  environments <- list(first$environment)
  if (most > 1) {
    own <- values[!names(values) %in% shared]
    count <- min(most, MOST_COPIED_BYTES %/% max(1, utils::object.size(own)))
    bytes <- if (count > 1) serialize(own, NULL, xdr = FALSE)
    copy <- function(position) list2env(unserialize(bytes), parent = first$environment)
    environments <- c(environments, lapply(seq_len(max(0, count - 1)), copy))
  }
  list(code = first$code, environments = environments)
}

# It runs while the just-in-time compiler is on, so it must be compiled already.
time_calls <- function(code, environments) {
  # `Sys.time` and `eval` themselves would add microseconds.
  start <- .Internal(Sys.time())
  for (environment in environments) result <- .Internal(eval(code, environment, NULL))
  end <- .Internal(Sys.time())
  list(result = result, nanoseconds = round((end - start) * 1e9))
}
