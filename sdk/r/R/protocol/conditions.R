# The conditions that the SDK signals, and the one that callbacks signal to it.

CODES <- c("invalid_request", "unsupported_operation", "operation_failed", "internal_error")

signal <- function(classes, message, ...) {
  stop(structure(list(message = message, call = NULL, ...), class = c(classes, "condition")))
}

refuse <- function(...) stop(..., call. = FALSE)

# A text or value outside the protocol's JSON.
json_error <- function(code, ...) {
  signal(c("metewand_json_error", "error"), paste0(...), code = code)
}

# The conversation cannot go on, since no response could be matched to its request.
protocol_error <- function(code, ...) {
  signal(c("metewand_protocol_error", "error"), paste0(...), code = code)
}

failure <- function(code, message, details = NULL) {
  signal(c("metewand_failure", "error"), message, code = code, details = details)
}

# Call this from a callback to answer with exactly this failure.
worker_error <- function(code, message, details = NULL) {
  require_shape("the code", code, one_of(CODES))
  if (!is_text(message) || !nzchar(message)) refuse("the message must be a nonempty string")
  if (!is.null(details)) details <- as_object("the details", details)
  canonical_json(list(message, details))
  failure(code, message, details)
}

# A condition's message as valid, nonempty text.
describe <- function(condition) {
  text <- as_valid_text(paste(conditionMessage(condition), collapse = "\n"))
  if (nzchar(text)) text else "no reason was given"
}

as_valid_text <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

describe_value <- function(value) {
  if (is.null(value)) "NULL" else paste("a value of class", class(value)[1])
}
