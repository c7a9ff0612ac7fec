# The conversation that all roles share: hello, requests, failures and shutdown.

VERSION <- "0.1.0"

# `handle` gives the fields of a success. Where speed counts, it gives the canonical response
# instead, with `%s` for the `id`.
method <- function(fields, handle, optional = NULL) {
  list(fields = c(fields, optional), required = names(fields), handle = handle)
}

DONE <- '{"id":%s,"ok":true}'

serve <- function(role, capabilities, methods, on_hello = function(request) NULL,
                  parse = parse_json) {
  hello <- function(request) {
    if (!1 %in% unlist(request$protocols)) {
      failure("unsupported_operation", "this worker speaks only protocol 1")
    }
    if (request$role != role) {
      message <- paste0("this worker's role is ", role, ", not ", request$role)
      failure("unsupported_operation", message)
    }
    on_hello(request)
    list(
      capabilities = as.list(capabilities), protocol = 1L, worker_id = request$worker_id,
      sdk = list(name = "metewand-r", version = VERSION)
    )
  }
  # R would hold warnings back until serving ends, long after the attempt that they belong to.
  if (getOption("warn") == 0) options(warn = 1)
  channel <- open_channel(parse)
  on.exit(channel$close())
  if (!answer(channel, channel$receive(), list(hello = method(HELLO, hello)))) return(invisible())
  if (is.null(methods$shutdown)) methods$shutdown <- method(list(), function(request) DONE)
  repeat {
    request <- channel$receive()
    answer(channel, request, methods)
    # A `shutdown` with further fields is refused, and ends nothing.
    if (length(request) == 2L && identical(request[["method"]], "shutdown")) return(invisible())
  }
}

# Sends the one response to a request, and says whether it was a success.
answer <- function(channel, request, methods) {
  id <- request[["id"]]
  outcome <- tryCatch(success_line(id, dispatch(request, methods)), error = identity)
  is_success <- is.character(outcome)
  channel$send(if (is_success) outcome else failure_line(id, outcome))
  is_success
}

dispatch <- function(request, methods) {
  name <- request[["method"]]
  if (!is_text(name)) failure("invalid_request", "a request needs a `method` that is a string")
  chosen <- methods[[name]]
  if (is.null(chosen)) {
    if (name == "hello" || !is.null(methods$hello)) {
      failure("invalid_request", "`hello` comes first, and only once")
    }
    failure("unsupported_operation", sprintf("this worker has no method '%s'", name))
  }
  request[c("id", "method")] <- NULL
  fault <- mismatch(request, chosen$fields, chosen$required)
  if (!is.null(fault)) failure("invalid_request", sprintf("`%s` has %s", name, fault))
  chosen$handle(request)
}

success_line <- function(id, response) {
  line <- if (is.character(response)) {
    sprintf(response, json_strings(id))
  } else {
    canonical_json(c(response, list(id = id, ok = TRUE)))
  }
  if (!fits_a_line(line)) refuse("the response is longer than 1 MiB; put large data in the result")
  line
}

failure_line <- function(id, error) {
  actual <- list(code = "operation_failed", message = describe(error))
  if (inherits(error, "metewand_failure")) {
    actual$code <- error$code
    actual$details <- error$details
  } else {
    cat(as_valid_text(as.character(error)), file = stderr())
  }
  stand_in <- list(code = "internal_error", message = "the failure does not fit in a response")
  for (each in list(actual, stand_in)) {
    line <- canonical_json(list(error = each, id = id, ok = FALSE))
    if (fits_a_line(line)) return(line)
  }
  protocol_error("oversized_line", "a request's `id` leaves no room for a response")
}

fits_a_line <- function(line) nchar(line, "bytes") < MAX_LINE_BYTES
