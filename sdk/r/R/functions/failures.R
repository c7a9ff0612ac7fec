# Tells of a failure in the user's terms: their call stack, without our frames.

MAX_REPORT <- 100000L

# Neither is an error, so that a `tryCatch` around the user's own work lets them through.
skip <- function(reason = "") signal("metewand_skip", reason)
invalid <- function(reason = "") signal("metewand_invalid", reason)

# The function does not fit its role. No traceback would help with that.
mistake <- function(...) failure("operation_failed", paste0(...))

in_users_terms <- function(handle) {
  force(handle)
  function(request) {
    withCallingHandlers(
      handle(request),
      metewand_skip = function(skipped) failure("not_applicable", describe(skipped)),
      metewand_invalid = function(rejection) {
        mistake("only an evaluator can call `invalid`: ", describe(rejection))
      },
      error = function(error) {
        if (!inherits(error, "metewand_failure")) fail_with_traceback(error, sys.nframe())
      }
    )
  }
}

# `depth` is the frame of the handler, below which the failed calls are still on the stack.
fail_with_traceback <- function(error, depth) {
  set_jit(0L)
  is_entry <- vapply(seq_len(depth), function(frame) identical(sys.function(frame), run_theirs), NA)
  if (!any(is_entry)) return()
  # `eval` accounts for the two frames after the entry.
  calls <- as.list(sys.calls())[seq_len(depth)][-seq_len(max(which(is_entry)) + 2L)]
  if (length(calls) > 60L) calls <- calls[c(1:30, length(calls) - 29:0)]
  places <- vapply(calls, place_of, "")
  texts <- vapply(calls, function(call) deparse(`attributes<-`(call, NULL), 100L, nlines = 1L), "")
  is_shown <- seq_along(calls) < length(calls) &
    !startsWith(texts, ".handleSimpleError(") & !grepl("^run_(steps|calls)\\(", texts)
  message <- describe(error)
  place <- c(rev(places[nzchar(places)]), "")[1]
  message <- paste0(sub("(?s)\n.*", "", message, perl = TRUE), place, sub("^[^\n]*", "", message))
  message <- substr(message, 1L, MAX_REPORT)
  # A string is never cut in two, since the host would not recognize a part of a secret.
  texts <- ifelse(nchar(texts) > 200L, sub('".*', "...", substr(texts, 1L, 200L)), texts)
  lines <- c(
    "Calls (most recent last):", paste0("  ", texts, places)[is_shown],
    paste("Error:", message)
  )
  traceback <- as_valid_text(paste0(lines, "\n", collapse = ""))
  failure("operation_failed", message, list(traceback = traceback))
}

# Where in the user's files the call was made, if it was.
place_of <- function(call) {
  reference <- attr(call, "srcref")
  if (is.null(reference)) return("")
  sprintf(" (%s:%d)", attr(reference, "srcfile")$filename, reference[1])
}
