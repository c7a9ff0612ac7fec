# The two pipes between a worker and the host.

MAX_LINE_BYTES <- 2^20
NEWLINE <- as.raw(10)

# `parse` reads the bytes of one line.
open_channel <- function(parse) {
  requests <- open_pipe("METEWAND_PROTOCOL_READ_FD", "rb")
  responses <- open_pipe("METEWAND_PROTOCOL_WRITE_FD", "wb")
  # Under the `stdio` transport, a `print` would land in the protocol.
  if (Sys.getenv("METEWAND_PROTOCOL_WRITE_FD") == "1") sink(stderr())
  unread <- raw()

  read_line <- function() {
    line <- raw()
    repeat {
      end <- grepRaw(NEWLINE, unread, fixed = TRUE)
      line <- c(line, if (length(end)) unread[seq_len(end - 1L)] else unread)
      if (length(line) >= MAX_LINE_BYTES) {
        protocol_error("oversized_line", "a request is longer than 1 MiB")
      }
      if (length(end)) break
      # Up to its block size of 8096, `readBin` on a fifo is one `read`, which waits for no more.
      unread <<- readBin(requests, "raw", 8000L)
      if (!length(unread)) protocol_error("early_eof", "the requests ended before `shutdown`")
    }
    unread <<- unread[-seq_len(end)]
    line
  }

  list(
    receive = function() {
      request <- withCallingHandlers(parse(read_line()), metewand_json_error = function(error) {
        protocol_error(error$code, "a request cannot be read: ", error$message)
      })
      if (!is_object(request)) protocol_error("not_an_object", "a request is not a JSON object")
      if (!is_text(request[["id"]]) || !nzchar(request[["id"]])) {
        protocol_error("missing_id", "a request has no `id` that is a nonempty string")
      }
      request
    },
    send = function(line) writeBin(c(charToRaw(line), NEWLINE), responses),
    close = function() {
      close(requests)
      close(responses)
    }
  )
}

open_pipe <- function(variable, mode) {
  descriptor <- Sys.getenv(variable)
  if (!nzchar(descriptor)) {
    protocol_error(
      "invalid_descriptor", variable, " is not set; a worker is started by `metewand host run`"
    )
  }
  path <- paste0("/dev/fd/", descriptor)
  if (!grepl("^[0-9]+$", descriptor) || !file.exists(path)) {
    protocol_error("invalid_descriptor", variable, " is no open descriptor")
  }
  fifo(path, mode, blocking = TRUE)
}
